/* A catalog's connection to a database, made as the jdbc connector makes its own. */
#ifndef CONNECTORS_CATALOGS_LINK_H
#define CONNECTORS_CATALOGS_LINK_H

#include "connectors/jdbc/session.h"

/* {0} is closed. */
typedef struct {
    weir_table table;
    weir_context context;
    jdbc_session *session;
} catalog_link;

/* Takes 'username' and 'password' from the catalog's options. Close it whether or not this succeeds. */
weir_status catalog_link_open(catalog_link *link, const weir_context *catalog, const char *url, jdbc_use use,
                              weir_error *err);
void catalog_link_close(catalog_link *link);

#define CATALOG_LOGIN_OPTIONS                                                      \
    {.key = "username", .doc = "Database user."}, {                                \
        .key = "password", .secret = true, .doc = "Password of the database user." \
    }

#endif
