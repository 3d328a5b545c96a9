/* Statements. */
#include "sql/grammar.h"

static const char view_hint[] = "Write the view's query as a subquery in FROM.";
static const char catalog_hint[] = "Declare tables with CREATE TABLE; they last as long as the script.";
static const char function_hint[] = "Use the built-in functions.";
static const char set_hint[] = "Write the INSERTs one after another: each becomes a job.";
static const char statements_hint[] = "The statements are CREATE TABLE, DROP TABLE, SET, RESET, INSERT and SELECT.";

static const missing_feature missing_statements[] = {
    {"EXECUTE STATEMENT", "STATEMENT SET", set_hint},
    {"BEGIN", "STATEMENT SET", set_hint},
    {"STATEMENT SET", NULL, set_hint},
    {"EXECUTE PLAN", NULL, statements_hint},
    {"COMPILE", "COMPILE PLAN", statements_hint},
    {"CREATE OR", "CREATE OR REPLACE", "Write DROP TABLE IF EXISTS, and then CREATE TABLE."},
    {"REPLACE", "REPLACE TABLE", "Use INSERT OVERWRITE."},
    {"ALTER", NULL, "Drop the table, and declare it anew."},
    {"USE", NULL, catalog_hint},
    {"ADD JAR", NULL, "Remove the statement: connectors are built in."},
    {"REMOVE JAR", NULL, "Remove the statement: connectors are built in."},
    {"LOAD", "LOAD MODULE", function_hint},
    {"UNLOAD", "UNLOAD MODULE", function_hint},
    {"UPSERT", "UPSERT INTO", "Use INSERT INTO: a table with a primary key is written by key."},
    {"STOP", "STOP JOB", "Use the command `weir cancel`."},
    {"SHOW", NULL, statements_hint},
    {"DESCRIBE", NULL, statements_hint},
    {"DESC", "DESCRIBE", statements_hint},
    {"EXPLAIN", NULL, statements_hint},
    {"ANALYZE", NULL, statements_hint},
    {"CALL", NULL, statements_hint},
    {"UPDATE", NULL, statements_hint},
    {"DELETE", NULL, statements_hint},
    {"MERGE", NULL, statements_hint},
    {"TRUNCATE", NULL, statements_hint},
    {0},
};

/* What CREATE and DROP can act on, other than tables. The name is the object's. */
static const missing_feature missing_objects[] = {
    {"VIEW", "VIEW", view_hint},
    {"CATALOG", "CATALOG", catalog_hint},
    {"DATABASE", "DATABASE", catalog_hint},
    {"FUNCTION", "FUNCTION", function_hint},
    {"SYSTEM FUNCTION", "FUNCTION", function_hint},
    {"MATERIALIZED", "MATERIALIZED TABLE", "Declare the table, and fill it with INSERT INTO."},
    {"EXTERNAL", "EXTERNAL TABLE", "Use CREATE TABLE with a connector."},
    {"MODEL", "MODEL", statements_hint},
    {0},
};

static const missing_feature missing_in_insert[] = {
    {"PARTITION", "INSERT ... PARTITION", "Select the partition's values as columns."},
    {0},
};

/* [TEMPORARY] TABLE, after CREATE or DROP. */
static void parse_object(parser *p, ast_statement *statement, const char *verb) {
    statement->temporary = parser_accept(p, "TEMPORARY");
    for (const missing_feature *f = missing_objects; f->opening; f++)
        if (parser_at(p, f->opening)) parser_fail(p, p->current.pos, f->hint, "%s %s is not supported", verb, f->name);
    parser_expect(p, "TABLE");
}

static void parse_drop_table(parser *p, ast_statement *statement) {
    statement->kind = AST_DROP_TABLE;
    statement->lenient = parser_accept(p, "IF EXISTS");
    statement->table = parse_path(p, "a table name");
}

/* The key of SET or RESET, which is the current token. Quotes are optional. */
static weir_property *parse_setting_key(parser *p, ast_statement *statement) {
    token key = parser_bare_text(p, "=;", false);
    parser_advance(p);
    if (!key.size) return NULL;
    weir_property *property = ARENA_PUSH(p->memory, statement->properties, statement->property_count);
    *property = (weir_property){.key = (char *)key.text, .key_pos = key.pos};
    return property;
}

static void parse_set(parser *p, ast_statement *statement) {
    statement->kind = AST_SET;
    weir_property *property = parse_setting_key(p, statement);
    if (!property) {
        parser_fail(p, statement->pos, "Write SET 'key' = 'value'.", "SET without a key is not supported");
        return;
    }
    if (!parser_at(p, "=")) parser_fail_expected(p, "'='", NULL);
    token value = parser_bare_text(p, ";", true);
    property->value = (char *)value.text;
    property->value_pos = value.pos;
    parser_advance(p);
}

static void parse_insert(parser *p, ast_statement *statement) {
    statement->kind = AST_INSERT;
    statement->overwrite = parser_accept(p, "OVERWRITE");
    if (!statement->overwrite && !parser_accept(p, "INTO"))
        parser_fail_expected(p, "INTO or OVERWRITE", "INTO OVERWRITE");
    parser_accept(p, "TABLE");
    statement->table = parse_path(p, "a table name");
    parser_refuse(p, missing_in_insert);
    parser inside = *p;
    if (parser_accept(&inside, "(") && !parser_at_query(&inside)) statement->target_columns = parse_name_list(p);
    statement->query = parse_query(p);
}

static void parse_body(parser *p, ast_statement *statement) {
    parser_refuse(p, missing_statements);
    if (parser_accept(p, "CREATE")) {
        parse_object(p, statement, "CREATE");
        parse_create_table(p, statement);
    } else if (parser_accept(p, "DROP")) {
        parse_object(p, statement, "DROP");
        parse_drop_table(p, statement);
    } else if (parser_at(p, "SET")) {
        parse_set(p, statement);
    } else if (parser_at(p, "RESET")) {
        statement->kind = AST_RESET;
        parse_setting_key(p, statement);
    } else if (parser_accept(p, "INSERT") || parser_accept(p, "EXECUTE INSERT")) {
        parse_insert(p, statement);
    } else if (parser_accept(p, "EXECUTE") || parser_at_query(p)) {
        statement->kind = AST_QUERY;
        statement->query = parse_query(p);
    } else {
        parser_fail_expected(p, "a statement", "CREATE DROP SET RESET INSERT SELECT VALUES");
    }
}

weir_status parse_statement(lexer *l, arena *memory, ast_statement **out, weir_error *err) {
    parser p = {.lexer = *l, .memory = memory, .err = err};
    do parser_advance(&p);
    while (parser_at(&p, ";"));
    *out = NULL;
    if (p.current.kind != TOKEN_END) {
        *out = arena_alloc(memory, 1, sizeof **out);
        (*out)->pos = p.current.pos;
        parse_body(&p, *out);
        if (p.current.kind != TOKEN_END && !parser_at(&p, ";")) parser_fail_expected(&p, "';'", "FROM WHERE WITH");
    }
    *l = p.lexer;
    return p.failed ? WEIR_INVALID : WEIR_OK;
}
