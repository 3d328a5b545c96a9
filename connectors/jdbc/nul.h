/* The option 'sink.nul-replacement'. */
#ifndef CONNECTORS_JDBC_NUL_H
#define CONNECTORS_JDBC_NUL_H

#include "connectors/jdbc/driver.h"

/* rows, or a copy in scratch in which each NUL that the server would refuse is replaced. Keys stay as they are, since
 * two of them could become one. */
const weir_batch *jdbc_replace_nuls(const jdbc_session *session, const weir_batch *rows, weir_batch *scratch);

#endif
