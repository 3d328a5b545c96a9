/* The TaskManager processes of `weir run`. One that dies is replaced, and none outlives its parent. */
#ifndef CLI_CHILDREN_H
#define CLI_CHILDREN_H

#include "cli/process.h"

typedef struct children children;

/* They take the plugins and the key of args. Free *out whether or not this succeeds. */
weir_status children_start(process *p, const address *jobmanager, uint32_t count, uint32_t slots_each,
                           const weir_options *settings, const arguments *args, children **out, weir_error *err);
/* How many have died so far. */
uint32_t children_deaths(const children *all);
/* Ends them, and waits. NULL is allowed. */
void children_free(children *all);
/* In a child: ties its life to its parent's, whose word alone counts as a signal. False if the parent is gone. */
bool children_adopt_self(process *p, const char *parent_pid);

#endif
