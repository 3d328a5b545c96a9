#include "connectors/mysql_cdc/roster.h"

#include <xxhash.h>

cdc_entry *cdc_roster_find(const cdc_roster *roster, const char *database, const char *name) {
    for (uint32_t i = 0; i < roster->count; i++) {
        const mysql_table *table = &roster->entries[i]->table;
        if (mysql_names_equal(weir_bytes_of(name), table->name, roster->folds_case) &&
            mysql_names_equal(weir_bytes_of(database), table->database, roster->folds_case))
            return roster->entries[i];
    }
    return NULL;
}

static cdc_entry *append(cdc_roster *roster, const mysql_table *table, cdc_role role) {
    cdc_entry *entry = weir_alloc(1, sizeof *entry);
    entry->table = mysql_table_copy(table, &entry->memory);
    entry->role = role;
    weir_buffer packed = {0};
    mysql_table_pack(&packed, table);
    entry->fingerprint = XXH3_64bits(packed.data, packed.size);
    weir_buffer_free(&packed);
    return *WEIR_PUSH(roster->entries, roster->count) = entry;
}

cdc_entry *cdc_roster_put(cdc_roster *roster, const mysql_table *table, cdc_role role) {
    cdc_entry *earlier = cdc_roster_find(roster, table->database, table->name), *entry = append(roster, table, role);
    if (earlier) cdc_roster_remove(roster, earlier);
    return entry;
}

void cdc_roster_remove(cdc_roster *roster, cdc_entry *entry) {
    uint32_t index = roster->count - 1;
    while (roster->entries[index] != entry) index--;
    roster->entries[index] = roster->entries[--roster->count];
    arena_release(&entry->memory);
    free(entry);
}

void cdc_roster_free(cdc_roster *roster) {
    while (roster->count) cdc_roster_remove(roster, roster->entries[roster->count - 1]);
    free(roster->entries);
    roster->entries = NULL;
}

binlog_position cdc_roster_known_from(const cdc_roster *roster) {
    binlog_position latest = {0};
    for (uint32_t i = 0; i < roster->count; i++) latest = binlog_later_of(latest, roster->entries[i]->known_from);
    return latest;
}

void cdc_roster_pack(weir_buffer *out, const cdc_roster *roster) {
    pack_uint(out, roster->folds_case);
    pack_uint(out, roster->count);
    for (uint32_t i = 0; i < roster->count; i++) {
        const cdc_entry *entry = roster->entries[i];
        mysql_table_pack(out, &entry->table);
        pack_text(out, entry->table.charset);
        pack_uint(out, entry->role);
        binlog_position_pack(out, entry->known_from);
    }
}

void cdc_roster_unpack(unpacker *in, cdc_roster *roster) {
    roster->folds_case = unpack_bool(in);
    for (uint32_t left = unpack_count(in); left && !in->failed; left--) {
        arena scratch = {0};
        mysql_table table = mysql_table_unpack(in, &scratch);
        table.charset = unpack_text(in, &scratch);
        cdc_entry *entry = append(roster, &table, unpack_below(in, CDC_ROLES));
        entry->known_from = binlog_position_unpack(in);
        arena_release(&scratch);
    }
}
