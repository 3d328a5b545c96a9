/* Simulated time, chance, processes and threads. All runs on one real thread, so a seed decides everything.
 * Each seed has a real process to itself, and so nothing here is ever freed. */
#ifndef TESTS_SIMULATION_WORLD_H
#define TESTS_SIMULATION_WORLD_H

#include "weir/memory.h"

#define NEVER INT64_MAX

typedef struct sim_process sim_process;
struct sim_process {
    const char *name;
    uint32_t host;
    bool dead;
    int64_t paused_until_ms;
    void (*after_event)(sim_process *p); /* what its main loop does between turns, or NULL */
};

/* Fill run, owner and process. One with no process is the world's own. */
typedef struct {
    void (*run)(void *owner);
    void *owner;
    sim_process *process;
    int64_t at_ms;
    uint64_t order; /* 0 unless it is scheduled */
} sim_event;

typedef struct sim_thread sim_thread;

typedef struct {
    int64_t now_ms;
    uint64_t seed, steps;
    uint64_t trace; /* a hash of all that has happened */
    bool troubled;  /* faults are being injected */
    sim_process *process;
    sim_thread *thread; /* NULL on a process's event loop */
} sim_world;

extern sim_world world;

void world_begin(uint64_t seed);
/* Runs the next event. */
void world_step(void);
uint32_t sim_below(uint32_t limit);
/* True once in so many times, while faults are being injected. */
bool sim_misfortune(uint32_t one_in);
/* How long a small thing takes: next to no time, or now and then a good deal. */
int64_t sim_delay_ms(void);
/* Replaces an earlier schedule. */
void sim_schedule(sim_event *e, int64_t in_ms);
void sim_unschedule(sim_event *e);

sim_thread *sim_thread_start(void *(*run)(void *), void *argument);
/* Lets all else run for this long, which may be NEVER, or until sim_wake. */
void sim_sleep(int64_t ms);
void sim_wake(sim_thread *t);

/* Ends the seed's process unless an invariant holds. */
void sim_require(bool holds, const char *format, ...) WEIR_PRINTF(2, 3);

#endif
