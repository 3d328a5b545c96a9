/* A geometry as text, in Flink CDC's form: {"coordinates":[1,1],"type":"Point","srid":0}. */
#ifndef CONNECTORS_MYSQL_GEOMETRY_H
#define CONNECTORS_MYSQL_GEOMETRY_H

#include "weir/memory.h"

/* Takes the server's form: four bytes of SRID, and then WKB. False if it is not that. */
bool mysql_geometry_format(weir_buffer *out, weir_bytes stored);

#endif
