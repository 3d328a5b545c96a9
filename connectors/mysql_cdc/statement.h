/* Statements that the log holds as SQL text, and what they mean for one table. */
#ifndef CONNECTORS_MYSQL_CDC_STATEMENT_H
#define CONNECTORS_MYSQL_CDC_STATEMENT_H

#include "connectors/mysql/table.h"
#include "connectors/mysql_cdc/event.h"
#include "connectors/mysql_cdc/tokens.h"

typedef struct {
    weir_bytes text;
    weir_bytes database; /* the session's default */
    sql_text_mode mode;
} binlog_statement;

typedef enum {
    STATEMENT_HARMLESS,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_SAVEPOINT,
    STATEMENT_ROLLBACK_TO,
    STATEMENT_WRITES_ELSEWHERE, /* it could reach the table only through a view, a trigger or a function */
    STATEMENT_WRITES,
    STATEMENT_REMOVES, /* empties, drops, replaces or renames it */
    STATEMENT_ALTERS,  /* in a way that may change what its rows hold, or how they are logged */
} binlog_statement_effect;

/* From a query, compressed query or load event. The text may be a view of scratch. */
weir_status binlog_statement_parse(const binlog_event *event, weir_buffer *scratch, binlog_statement *statement,
                                   weir_error *err);
/* Sets *savepoint for the two effects that name one. In doubt, a statement is taken to harm the table. */
binlog_statement_effect binlog_statement_judge(const binlog_statement *statement, const mysql_table *table,
                                               sql_name *savepoint);
/* Its start, for a message. That ends before the first string, which could be a secret. */
weir_bytes binlog_statement_excerpt(const binlog_statement *statement);

#endif
