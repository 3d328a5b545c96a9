/* MySQL's binary JSON, as the text that its SELECT gives. */
#ifndef CONNECTORS_MYSQL_CDC_JSON_H
#define CONNECTORS_MYSQL_CDC_JSON_H

#include "weir/memory.h"

/* False if it is malformed. A modern server, from version 8 on, marks a DOUBLE that is whole with ".0", and escapes
 * the line breaks in base64. */
bool binlog_json_format(weir_buffer *out, weir_bytes stored, bool is_modern);

#endif
