#include "connectors/mysql_cdc/statement.h"

#include <ctype.h>
#include <xxhash.h>

#include "connectors/mysql/wire.h"

enum { VARIABLE_FLAGS, VARIABLE_SQL_MODE, VARIABLE_AUTO_INCREMENT = 3, VARIABLE_CHARSETS, VARIABLE_CATALOG = 6 };
enum { MODE_ANSI_QUOTES = 1 << 2, MODE_NO_BACKSLASH_ESCAPES = 1 << 20, MODE_STRICT = 3 << 21 };
enum { LOAD_HEADER_BYTES = 13, MAX_EXCERPT_BYTES = 200 };

static bool is_utf8_collation(uint64_t id) {
    return id == 33 || id == 45 || id == 46 || id == 76 || id == 83 || (id >= 192 && id <= 247) ||
           (id >= 255 && id <= 323) || (id >= 2048 && id < 2560);
}

/* The ids are those of big5, gbk and gb18030, and of sjis and cp932. */
static sql_text_mode with_collation(sql_text_mode mode, uint64_t id) {
    mode.foreign_charset = !is_utf8_collation(id);
    if (id < 2048) id %= 1024; /* MariaDB's collations without padding */
    if (id == 1 || id == 84 || id == 28 || id == 87 || (id >= 248 && id <= 250)) mode.pairs = SQL_PAIRS_CHINESE;
    if (id == 13 || id == 88 || id == 95 || id == 96) mode.pairs = SQL_PAIRS_JAPANESE;
    return mode;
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
            mode.strict = sql_mode & MODE_STRICT;
            break;
        case VARIABLE_CHARSETS: return with_collation(mode, wire_uint(&in, 2));
        default: return mode;
        }
    }
    return mode;
}

weir_status binlog_statement_parse(const binlog_event *event, binlog_writer writer, weir_buffer *scratch,
                                   binlog_statement *statement, weir_error *err) {
    wire in = {.rest = event->body};
    wire_bytes(&in, 8); /* the thread, and the time that it took */
    uint64_t database_size = wire_uint(&in, 1);
    wire_bytes(&in, 2); /* the error code */
    uint64_t variables_size = wire_uint(&in, 2);
    if (event->type == BINLOG_EXECUTE_LOAD) wire_bytes(&in, LOAD_HEADER_BYTES);
    statement->mode = read_variables((wire){.rest = wire_bytes(&in, variables_size)});
    statement->mode.of_mariadb = writer.is_mariadb;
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

static uint64_t hash_savepoint(sql_tokens *tokens) {
    arena scratch = {0};
    uint64_t hash = 0;
    for (const char *at = sql_tokens_take_name(tokens, &scratch); at && *at; at++)
        hash = XXH3_64bits_withSeed(&(int){tolower((unsigned char)*at)}, sizeof(int), hash);
    arena_release(&scratch);
    return hash;
}

static binlog_statement_kind classify_xa(const sql_tokens *tokens, uint64_t *id) {
    weir_bytes rest = tokens->rest;
    scan_byte(&rest, ' ');
    *id = XXH3_64bits(rest.data, rest.size);
    if (sql_tokens_at(tokens, "START")) return STATEMENT_BEGIN;
    if (sql_tokens_at(tokens, "COMMIT")) return STATEMENT_XA_COMMIT;
    return sql_tokens_at(tokens, "ROLLBACK") ? STATEMENT_XA_ROLLBACK : STATEMENT_OTHER;
}

/* The server writes these statements itself, in one spelling. */
binlog_statement_kind binlog_statement_classify(const binlog_statement *statement, uint64_t *name) {
    sql_tokens tokens = sql_tokens_start(statement->text, statement->mode);
    if (sql_tokens_take(&tokens, "XA")) return classify_xa(&tokens, name);
    if (sql_tokens_at(&tokens, "BEGIN")) return STATEMENT_BEGIN;
    if (sql_tokens_at(&tokens, "COMMIT")) return STATEMENT_COMMIT;
    bool rolls_back = sql_tokens_take(&tokens, "ROLLBACK");
    if (!sql_tokens_take(&tokens, rolls_back ? "TO" : "SAVEPOINT"))
        return rolls_back ? STATEMENT_ROLLBACK : STATEMENT_OTHER;
    *name = hash_savepoint(&tokens);
    return rolls_back ? STATEMENT_ROLLBACK_TO : STATEMENT_SAVEPOINT;
}
