/* Cuts a table's key into ranges of at most about so many rows, one after the other, however the keys are spread. */
#ifndef CONNECTORS_MYSQL_SPLITTER_H
#define CONNECTORS_MYSQL_SPLITTER_H

#include "connectors/mysql/key.h"

/* Start with the first three members set. */
typedef struct {
    mysql_client *client;
    const mysql_table *table;
    uint32_t rows;
    uint32_t guesses_left; /* ranges to cut by arithmetic before the index is consulted again */
} mysql_splitter;

/* Finds the end of the range that begins at start: a later key, or NULL if the range takes the rest of the table. */
weir_status mysql_splitter_next(mysql_splitter *splitter, const mysql_value *start, arena *memory,
                                const mysql_value **end, weir_error *err);

#endif
