/* INSERT OVERWRITE. Writers fill a staging table beside the target, and one transaction then replaces the target's rows
 * with its rows. The target itself stays, and so does all that hangs on it.
 *
 * Each takes a session that has described the target. */
#ifndef CONNECTORS_JDBC_OVERWRITE_H
#define CONNECTORS_JDBC_OVERWRITE_H

#include "connectors/jdbc/driver.h"

/* With the columns bound. Writes nothing. */
weir_status jdbc_overwrite_check(jdbc_session *session, weir_error *err);
/* Before an attempt: leaves a staging table to which the rows after the job's checkpoint can go. */
weir_status jdbc_overwrite_prepare(jdbc_session *session, weir_error *err);
/* Turns the session to the staging table, ready for jdbc_bind_columns. */
weir_status jdbc_overwrite_enter(jdbc_session *session, weir_error *err);
weir_status jdbc_overwrite_publish(jdbc_session *session, weir_error *err);
weir_status jdbc_overwrite_abort(jdbc_session *session, weir_error *err);

#endif
