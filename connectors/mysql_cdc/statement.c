#include "connectors/mysql_cdc/statement.h"

#include "connectors/mysql/wire.h"
#include "connectors/mysql_cdc/alter.h"

enum { VARIABLE_FLAGS, VARIABLE_SQL_MODE, VARIABLE_AUTO_INCREMENT = 3, VARIABLE_CHARSETS, VARIABLE_CATALOG = 6 };
enum { MODE_ANSI_QUOTES = 1 << 2, MODE_NO_BACKSLASH_ESCAPES = 1 << 20 };
enum { LOAD_HEADER_BYTES = 13, MAX_EXCERPT_BYTES = 200 };

static bool is_utf8_collation(uint64_t id) {
    return id == 33 || id == 45 || id == 46 || id == 83 || (id >= 192 && id <= 255);
}

/* Variables carry no length, so reading stops at the first that is not known. The servers write these ones first. */
static sql_text_mode read_variables(wire in) {
    sql_text_mode mode = {.foreign_charset = true};
    while (in.rest.size) {
        uint64_t sql_mode;
        switch (wire_uint(&in, 1)) {
        case VARIABLE_FLAGS:
        case VARIABLE_AUTO_INCREMENT: wire_bytes(&in, 4); break;
        case VARIABLE_CATALOG: wire_bytes(&in, wire_uint(&in, 1)); break;
        case VARIABLE_SQL_MODE:
            sql_mode = wire_uint(&in, 8);
            mode.ansi_quotes = sql_mode & MODE_ANSI_QUOTES;
            mode.no_backslash_escapes = sql_mode & MODE_NO_BACKSLASH_ESCAPES;
            break;
        case VARIABLE_CHARSETS: mode.foreign_charset = !is_utf8_collation(wire_uint(&in, 2)); return mode;
        default: return mode;
        }
    }
    return mode;
}

weir_status binlog_statement_parse(const binlog_event *event, weir_buffer *scratch, binlog_statement *statement,
                                   weir_error *err) {
    wire in = {.rest = event->body};
    wire_bytes(&in, 8); /* the thread, and the time that it took */
    uint64_t database_size = wire_uint(&in, 1);
    wire_bytes(&in, 2); /* the error code */
    uint64_t variables_size = wire_uint(&in, 2);
    if (event->type == BINLOG_EXECUTE_LOAD) wire_bytes(&in, LOAD_HEADER_BYTES);
    statement->mode = read_variables((wire){.rest = wire_bytes(&in, variables_size)});
    statement->database = wire_bytes(&in, database_size);
    wire_bytes(&in, 1);
    statement->text = in.rest;
    if (in.failed) return binlog_event_malformed("a statement", err);
    return event->type == BINLOG_QUERY_COMPRESSED ? binlog_event_inflate(&statement->text, scratch, err) : WEIR_OK;
}

weir_bytes binlog_statement_excerpt(const binlog_statement *statement) {
    sql_tokens tokens = sql_tokens_start(statement->text, statement->mode);
    weir_bytes excerpt = {tokens.text.data, 0};
    for (; tokens.kind != SQL_TOKEN_END && tokens.kind != SQL_TOKEN_STRING && excerpt.size < MAX_EXCERPT_BYTES;
         sql_tokens_next(&tokens))
        excerpt.size = (size_t)(tokens.rest.data - excerpt.data);
    return excerpt;
}

typedef struct {
    sql_tokens tokens;
    weir_bytes database;
    const mysql_table *table;
} judge;

static bool take(judge *j, const char *choices) {
    return sql_tokens_take(&j->tokens, choices);
}

static bool may_name(const judge *j, const sql_name *name, const char *ours) {
    return sql_name_may_be(name, j->tokens.mode, ours, j->table->folds_case);
}

/* Takes [database.]name, or else one token, and returns whether that is the table. */
static bool take_table(judge *j) {
    sql_name first, second;
    if (!sql_tokens_take_name(&j->tokens, &first)) {
        sql_tokens_next(&j->tokens);
        return false;
    }
    if (take(j, ".") && sql_tokens_take_name(&j->tokens, &second))
        return may_name(j, &first, j->table->database) && may_name(j, &second, j->table->name);
    return mysql_names_equal(j->database, j->table->database, j->table->folds_case) &&
           may_name(j, &first, j->table->name);
}

/* Whether the table is named before any of these words stands outside brackets. */
static bool mentions_table(judge *j, const char *until) {
    while (j->tokens.kind != SQL_TOKEN_END && (j->tokens.depth > 0 || !sql_tokens_at(&j->tokens, until)))
        if (take_table(j)) return true;
    return false;
}

static bool skip_past(judge *j, const char *word) {
    while (j->tokens.kind != SQL_TOKEN_END && (j->tokens.depth > 0 || !sql_tokens_at(&j->tokens, word)))
        sql_tokens_next(&j->tokens);
    return take(j, word);
}

static binlog_statement_effect removes_if(bool concerns_table) {
    return concerns_table ? STATEMENT_REMOVES : STATEMENT_HARMLESS;
}

static binlog_statement_effect writes_if(bool concerns_table) {
    return concerns_table ? STATEMENT_WRITES : STATEMENT_WRITES_ELSEWHERE;
}

static bool take_database(judge *j) {
    sql_name name;
    sql_tokens_skip_all(&j->tokens, "IF EXISTS");
    return sql_tokens_take_name(&j->tokens, &name) && may_name(j, &name, j->table->database);
}

static binlog_statement_effect judge_drop(judge *j) {
    if (take(j, "TABLE TABLES")) return removes_if(mentions_table(j, ""));
    if (take(j, "DATABASE SCHEMA")) return removes_if(take_database(j));
    if (!take(j, "INDEX")) return STATEMENT_HARMLESS;
    bool is_key = alter_take_key_name(&j->tokens, j->table);
    return is_key && take(j, "ON") && take_table(j) ? STATEMENT_ALTERS : STATEMENT_HARMLESS;
}

static binlog_statement_effect judge_create(judge *j) {
    if (!take(j, "OR") || !take(j, "REPLACE")) return STATEMENT_HARMLESS;
    if (take(j, "TABLE SEQUENCE")) return removes_if(take_table(j));
    return removes_if(take(j, "DATABASE SCHEMA") && take_database(j));
}

static binlog_statement_effect judge_alter(judge *j) {
    bool drops_rows = false; /* IGNORE deletes those that a new unique index has no room for */
    for (; sql_tokens_at(&j->tokens, "ONLINE IGNORE"); sql_tokens_next(&j->tokens))
        drops_rows |= sql_tokens_at(&j->tokens, "IGNORE");
    if (!take(j, "TABLE")) return STATEMENT_HARMLESS;
    sql_tokens_skip_all(&j->tokens, "IF EXISTS");
    if (take_table(j))
        return !drops_rows && alter_is_harmless(j->tokens, j->table) ? STATEMENT_HARMLESS : STATEMENT_ALTERS;
    /* Another table can exchange a partition with ours, or swallow it as one. */
    return removes_if(skip_past(j, "TABLE") && take_table(j));
}

static binlog_statement_effect judge_write(judge *j) {
    if (take(j, "INSERT REPLACE")) {
        sql_tokens_skip_all(&j->tokens, "LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE INTO");
        return writes_if(take_table(j));
    }
    if (take(j, "UPDATE")) return writes_if(mentions_table(j, "SET"));
    if (take(j, "DELETE")) return writes_if(mentions_table(j, "WHERE"));
    if (take(j, "LOAD")) return writes_if(skip_past(j, "TABLE") && take_table(j));
    if (take(j, "WITH")) return writes_if(mentions_table(j, ""));
    return take(j, "SELECT DO") ? STATEMENT_WRITES_ELSEWHERE : STATEMENT_HARMLESS;
}

static binlog_statement_effect judge_rollback(judge *j, sql_name *savepoint) {
    if (!take(j, "TO")) return STATEMENT_ROLLBACK;
    /* The server writes this statement itself, with the bare name last. */
    sql_tokens_take_name(&j->tokens, savepoint);
    return STATEMENT_ROLLBACK_TO;
}

binlog_statement_effect binlog_statement_judge(const binlog_statement *statement, const mysql_table *table,
                                               sql_name *savepoint) {
    judge j = {sql_tokens_start(statement->text, statement->mode), statement->database, table};
    savepoint->size = 0;
    while (take(&j, "SET") && take(&j, "STATEMENT")) skip_past(&j, "FOR");
    if (take(&j, "ANALYZE") && take(&j, "FORMAT") && take(&j, "=")) sql_tokens_next(&j.tokens);
    if (take(&j, "COMMIT")) return STATEMENT_COMMIT;
    if (take(&j, "ROLLBACK")) return judge_rollback(&j, savepoint);
    if (take(&j, "SAVEPOINT") && sql_tokens_take_name(&j.tokens, savepoint)) return STATEMENT_SAVEPOINT;
    if (take(&j, "TRUNCATE")) {
        take(&j, "TABLE");
        return removes_if(take_table(&j));
    }
    if (take(&j, "RENAME")) return removes_if(take(&j, "TABLE TABLES") && mentions_table(&j, ""));
    if (take(&j, "DROP")) return judge_drop(&j);
    if (take(&j, "CREATE")) return judge_create(&j);
    if (take(&j, "ALTER")) return judge_alter(&j);
    return judge_write(&j);
}
