#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)256 << 10)
#define START_MS 1000000

struct sim_thread {
    sim_event resumption;
    ucontext_t context;
    void *(*run)(void *);
    void *argument;
};

sim_world world;
static uint64_t chance, next_order;
static sim_event **agenda;
static size_t agenda_count;
static sim_thread **spare_threads;
static size_t spare_count;
static ucontext_t loop_context;

void world_begin(uint64_t seed) {
    world = (sim_world){.now_ms = START_MS, .seed = seed};
    chance = seed;
}

/* SplitMix64 */
uint32_t sim_below(uint32_t limit) {
    uint64_t bits = chance += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (uint32_t)((bits ^ bits >> 31) % limit);
}

bool sim_misfortune(uint32_t one_in) {
    return world.troubled && !sim_below(one_in);
}

int64_t sim_delay_ms(void) {
    return sim_below(sim_misfortune(400) ? 700 : sim_misfortune(20) ? 40 : 3);
}

void sim_schedule(sim_event *e, int64_t in_ms) {
    if (!e->order) *WEIR_PUSH(agenda, agenda_count) = e;
    e->at_ms = world.now_ms + in_ms;
    e->order = ++next_order;
}

void sim_unschedule(sim_event *e) {
    for (size_t i = 0; e->order && i < agenda_count; i++) {
        if (agenda[i] != e) continue;
        agenda[i] = agenda[--agenda_count];
        e->order = 0;
    }
}

void world_step(void) {
    sim_require(agenda_count > 0, "nothing is left to happen");
    sim_event *next = agenda[0];
    for (size_t i = 1; i < agenda_count; i++)
        if (agenda[i]->at_ms < next->at_ms || (agenda[i]->at_ms == next->at_ms && agenda[i]->order < next->order))
            next = agenda[i];
    sim_unschedule(next);
    world.now_ms = next->at_ms;
    sim_process *p = world.process = next->process;
    if (p && p->dead) return;
    if (p && p->paused_until_ms > world.now_ms) {
        sim_schedule(next, p->paused_until_ms - world.now_ms + sim_below(3));
        return;
    }
    world.steps++;
    world.trace = (world.trace * 31 + (uint64_t)world.now_ms) ^ next_order;
    next->run(next->owner);
    if (p && !p->dead && p->after_event) p->after_event(p);
}

static void resume(void *thread) {
    world.thread = thread;
    swapcontext(&loop_context, &world.thread->context);
    world.thread = NULL;
}

/* A stack whose thread has ended serves the next. */
static void run_threads(void) {
    for (sim_thread *t = world.thread;;) {
        t->run(t->argument);
        *WEIR_PUSH(spare_threads, spare_count) = t;
        sim_sleep(NEVER);
    }
}

sim_thread *sim_thread_start(void *(*run)(void *), void *argument) {
    sim_thread *t = spare_count ? spare_threads[--spare_count] : weir_alloc(1, sizeof *t);
    if (!t->run) {
        getcontext(&t->context);
        t->context.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
        makecontext(&t->context, run_threads, 0);
    }
    t->resumption = (sim_event){.run = resume, .owner = t, .process = world.process};
    t->run = run;
    t->argument = argument;
    sim_wake(t);
    return t;
}

void sim_sleep(int64_t ms) {
    sim_require(world.thread, "a call blocks an event loop");
    if (ms != NEVER) sim_schedule(&world.thread->resumption, ms);
    swapcontext(&world.thread->context, &loop_context);
}

void sim_wake(sim_thread *t) {
    sim_schedule(&t->resumption, sim_below(2));
}

void sim_require(bool holds, const char *format, ...) {
    if (holds) return;
    weir_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    weir_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "seed %" PRIu64 ", step %" PRIu64 ": %s\n", world.seed, world.steps, weir_buffer_text(&text));
    _exit(1);
}
