/* Keeps the writers of two attempts from ever being connected, and allowed to write, at once.
 *
 * A session shows its attempt to the others first, and only then looks at them. So of any two, at least one sees the
 * other: the newer ends the older, or the older gives up. A writer never connects twice, and one that
 * connects when no newer session is there to see gets no rows from the engine. */
#ifndef CONNECTORS_JDBC_FENCE_H
#define CONNECTORS_JDBC_FENCE_H

#include "connectors/jdbc/driver.h"

#define JDBC_OWNER_LENGTH 12

/* Stands for one sink of one job wherever a server cuts names short, or alters all that is not ASCII. */
typedef struct {
    char text[JDBC_OWNER_LENGTH + 1];
} jdbc_owner;

jdbc_owner jdbc_owner_of(const weir_context *context);
/* Returns once no older attempt's session is left. Fails if a newer attempt has one. */
weir_status jdbc_fence(jdbc_session *session, weir_error *err);

#endif
