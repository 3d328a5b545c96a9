#include "connectors/mysql_cdc/history.h"

#include <stdio.h>

#include "connectors/mysql_cdc/alter.h"
#include "connectors/mysql_cdc/succession.h"

typedef struct {
    cdc_history *history;
    const binlog_statement *statement;
    binlog_position position;
    sql_tokens tokens;
    arena memory;
    weir_error *err;
} judge;

static bool take(judge *j, const char *choices) {
    return sql_tokens_take(&j->tokens, choices);
}

/* Takes [database.]name, or else one token, for which the name is empty. */
static mysql_table take_table(judge *j) {
    const char *database = arena_copy(&j->memory, j->statement->database.data, j->statement->database.size);
    const char *name = sql_tokens_take_name(&j->tokens, &j->memory);
    if (!name) {
        sql_tokens_next(&j->tokens);
    } else if (take(j, ".")) {
        database = name;
        name = sql_tokens_take_name(&j->tokens, &j->memory);
    }
    mysql_table table = mysql_table_named(database, name ? name : "", &j->memory);
    table.folds_case = j->history->roster->folds_case;
    return table;
}

static cdc_entry *find(const judge *j, const mysql_table *named) {
    return cdc_roster_find(j->history->roster, named->database, named->name);
}

static bool is_foreseen(const judge *j, const cdc_entry *entry) {
    return !j->history->surveys && !binlog_is_before(entry->known_from, j->position);
}

static weir_status about(judge *j, const mysql_table *table, weir_status status) {
    if (status != WEIR_OK) snprintf(j->history->subject, sizeof j->history->subject, "%s", table->sql);
    return status;
}

static weir_status refuse(judge *j, const mysql_table *table, const char *what, const char *hint) {
    j->history->disturbed = true;
    if (j->history->surveys) return WEIR_OK;
    weir_bytes excerpt = binlog_statement_excerpt(j->statement);
    weir_error_set(j->err, (weir_sql_pos){0}, "%s: %.*s", what, (int)excerpt.size, (const char *)excerpt.data);
    return about(j, table, binlog_hint_start_anew(j->err, hint));
}

static weir_status refuse_unlogged_rows(judge *j, const mysql_table *table, const char *what) {
    if (!j->history->surveys && j->history->scope->config->ignores_removals) return WEIR_OK;
    return refuse(j, table, what,
                  "The log has no rows for that. To go on and leave the target as it is, which is what Flink does, set "
                  "'" CDC_IGNORE_REMOVALS "' to 'true' and resume. Or:");
}

static weir_status lose_rows(judge *j, const cdc_entry *entry) {
    if (!entry || entry->role == CDC_SHADOW || is_foreseen(j, entry)) return WEIR_OK;
    return refuse_unlogged_rows(j, &entry->table, "the table was emptied, dropped or renamed");
}

/* Returns whether that is all that there is to do about a statement that restructures the table. */
static bool survey(judge *j, cdc_entry *entry) {
    if (!entry || !j->history->surveys) return j->history->surveys;
    entry->known_from = j->position;
    return j->history->disturbed = true;
}

static weir_status drop(judge *j, cdc_entry *entry) {
    if (!entry || survey(j, entry) || is_foreseen(j, entry)) return WEIR_OK;
    WEIR_TRY(lose_rows(j, entry));
    cdc_roster_remove(j->history->roster, entry);
    return WEIR_OK;
}

static weir_status drop_database(judge *j) {
    cdc_roster *roster = j->history->roster;
    sql_tokens_take_condition(&j->tokens);
    const char *name = sql_tokens_take_name(&j->tokens, &j->memory);
    for (uint32_t i = roster->count; name && i-- > 0;)
        if (mysql_names_equal(weir_bytes_of(name), roster->entries[i]->table.database, roster->folds_case))
            WEIR_TRY(drop(j, roster->entries[i]));
    return WEIR_OK;
}

/* The definition of `from`, which may be NULL, under another name. */
static mysql_table renamed(const judge *j, const cdc_entry *from, const mysql_table *named) {
    if (!from || is_foreseen(j, from)) return *named;
    mysql_table table = from->table;
    table.database = named->database;
    table.name = named->name;
    table.sql = named->sql;
    return table;
}

static void enroll(judge *j, const mysql_table *table) {
    const cdc_scope *scope = j->history->scope;
    if (cdc_scope_has_table(scope, table->database, table->name))
        cdc_roster_put(j->history->roster, table, CDC_CAPTURED);
    else if (cdc_scope_has_shadow(scope, table->database, table->name))
        cdc_roster_put(j->history->roster, table, CDC_SHADOW);
}

static weir_status refuse_unclear(judge *j, const mysql_table *table) {
    return refuse(j, table, "the table was altered in a way that cannot be followed",
                  j->statement->mode.foreign_charset
                      ? "A name or label beyond ASCII is understood only from a session in utf8mb4."
                      : "Weir does not know its columns from there on.");
}

static weir_status replace(judge *j, const cdc_entry *entry, mysql_table *later, bool knows_key, bool may_narrow) {
    const mysql_table *earlier = &entry->table;
    bool keeps_key = !knows_key || !mysql_table_key_is_unique(earlier) || cdc_keys_have_same_columns(earlier, later);
    WEIR_TRY(about(j, earlier, cdc_succeed(j->history->scope, earlier, later, may_narrow, &j->memory, j->err)));
    if (!keeps_key) return refuse(j, earlier, "the table's key was changed", "Rows are told apart by the old one.");
    cdc_roster_put(j->history->roster, later, CDC_CAPTURED);
    return WEIR_OK;
}

static weir_status swap_in(judge *j, const cdc_entry *entry, mysql_table *shadow) {
    if (!shadow->column_count) return refuse_unclear(j, &entry->table);
    return replace(j, entry, shadow, strcmp(entry->table.key_name, "PRIMARY") == 0, false);
}

static weir_status rename_table(judge *j, const mysql_table *from, const mysql_table *to) {
    cdc_entry *source = find(j, from), *target = find(j, to);
    survey(j, source);
    if (survey(j, target)) return WEIR_OK;
    if (source && source->role != CDC_SHADOW && cdc_is_retired_name(to->name, from->name)) {
        if (!is_foreseen(j, source)) source->role = CDC_SET_ASIDE;
        return WEIR_OK;
    }
    mysql_table table = renamed(j, source, to);
    bool awaited = target && target->role == CDC_SET_ASIDE;
    if (awaited && cdc_is_retired_name(from->name, to->name)) {
        target->role = CDC_CAPTURED;
    } else if (awaited && cdc_is_shadow_name(from->name, to->name)) {
        WEIR_TRY(swap_in(j, target, &table));
    } else if (!target || !is_foreseen(j, target)) {
        WEIR_TRY(lose_rows(j, source));
        if (cdc_scope_has_table(j->history->scope, to->database, to->name))
            WEIR_TRY(refuse_unlogged_rows(j, to, "another table was given this name"));
        enroll(j, &table);
    }
    return drop(j, find(j, from));
}

static weir_status rename_tables(judge *j) {
    sql_tokens_take_condition(&j->tokens);
    do {
        mysql_table from = take_table(j);
        if (!sql_tokens_find_in_item(&j->tokens, 0, "TO")) break;
        mysql_table to = take_table(j);
        WEIR_TRY(rename_table(j, &from, &to));
    } while (take(j, ","));
    return WEIR_OK;
}

static weir_status create_table(judge *j) {
    bool is_optional = sql_tokens_take_condition(&j->tokens);
    mysql_table table = take_table(j);
    cdc_entry *entry = find(j, &table);
    if ((entry && is_optional && entry->role != CDC_SET_ASIDE) || survey(j, entry)) return WEIR_OK;
    sql_tokens ahead = j->tokens;
    sql_tokens_take(&ahead, "(");
    if (sql_tokens_take(&ahead, "LIKE")) {
        j->tokens = ahead;
        mysql_table model = take_table(j);
        table = renamed(j, find(j, &model), &table);
    } else {
        ddl_take_table(&j->tokens, &j->memory, &table);
    }
    /* Where the server's definition holds from here on anyway, it is the better one. */
    if (entry && is_foreseen(j, entry) &&
        (!table.column_count || entry->role == CDC_JOINING || !binlog_is_before(j->position, entry->known_from)))
        return WEIR_OK;
    WEIR_TRY(lose_rows(j, entry));
    enroll(j, &table);
    return WEIR_OK;
}

static weir_status restructure(judge *j, const cdc_entry *entry, const alter_statement *alter, bool may_narrow) {
    mysql_table altered;
    ddl_names lost = {0};
    bool fits = alter_apply(alter, &entry->table, &j->memory, &altered, &lost);
    if (entry->role == CDC_SHADOW) {
        if (!fits) altered = mysql_table_named(entry->table.database, entry->table.name, &j->memory);
        cdc_roster_put(j->history->roster, &altered, CDC_SHADOW);
        return WEIR_OK;
    }
    if (!fits) return refuse_unclear(j, &entry->table);
    for (uint32_t i = 0; i < lost.count; i++)
        WEIR_TRY(about(j, &entry->table, cdc_lose_column(j->history->scope, &entry->table, lost.names[i], j->err)));
    return replace(j, entry, &altered, true, may_narrow);
}

static weir_status apply_alter(judge *j, const mysql_table *named, const alter_statement *alter, bool ignores) {
    cdc_entry *entry = find(j, named);
    /* IGNORE deletes the rows that a new unique index has no room for. */
    if (alter->changes_rows || ignores) WEIR_TRY(lose_rows(j, entry));
    if (alter_restructures(alter)) survey(j, entry);
    if (entry && entry->table.column_count && !j->history->surveys && !is_foreseen(j, entry))
        WEIR_TRY(restructure(j, entry, alter, j->tokens.mode.strict && !ignores));
    bool renames = alter->new_name.kind != SQL_TOKEN_END;
    j->tokens = renames ? alter->new_name : alter->other_table;
    if (j->tokens.kind == SQL_TOKEN_END) return WEIR_OK;
    mysql_table other = take_table(j);
    if (!renames) return lose_rows(j, find(j, &other));
    return strcmp(other.sql, named->sql) != 0 ? rename_table(j, named, &other) : WEIR_OK;
}

static weir_status judge_alter(judge *j) {
    bool ignores = false;
    for (; sql_tokens_at(&j->tokens, "ONLINE IGNORE"); sql_tokens_next(&j->tokens))
        ignores |= sql_tokens_at(&j->tokens, "IGNORE");
    if (!take(j, "TABLE")) return WEIR_OK;
    sql_tokens_take_condition(&j->tokens);
    mysql_table named = take_table(j);
    alter_statement alter = alter_parse(j->tokens, &j->memory);
    return apply_alter(j, &named, &alter, ignores);
}

static weir_status drop_index(judge *j) {
    sql_tokens_take_condition(&j->tokens);
    const char *index = sql_tokens_take_name(&j->tokens, &j->memory);
    if (!index || !take(j, "ON")) return WEIR_OK;
    mysql_table named = take_table(j);
    return apply_alter(j, &named, &(alter_statement){.dropped_indexes = {&index, 1}}, false);
}

static weir_status judge_drop(judge *j) {
    if (take(j, "DATABASE SCHEMA")) return drop_database(j);
    if (take(j, "INDEX")) return drop_index(j);
    if (!take(j, "TABLE TABLES")) return WEIR_OK;
    sql_tokens_take_condition(&j->tokens);
    do {
        mysql_table named = take_table(j);
        WEIR_TRY(drop(j, find(j, &named)));
    } while (take(j, ","));
    return WEIR_OK;
}

static weir_status judge_create(judge *j) {
    if (take(j, "OR") && take(j, "REPLACE") && take(j, "DATABASE SCHEMA")) return drop_database(j);
    return take(j, "TABLE") ? create_table(j) : WEIR_OK;
}

/* Looks at one table's name, or with `until` at all names before such a word stands outside brackets. */
static weir_status judge_written(judge *j, const char *until) {
    do {
        mysql_table named = take_table(j);
        const cdc_entry *entry = find(j, &named);
        if (entry && entry->role != CDC_SHADOW && !(entry->role == CDC_JOINING && is_foreseen(j, entry)))
            return refuse(j, &entry->table, "a write was logged as a statement, without its rows",
                          "Keep binlog_format = ROW in every session that writes the table.");
        arena_release(&j->memory);
    } while (until && j->tokens.kind != SQL_TOKEN_END && (j->tokens.depth > 0 || !sql_tokens_at(&j->tokens, until)));
    j->history->saw_opaque_write = true;
    return WEIR_OK;
}

static void skip_past(judge *j, const char *word) {
    while (j->tokens.kind != SQL_TOKEN_END && (j->tokens.depth > 0 || !sql_tokens_at(&j->tokens, word)))
        sql_tokens_next(&j->tokens);
    take(j, word);
}

static weir_status judge_write(judge *j) {
    if (take(j, "INSERT REPLACE")) {
        sql_tokens_skip_all(&j->tokens, "LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE INTO");
        return judge_written(j, NULL);
    }
    if (take(j, "UPDATE")) return judge_written(j, "SET");
    if (take(j, "DELETE")) return judge_written(j, "WHERE");
    if (take(j, "WITH")) return judge_written(j, "");
    if (take(j, "LOAD")) {
        skip_past(j, "TABLE");
        return judge_written(j, NULL);
    }
    j->history->saw_opaque_write |= take(j, "SELECT DO");
    return WEIR_OK;
}

static weir_status judge_statement(judge *j) {
    while (take(j, "SET") && take(j, "STATEMENT")) skip_past(j, "FOR");
    if (take(j, "ANALYZE") && take(j, "FORMAT") && take(j, "=")) sql_tokens_next(&j->tokens);
    if (take(j, "TRUNCATE")) {
        take(j, "TABLE");
        mysql_table named = take_table(j);
        return lose_rows(j, find(j, &named));
    }
    if (take(j, "RENAME")) return take(j, "TABLE TABLES") ? rename_tables(j) : WEIR_OK;
    if (take(j, "DROP")) return judge_drop(j);
    if (take(j, "CREATE")) return judge_create(j);
    return take(j, "ALTER") ? judge_alter(j) : judge_write(j);
}

/* Beyond ASCII, a name in a foreign character set cannot be compared with the roster's. */
static weir_status refuse_foreign_names(judge *j) {
    const cdc_roster *roster = j->history->roster;
    sql_tokens tokens = j->tokens;
    while (tokens.kind != SQL_TOKEN_END &&
           (tokens.kind == SQL_TOKEN_STRING || sql_text_is_clear(tokens.text, tokens.mode)))
        sql_tokens_next(&tokens);
    for (uint32_t i = 0; i < roster->count && tokens.kind != SQL_TOKEN_END; i++)
        if (!sql_text_is_clear(weir_bytes_of(roster->entries[i]->table.sql), tokens.mode))
            return refuse(j, &roster->entries[i]->table, "a statement that may name the table is not in UTF-8",
                          "Run DDL in sessions whose character set is utf8mb4.");
    return WEIR_OK;
}

weir_status cdc_history_apply(cdc_history *history, const binlog_statement *statement, binlog_position position,
                              weir_error *err) {
    judge j = {history, statement, position, sql_tokens_start(statement->text, statement->mode), .err = err};
    weir_status status = statement->mode.foreign_charset ? refuse_foreign_names(&j) : WEIR_OK;
    if (status == WEIR_OK) status = judge_statement(&j);
    arena_release(&j.memory);
    return status;
}
