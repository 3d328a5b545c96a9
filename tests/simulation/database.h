/* The JobManagers' storage, which outlasts them. It is slow, fills up, and may lose the answer to a write that it made.
 */
#ifndef TESTS_SIMULATION_DATABASE_H
#define TESTS_SIMULATION_DATABASE_H

#include "jobmanager/store.h"

/* Its host in the network. */
#define DATABASE_HOST 0

/* For a JobManager that starts. One that is shared has a lease, as in PostgreSQL; otherwise it is like a state folder.
 */
storage *database_open(bool shared);
/* The job's record, as it is stored. Its id is empty until there is one. */
const job_record *database_record(void);

#endif
