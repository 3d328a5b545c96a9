/* Finds the place in the log for a job that is to start in the past. */
#ifndef CONNECTORS_MYSQL_CDC_STARTUP_H
#define CONNECTORS_MYSQL_CDC_STARTUP_H

#include "connectors/mysql_cdc/scope.h"
#include "connectors/mysql_cdc/work.h"

/* The state's mark and roster are those of the present. Moves the mark back to where the options say, and notes in the
 * roster from where on each definition holds. That reads all of the log in between. */
weir_status cdc_startup_go_back(mysql_client *client, const cdc_scope *scope, cdc_work *state, weir_error *err);
/* Sets the mark's file_created, which proves that the log can be read there. */
weir_status cdc_startup_try_file(const weir_context *context, const cdc_scope *scope, binlog_mark *mark,
                                 weir_error *err);

#endif
