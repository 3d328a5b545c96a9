/* The formats whose records are changes: the metadata that they give. */
#ifndef CONNECTORS_FORMATS_CHANGES_H
#define CONNECTORS_FORMATS_CHANGES_H

#include "connectors/formats/format.h"

bool changes_have_metadata(const format *f, const char *key);

#endif
