#include "taskmanager/event_time.h"

void event_time_set_lane(event_time *t, uint32_t lane, bool ended, int64_t now_ms) {
    while (t->count <= lane) *WEIR_PUSH(t->lanes, t->count) = (event_lane){WEIR_NO_WATERMARK, now_ms};
    t->current = lane;
    t->lanes[lane].mark.idle = ended;
}

void event_time_advance(event_time *t, const weir_column *marks, int64_t now_ms) {
    event_time_set_lane(t, t->current, false, now_ms);
    event_lane *lane = &t->lanes[t->current];
    lane->active_ms = now_ms;
    for (uint32_t row = 0; row < marks->length; row++) {
        if (weir_column_is_null(marks, row)) continue;
        weir_timestamp time = weir_column_timestamp(marks, row);
        lane->mark.ms = WEIR_MAX(lane->mark.ms, time.seconds * 1000 + time.nanos / 1000000);
    }
}

weir_watermark event_time_watermark(const event_time *t, int64_t idle_before_ms) {
    weir_watermark all = WEIR_NO_WATERMARK;
    for (uint32_t i = 0; i < t->count; i++) {
        event_lane lane = t->lanes[i];
        lane.mark.idle |= lane.active_ms < idle_before_ms;
        all = weir_watermark_merge(all, lane.mark);
    }
    return all;
}
