/* Keeps a roster up with the statements in the log, and stops at one that changes rows without logging them. */
#ifndef CONNECTORS_MYSQL_CDC_HISTORY_H
#define CONNECTORS_MYSQL_CDC_HISTORY_H

#include "connectors/mysql_cdc/roster.h"
#include "connectors/mysql_cdc/scope.h"
#include "connectors/mysql_cdc/statement.h"

typedef struct {
    cdc_roster *roster;
    const cdc_scope *scope;
    /* The roster is the server's of a later time. Nothing is applied or refused, and known_from marks the last
     * statement that restructured each table. */
    bool surveys;
    bool disturbed;        /* in a survey: something happened to a table that its logged rows do not show */
    bool saw_opaque_write; /* another table was written in statement format, which hides what triggers did */
    char subject[400];     /* the table that the last failure is about */
} cdc_history;

/* position is the statement's end. In doubt, a statement is taken to harm a table. */
weir_status cdc_history_apply(cdc_history *history, const binlog_statement *statement, binlog_position position,
                              weir_error *err);

#endif
