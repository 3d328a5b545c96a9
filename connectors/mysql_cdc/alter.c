#include "connectors/mysql_cdc/alter.h"

static const char table_options[] =
    "ALGORITHM LOCK FORCE ENABLE DISABLE COMMENT AUTO_INCREMENT ENGINE ROW_FORMAT KEY_BLOCK_SIZE AVG_ROW_LENGTH "
    "MAX_ROWS MIN_ROWS CHECKSUM PACK_KEYS STATS_PERSISTENT STATS_AUTO_RECALC STATS_SAMPLE_PAGES PAGE_COMPRESSED "
    "PAGE_COMPRESSION_LEVEL ENCRYPTED ENCRYPTION_KEY_ID DEFAULT CHARACTER CHARSET COLLATE PARTITION REMOVE";
/* Each of these is a whole statement, in which commas separate the names of partitions. */
static const char partition_upkeep[] = "ANALYZE CHECK OPTIMIZE REBUILD REORGANIZE COALESCE";

static bool at_clause_end(const sql_tokens *tokens) {
    return tokens->kind == SQL_TOKEN_END || (tokens->depth == 0 && sql_tokens_at(tokens, ","));
}

/* Moves past the clause's first such word outside brackets, or to its end. */
static bool find_in_clause(sql_tokens *tokens, const char *words) {
    for (; !at_clause_end(tokens); sql_tokens_next(tokens))
        if (tokens->depth == 0 && sql_tokens_take(tokens, words)) return true;
    return false;
}

static bool clause_has(sql_tokens tokens, const char *words) {
    return find_in_clause(&tokens, words);
}

bool alter_take_key_name(sql_tokens *tokens, const mysql_table *table) {
    sql_name name;
    sql_tokens_skip_all(tokens, "IF EXISTS");
    return !sql_tokens_take_name(tokens, &name) || sql_name_may_be(&name, tokens->mode, table->key_name, true);
}

/* A column behind all that the definition knows moves none of them. */
static bool adds_behind(sql_tokens tokens, const mysql_table *table) {
    if (sql_tokens_at(&tokens, "INDEX KEY UNIQUE FULLTEXT SPATIAL FOREIGN CHECK PARTITION")) return true;
    if (clause_has(tokens, "PRIMARY FIRST VERSIONING")) return false;
    while (find_in_clause(&tokens, "AFTER")) {
        sql_name name;
        sql_tokens ahead = tokens;
        if (!sql_tokens_take_name(&ahead, &name)) return false;
        for (uint32_t i = 0; i + 1 < table->column_count; i++)
            if (sql_name_may_be(&name, tokens.mode, table->columns[i].name, true)) return false;
    }
    return true;
}

static bool keeps_storage(sql_tokens tokens) {
    if (clause_has(tokens, "VERSIONING")) return false;
    while (find_in_clause(&tokens, "ENGINE")) {
        sql_tokens_take(&tokens, "=");
        if (!sql_tokens_at(&tokens, "InnoDB")) return false;
    }
    return true;
}

static bool clause_is_harmless(sql_tokens tokens, const mysql_table *table) {
    if (at_clause_end(&tokens) || sql_tokens_take(&tokens, "ALTER")) return true; /* a default, or an index's use */
    if (sql_tokens_take(&tokens, "ADD")) return adds_behind(tokens, table);
    if (!sql_tokens_take(&tokens, "DROP RENAME")) return sql_tokens_at(&tokens, table_options) && keeps_storage(tokens);
    if (sql_tokens_at(&tokens, "FOREIGN CHECK")) return true;
    return sql_tokens_take(&tokens, "INDEX KEY CONSTRAINT") && !alter_take_key_name(&tokens, table);
}

/* In GBK and its like, the second byte of a character can look like a backslash or a backtick. */
static bool may_be_misread(const sql_tokens *tokens) {
    const uint8_t *text = tokens->text.data;
    for (size_t i = 1; tokens->mode.foreign_charset && i < tokens->text.size + tokens->rest.size; i++)
        if (text[i - 1] >= 0x80 && (text[i] == '\\' || text[i] == '`')) return true;
    return false;
}

bool alter_is_harmless(sql_tokens tokens, const mysql_table *table) {
    if (may_be_misread(&tokens)) return false;
    if (sql_tokens_take(&tokens, "WAIT")) sql_tokens_next(&tokens);
    sql_tokens_take(&tokens, "NOWAIT");
    if (sql_tokens_at(&tokens, partition_upkeep)) return true;
    do {
        if (!clause_is_harmless(tokens, table)) return false;
        find_in_clause(&tokens, "");
    } while (sql_tokens_take(&tokens, ","));
    return true;
}
