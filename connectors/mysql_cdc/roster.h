/* The definitions of the tables that matter to a source, as they are at one place in the log. */
#ifndef CONNECTORS_MYSQL_CDC_ROSTER_H
#define CONNECTORS_MYSQL_CDC_ROSTER_H

#include "connectors/mysql/table.h"
#include "connectors/mysql_cdc/position.h"

/* The numbers are stored: add at the end. */
typedef enum {
    CDC_CAPTURED,
    CDC_SHADOW,    /* a copy that is to take a captured table's place */
    CDC_SET_ASIDE, /* captured, and renamed to make room for its shadow */
    CDC_JOINING,   /* captured, by a snapshot that holds all that is logged before known_from */
    CDC_ROLES,
} cdc_role;

typedef struct {
    mysql_table table; /* has no columns if the log did not show them */
    cdc_role role;
    /* The definition is the server's of a later time, and holds from here on. Zero if it holds already. */
    binlog_position known_from;
    uint64_t fingerprint; /* of the definition */
    arena memory;
} cdc_entry;

/* Owns its entries. {0} is empty. */
typedef struct {
    cdc_entry **entries;
    uint32_t count;
    bool folds_case;
} cdc_roster;

cdc_entry *cdc_roster_find(const cdc_roster *roster, const char *database, const char *name);
/* Copies the table, and then frees an entry of the same name. */
cdc_entry *cdc_roster_put(cdc_roster *roster, const mysql_table *table, cdc_role role);
void cdc_roster_remove(cdc_roster *roster, cdc_entry *entry);
void cdc_roster_free(cdc_roster *roster);
/* The latest known_from. */
binlog_position cdc_roster_known_from(const cdc_roster *roster);

void cdc_roster_pack(weir_buffer *out, const cdc_roster *roster);
void cdc_roster_unpack(unpacker *in, cdc_roster *roster);

#endif
