/* Jobs' status, for `status` and `list`. Both print to standard output. */
#ifndef CLI_STATUS_FORMAT_H
#define CLI_STATUS_FORMAT_H

#include "cli/arguments.h"
#include "common/job_status.h"

void status_print_one(const job_status *job, output_format format);
void status_print_all(const job_status *jobs, uint32_t count, output_format format);

#endif
