/* A reader's watermark, from those of its lanes: the splits that it reads at once. Pure: the caller has the clock. */
#ifndef TASKMANAGER_EVENT_TIME_H
#define TASKMANAGER_EVENT_TIME_H

#include "weir/sink.h"

typedef struct {
    weir_watermark mark;
    int64_t active_ms; /* when it began, or last had rows */
} event_lane;

/* {0} has no lanes. */
typedef struct {
    event_lane *lanes;
    uint32_t count, current;
} event_time;

void event_time_set_lane(event_time *t, uint32_t lane, bool ended, int64_t now_ms);
/* Takes the values of the WATERMARK expression for rows of the current lane. */
void event_time_advance(event_time *t, const weir_column *marks, int64_t now_ms);
/* A lane that has had no rows since idle_before_ms is idle. */
weir_watermark event_time_watermark(const event_time *t, int64_t idle_before_ms);

#endif
