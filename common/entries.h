/* The elements of an ARRAY, or the pairs of a MAP, as a list that can be sorted. */
#ifndef COMMON_ENTRIES_H
#define COMMON_ENTRIES_H

#include "weir/value.h"

typedef struct {
    weir_bytes key, value; /* an element is a key */
    size_t place;
} entry;

/* {0} is empty. It views the runs that it was given. */
typedef struct {
    entry *items;
    size_t count;
    bool pairs;
} entry_list;

void entries_add(entry_list *list, weir_bytes run);
/* Brings equal keys together, in the order of their places. */
void entries_group(entry_list *list);
void entries_restore_order(entry_list *list);
/* Appends them as a run, and frees the list. */
void entries_finish(entry_list *list, weir_buffer *out);

/* Leaves each key of the run from `start` on once: in its first place, with its last value. */
void entries_make_distinct(weir_buffer *run, size_t start, bool pairs);

/* NULL equals NULL. */
static inline bool entries_same_key(weir_bytes a, weir_bytes b) {
    return a.data && b.data ? weir_bytes_equal(a, b) : a.data == b.data;
}

#endif
