#include "common/entries.h"

#include <stdlib.h>

void entries_add(entry_list *list, weir_bytes run) {
    for (entry next = {0}; weir_item_next(&run, &next.key);) {
        if (list->pairs) weir_item_next(&run, &next.value);
        next.place = list->count;
        *WEIR_PUSH(list->items, list->count) = next;
    }
}

static int by_place(const void *a, const void *b) {
    size_t left = ((const entry *)a)->place, right = ((const entry *)b)->place;
    return (left > right) - (left < right);
}

static int by_key(const void *a, const void *b) {
    weir_bytes left = ((const entry *)a)->key, right = ((const entry *)b)->key;
    int order = left.data && right.data ? weir_bytes_compare(left, right) : !right.data - !left.data;
    return order ? order : by_place(a, b);
}

void entries_group(entry_list *list) {
    if (list->count) qsort(list->items, list->count, sizeof *list->items, by_key);
}

void entries_restore_order(entry_list *list) {
    if (list->count) qsort(list->items, list->count, sizeof *list->items, by_place);
}

void entries_finish(entry_list *list, weir_buffer *out) {
    for (size_t i = 0; i < list->count; i++) {
        weir_item_append(out, list->items[i].key);
        if (list->pairs) weir_item_append(out, list->items[i].value);
    }
    free(list->items);
    *list = (entry_list){0};
}

void entries_make_distinct(weir_buffer *run, size_t start, bool pairs) {
    if (run->size == start) return;
    entry_list list = {.pairs = pairs};
    entries_add(&list, (weir_bytes){run->data + start, run->size - start});
    entries_group(&list);
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (kept && entries_same_key(list.items[kept - 1].key, list.items[i].key))
            list.items[kept - 1].value = list.items[i].value;
        else
            list.items[kept++] = list.items[i];
    }
    if (kept == list.count) {
        free(list.items);
        return;
    }
    list.count = kept;
    entries_restore_order(&list);
    weir_buffer distinct = {0};
    entries_finish(&list, &distinct);
    run->size = start;
    weir_buffer_append(run, distinct.data, distinct.size);
    weir_buffer_free(&distinct);
}
