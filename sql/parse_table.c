/* CREATE TABLE. */
#include "sql/grammar.h"

#include "sql/bounds.h"

static const char list_hint[] = "List the columns in parentheses after the table's name.";
static const char remove_hint[] = "Remove the clause.";

static const missing_feature missing_elements[] = {
    {"WATERMARK FOR", "WATERMARK", "Remove the clause: nothing here works by event time."},
    {"UNIQUE", "a UNIQUE constraint", "Remove it, or declare a PRIMARY KEY."},
    {"PERIOD FOR", "PERIOD FOR SYSTEM_TIME", remove_hint},
    {0},
};

static const missing_feature missing_in_column[] = {
    {"AS", "a computed column", "Compute the value in the SELECT instead."},
    {"DEFAULT", "a column's DEFAULT", "Remove it, and use COALESCE in the SELECT."},
    {"UNIQUE", "a UNIQUE constraint", "Remove it, or declare a PRIMARY KEY."},
    {0},
};

static const missing_feature missing_table_clauses[] = {
    {"PARTITIONED", "PARTITIONED BY", remove_hint},
    {"DISTRIBUTED", "DISTRIBUTED BY", remove_hint},
    {"LIKE", "CREATE TABLE ... LIKE", list_hint},
    {"AS", "CREATE TABLE ... AS", "Declare the table with its columns, and fill it with INSERT INTO."},
    {0},
};

static void skip_comment(parser *p) {
    if (parser_accept(p, "COMMENT")) parse_string(p, "the comment in single quotes");
}

static bool at_key(const parser *p) {
    return parser_at(p, "CONSTRAINT") || parser_at(p, "PRIMARY");
}

/* column is NULL for a key that lists its columns. */
static void parse_key(parser *p, ast_statement *statement, const ast_name *column) {
    if (parser_accept(p, "CONSTRAINT")) parse_name(p, "a name for the constraint");
    parser_refuse(p, missing_elements);
    weir_sql_pos start = p->current.pos;
    parser_expect(p, "PRIMARY KEY");
    weir_sql_pos pos = parser_span(p, start);
    if (statement->primary_key.count)
        parser_fail(p, pos, "For a key of several columns, write PRIMARY KEY (a, b) NOT ENFORCED.",
                    "the table already has a primary key");
    if (column)
        statement->primary_key = (ast_names){arena_copy(p->memory, column, sizeof *column), 1};
    else
        statement->primary_key = parse_name_list(p);
    if (!parser_accept(p, "NOT ENFORCED"))
        parser_fail(p, pos, "Add NOT ENFORCED: the key is taken on trust.", "a primary key must be NOT ENFORCED");
}

static void parse_column(parser *p, ast_statement *statement) {
    ast_column column = {.name = parse_name(p, "a column name")};
    parser_refuse(p, missing_in_column);
    column.type = parse_type(p);
    if (parser_accept(p, "METADATA")) {
        column.metadata =
            parser_accept(p, "FROM") ? parse_string(p, "the metadata key in single quotes").text : column.name.text;
        parser_accept(p, "VIRTUAL");
    }
    parser_refuse(p, missing_in_column);
    if (at_key(p)) parse_key(p, statement, &column.name);
    skip_comment(p);
    *ARENA_PUSH(p->memory, statement->columns, statement->column_count) = column;
    parser_limit(p, statement->column_count, SQL_MAX_COLUMNS, "columns");
}

static void expect_list_end(parser *p) {
    if (!parser_accept(p, ")")) parser_fail_expected(p, "',' or ')'", NULL);
}

static void parse_elements(parser *p, ast_statement *statement) {
    do {
        parser_refuse(p, missing_elements);
        if (at_key(p))
            parse_key(p, statement, NULL);
        else
            parse_column(p, statement);
    } while (parser_accept(p, ","));
    expect_list_end(p);
}

static void parse_options(parser *p, ast_statement *statement) {
    parser_expect(p, "(");
    if (parser_accept(p, ")")) return;
    do {
        token key = parse_string(p, "an option's name in single quotes");
        parser_expect(p, "=");
        token value = parse_string(p, "the option's value in single quotes");
        if (strlen(key.text) < key.size || strlen(value.text) < value.size)
            parser_fail(p, key.pos, "Remove the character.", "an option cannot hold U+0000");
        *ARENA_PUSH(p->memory, statement->properties, statement->property_count) =
            (weir_property){(char *)key.text, (char *)value.text, key.pos, value.pos};
        parser_limit(p, statement->property_count, SQL_MAX_OPTIONS, "options");
    } while (parser_accept(p, ","));
    expect_list_end(p);
}

void parse_create_table(parser *p, ast_statement *statement) {
    statement->kind = AST_CREATE_TABLE;
    statement->lenient = parser_accept(p, "IF NOT EXISTS");
    statement->table = parse_path(p, "a table name");
    if (parser_accept(p, "(")) parse_elements(p, statement);
    skip_comment(p);
    parser_refuse(p, missing_table_clauses);
    if (parser_accept(p, "WITH")) parse_options(p, statement);
    parser_refuse(p, missing_table_clauses);
    if (!statement->column_count) parser_fail(p, statement->table.pos, list_hint, "the table has no columns");
}
