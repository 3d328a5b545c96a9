#include "connectors/mysql_cdc/alter.h"

static const char table_options[] =
    "ALGORITHM LOCK FORCE ENABLE DISABLE COMMENT AUTO_INCREMENT ENGINE ROW_FORMAT KEY_BLOCK_SIZE AVG_ROW_LENGTH "
    "MAX_ROWS MIN_ROWS CHECKSUM PACK_KEYS STATS_PERSISTENT STATS_AUTO_RECALC STATS_SAMPLE_PAGES PAGE_COMPRESSED "
    "PAGE_COMPRESSION_LEVEL ENCRYPTED ENCRYPTION_KEY_ID DEFAULT CHARACTER CHARSET COLLATE PARTITION REMOVE COMPRESSION "
    "ENCRYPTION TABLESPACE AUTOEXTEND_SIZE DELAY_KEY_WRITE SECONDARY_ENGINE SECONDARY_LOAD SECONDARY_UNLOAD WITH "
    "WITHOUT";
/* Each of these ends the statement with a list of partitions or columns. */
static const char upkeep[] = "ANALYZE CHECK OPTIMIZE REBUILD REORGANIZE COALESCE REPAIR UPGRADE ORDER";

typedef struct {
    sql_tokens tokens;
    arena *memory;
    alter_statement alter;
} parser;

static bool take(parser *p, const char *words) {
    return sql_tokens_take(&p->tokens, words);
}

static const char *expect_name(parser *p) {
    const char *name = sql_tokens_take_name(&p->tokens, p->memory);
    p->alter.is_unclear |= !name;
    return name ? name : "";
}

static void push_name(parser *p, ddl_names *list, const char *name) {
    *ARENA_PUSH(p->memory, list->names, list->count) = name;
}

static alter_change *add_change(parser *p, const char *old_name, bool is_optional) {
    alter_change *change = ARENA_PUSH(p->memory, p->alter.changes, p->alter.change_count);
    *change = (alter_change){.old_name = old_name, .is_optional = is_optional};
    return change;
}

static void take_column(parser *p, alter_change *change) {
    p->alter.is_unclear |= !ddl_take_column(&p->tokens, p->memory, &change->column);
    if (change->column.is_primary) push_name(p, &p->alter.primary_key, change->column.name);
}

static void parse_add(parser *p) {
    sql_tokens ahead = p->tokens;
    p->alter.is_unclear |= sql_tokens_take(&ahead, "SYSTEM") && sql_tokens_at(&ahead, "VERSIONING");
    take(p, "COLUMN");
    bool is_optional = sql_tokens_take_condition(&p->tokens), is_list = take(p, "(");
    do {
        if (ddl_at_constraint(&p->tokens))
            ddl_take_constraint(&p->tokens, p->memory, &p->alter.primary_key);
        else
            take_column(p, add_change(p, NULL, is_optional));
    } while (is_list && take(p, ","));
}

static void parse_change(parser *p, bool renames) {
    take(p, "COLUMN");
    bool is_optional = sql_tokens_take_condition(&p->tokens);
    alter_change *change = add_change(p, renames ? expect_name(p) : NULL, is_optional);
    take_column(p, change);
    if (!renames) change->old_name = change->column.name;
}

static void parse_drop(parser *p) {
    if (take(p, "FOREIGN CHECK")) return;
    if (take(p, "PRIMARY")) {
        push_name(p, &p->alter.dropped_indexes, "PRIMARY");
    } else if (take(p, "INDEX KEY CONSTRAINT")) {
        sql_tokens_take_condition(&p->tokens);
        push_name(p, &p->alter.dropped_indexes, expect_name(p));
    } else {
        take(p, "COLUMN");
        bool is_optional = sql_tokens_take_condition(&p->tokens);
        add_change(p, expect_name(p), is_optional);
        take(p, "RESTRICT CASCADE");
        p->alter.is_unclear |= !sql_tokens_at_item_end(&p->tokens, 0) && !sql_tokens_at(&p->tokens, "PARTITION REMOVE");
    }
}

static void parse_rename(parser *p) {
    bool of_column = take(p, "COLUMN");
    if (!of_column && !take(p, "INDEX KEY")) {
        take(p, "TO AS =");
        p->alter.new_name = p->tokens;
        return;
    }
    bool is_optional = sql_tokens_take_condition(&p->tokens);
    const char *old_name = expect_name(p);
    take(p, "TO");
    const char *name = expect_name(p);
    if (of_column) {
        add_change(p, old_name, is_optional)->column.name = name;
    } else {
        push_name(p, &p->alter.renamed_indexes, old_name);
        push_name(p, &p->alter.renamed_indexes, name);
    }
}

static void parse_options(parser *p) {
    while (!sql_tokens_at_item_end(&p->tokens, 0)) {
        if (p->tokens.depth == 0 && ddl_take_charset(&p->tokens, p->memory, &p->alter.charset)) continue;
        p->alter.is_unclear |= sql_tokens_at(&p->tokens, "VERSIONING BLACKHOLE");
        sql_tokens_next(&p->tokens);
    }
}

static bool at_rows_clause(sql_tokens tokens) {
    if (sql_tokens_take(&tokens, "DROP CONVERT")) return sql_tokens_at(&tokens, "PARTITION TABLE");
    return sql_tokens_at(&tokens, "TRUNCATE EXCHANGE DISCARD IMPORT");
}

static void parse_clause(parser *p) {
    if (sql_tokens_at_item_end(&p->tokens, 0) || take(p, "ALTER")) return; /* a default, or what is visible */
    if (take(p, "ADD")) {
        parse_add(p);
    } else if (sql_tokens_at(&p->tokens, "CHANGE MODIFY")) {
        bool renames = !take(p, "MODIFY") && take(p, "CHANGE");
        parse_change(p, renames);
    } else if (take(p, "DROP")) {
        parse_drop(p);
    } else if (take(p, "RENAME")) {
        parse_rename(p);
    } else if (take(p, "CONVERT")) {
        parse_options(p);
        p->alter.converts = true;
        p->alter.is_unclear |= !p->alter.charset || strcmp(p->alter.charset, "binary") == 0;
    } else {
        p->alter.is_unclear |= !sql_tokens_at(&p->tokens, table_options);
        parse_options(p);
    }
}

alter_statement alter_parse(sql_tokens tokens, arena *memory) {
    parser p = {.tokens = tokens, .memory = memory};
    if (take(&p, "WAIT")) sql_tokens_next(&p.tokens);
    take(&p, "NOWAIT");
    do {
        if (sql_tokens_at(&p.tokens, upkeep)) break;
        p.alter.changes_rows = at_rows_clause(p.tokens);
        if (p.alter.changes_rows) {
            if (sql_tokens_find_in_item(&p.tokens, 0, "TABLE")) p.alter.other_table = p.tokens;
            break;
        }
        parse_clause(&p);
        sql_tokens_find_in_item(&p.tokens, 0, "");
    } while (take(&p, ","));
    return p.alter;
}

bool alter_restructures(const alter_statement *alter) {
    return alter->change_count || alter->charset || alter->is_unclear || alter->new_name.kind != SQL_TOKEN_END;
}

static bool same_name(const char *a, const char *b) {
    return a && b && mysql_names_equal(weir_bytes_of(a), b, true);
}

static mysql_column changed_column(const alter_change *change, const mysql_column *old, const char *charset,
                                   arena *memory) {
    if (change->column.type) return ddl_make_column(&change->column, charset, memory);
    mysql_column renamed = *old;
    renamed.name = change->column.name;
    return renamed;
}

/* As in the server, every clause names its column as it was before the statement. */
static void change_in_place(const alter_statement *alter, const mysql_table *table, arena *memory, mysql_table *altered,
                            ddl_names *lost, bool *applied) {
    for (const mysql_column *old = table->columns; old != table->columns + table->column_count; old++) {
        uint32_t i = 0;
        while (i < alter->change_count && !same_name(alter->changes[i].old_name, old->name)) i++;
        if (i == alter->change_count) {
            altered->columns[altered->column_count++] = *old;
            continue;
        }
        const alter_change *change = &alter->changes[i];
        applied[i] = true;
        if (!same_name(change->column.name, old->name) || change->column.is_generated)
            *ARENA_PUSH(memory, lost->names, lost->count) = old->name;
        if (change->column.name)
            altered->columns[altered->column_count++] = changed_column(change, old, altered->charset, memory);
    }
}

static bool move_column(mysql_table *table, const ddl_column *place) {
    if (!place->goes_first && !place->after) return true;
    int32_t from = mysql_table_find(table, place->name),
            after = place->after ? mysql_table_find(table, place->after) : -1;
    if (from < 0 || (place->after && after < 0)) return false;
    mysql_column moved = table->columns[from];
    int32_t to = after < from ? after + 1 : after, step = to < from ? -1 : 1;
    for (; from != to; from += step) table->columns[from] = table->columns[from + step];
    table->columns[to] = moved;
    return true;
}

static bool add_and_move(const alter_statement *alter, const bool *applied, arena *memory, mysql_table *altered) {
    for (uint32_t i = 0; i < alter->change_count; i++) {
        const alter_change *change = &alter->changes[i];
        if (change->old_name ? !applied[i] : mysql_table_find(altered, change->column.name) >= 0) {
            if (change->is_optional) continue;
            return false;
        }
        if (!change->old_name)
            altered->columns[altered->column_count++] = ddl_make_column(&change->column, altered->charset, memory);
        if (!move_column(altered, &change->column)) return false;
    }
    return true;
}

static void carry_key(const alter_statement *alter, const mysql_table *table, arena *memory, mysql_table *altered) {
    const char *index = table->key_name;
    ddl_names key = {0};
    for (uint32_t i = 0; i < table->key_count; i++)
        *ARENA_PUSH(memory, key.names, key.count) = table->columns[table->key[i].column].name;
    for (uint32_t i = 0; i < alter->dropped_indexes.count; i++)
        if (same_name(alter->dropped_indexes.names[i], index)) key.count = 0;
    for (uint32_t i = 0; i < alter->renamed_indexes.count; i += 2)
        if (same_name(alter->renamed_indexes.names[i], table->key_name)) index = alter->renamed_indexes.names[i + 1];
    ddl_set_key(altered, key.count ? index : "PRIMARY", key.count ? key : alter->primary_key, memory);
}

bool alter_apply(const alter_statement *alter, const mysql_table *table, arena *memory, mysql_table *altered,
                 ddl_names *lost) {
    if (alter->is_unclear) return false;
    *altered = *table;
    if (alter->charset) altered->charset = alter->charset;
    altered->columns = arena_alloc(memory, (size_t)table->column_count + alter->change_count, sizeof *altered->columns);
    altered->column_count = 0;
    bool *applied = arena_alloc(memory, alter->change_count, sizeof *applied);
    change_in_place(alter, table, memory, altered, lost, applied);
    if (!add_and_move(alter, applied, memory, altered)) return false;
    for (uint32_t i = 0; i < altered->column_count && alter->converts; i++)
        if (altered->columns[i].kind == MYSQL_KIND_TEXT) altered->columns[i].charset = altered->charset;
    carry_key(alter, table, memory, altered);
    return true;
}
