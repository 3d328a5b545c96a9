/* Turns what TaskManagers say about a job's tasks into its events and errands. */
#ifndef JOBMANAGER_TASK_REPORTS_H
#define JOBMANAGER_TASK_REPORTS_H

#include "jobmanager/job.h"

/* Drops a message of a past attempt. Returns false if the message is malformed. */
bool task_reports_handle(job *j, const member *from, const message *m);
/* The client of a query has shown one batch, so its TaskManager may send another. */
void task_reports_return_credit(job *j, const message *m);

#endif
