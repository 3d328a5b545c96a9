/* Turns datagen splits into batches, at the table's rate. */
#ifndef CONNECTORS_DATAGEN_READER_H
#define CONNECTORS_DATAGEN_READER_H

#include "weir/source.h"

extern const weir_reader datagen_reader;

#endif
