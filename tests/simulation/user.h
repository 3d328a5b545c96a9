/* A client that submits the job, meddles with it, and resumes it whenever it has ended early. */
#ifndef TESTS_SIMULATION_USER_H
#define TESTS_SIMULATION_USER_H

#include "common/graph.h"

void user_start(const graph *job);
/* Asks for a savepoint, a stop, a rescale or a cancellation. */
void user_meddle(void);
bool user_knows_job(void);
bool user_saw_it_finish(void);

#endif
