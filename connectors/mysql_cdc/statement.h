/* Statements that the log holds as SQL text. */
#ifndef CONNECTORS_MYSQL_CDC_STATEMENT_H
#define CONNECTORS_MYSQL_CDC_STATEMENT_H

#include "connectors/mysql_cdc/event.h"
#include "connectors/mysql_cdc/tokens.h"

typedef struct {
    weir_bytes text;
    weir_bytes database; /* the session's default */
    sql_text_mode mode;
} binlog_statement;

typedef enum {
    STATEMENT_BEGIN,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_SAVEPOINT,
    STATEMENT_ROLLBACK_TO,
    STATEMENT_XA_COMMIT,
    STATEMENT_XA_ROLLBACK,
    STATEMENT_OTHER,
} binlog_statement_kind;

/* From a query, compressed query or load event. The text may be a view of scratch. */
weir_status binlog_statement_parse(const binlog_event *event, binlog_writer writer, weir_buffer *scratch,
                                   binlog_statement *statement, weir_error *err);
/* For the kinds that name a savepoint or an XA transaction, sets a hash of that name. */
binlog_statement_kind binlog_statement_classify(const binlog_statement *statement, uint64_t *name);
/* Its start, for a message. That ends before the first string, which could be a secret. */
weir_bytes binlog_statement_excerpt(const binlog_statement *statement);

#endif
