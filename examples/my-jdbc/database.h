/* A connection to the MySQL table that the options name. */
#ifndef MY_JDBC_DATABASE_H
#define MY_JDBC_DATABASE_H

#include <mysql.h>

#include "weir/plugin.h"

typedef struct {
    const weir_context *context;
    MYSQL *handle;
    int watch;
    weir_buffer sql;
} database;

/* Touches no server. */
weir_status database_check_url(const weir_context *context, weir_error *err);
/* Close db whether or not this succeeds. */
weir_status database_open(database *db, const weir_context *context, weir_error *err);
void database_close(database *db);

/* These append to db->sql. */
void database_add_name(database *db, const char *name);
void database_add_table(database *db);
void database_add_text(database *db, weir_bytes text);
/* Runs db->sql and empties it. If number is not NULL, it gets the first value of the result. */
weir_status database_run(database *db, long long *number, weir_error *err);

#endif
