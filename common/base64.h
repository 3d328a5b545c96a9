/* Base64, with the standard alphabet. */
#ifndef COMMON_BASE64_H
#define COMMON_BASE64_H

#include "weir/memory.h"

void base64_encode(weir_buffer *out, weir_bytes bytes);
/* The padding may be left out. False if the text is not Base64. */
bool base64_decode(weir_buffer *out, weir_bytes text);

#endif
