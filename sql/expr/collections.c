/* Functions of arrays, maps and rows. Indexes count from 1. */
#include <stdlib.h>

#include "common/entries.h"
#include "sql/expr/kernels.h"

static weir_type element_of(weir_type array) {
    return weir_item_type(array, 0);
}

static bool array_resolve(const function *f, signature *s) {
    (void)f;
    weir_type element;
    if (!signature_unify(s, 0, 1, &element)) return false;
    s->result = type_array_of(s->memory, element);
    return true;
}

static bool map_resolve(const function *f, signature *s) {
    (void)f;
    weir_type key, value;
    if (s->count % 2) return signature_refuse(s, "each key needs a value");
    if (!signature_unify(s, 0, 2, &key) || !signature_unify(s, 1, 2, &value)) return false;
    s->result = type_map_of(s->memory, key, value);
    return true;
}

static bool row_resolve(const function *f, signature *s) {
    (void)f;
    weir_field *fields = arena_alloc(s->memory, s->count, sizeof *fields);
    for (uint32_t i = 0; i < s->count; i++)
        fields[i] = (weir_field){.name = arena_format(s->memory, "EXPR$%u", i), .type = s->args[i]};
    s->result = (weir_type){.id = WEIR_ROW, .children = fields, .child_count = s->count};
    return true;
}

static weir_status give_run(call *c, uint32_t i) {
    if (c->type.id == WEIR_MAP) entries_make_distinct(c->scratch, 0, true);
    return give_scratch(c, i);
}

KERNEL(construct) {
    weir_buffer *out = call_scratch(c);
    for (uint32_t a = 0; a < c->arg_count && call_has_room(c, out->size); a++) weir_item_append(out, ARG(a));
    return give_run(c, i);
}

/* The variant says whether it is a row's field, whose index is a constant. */
static bool index_resolve(const function *f, signature *s) {
    weir_bytes index;
    bool constant = signature_constant(s, 1, &index);
    if (constant && weir_value_int(index) < 1) return signature_refuse(s, "indexes start at 1");
    if (f->variant && !(constant && s->args[0].id == WEIR_ROW && weir_value_int(index) <= s->args[0].child_count))
        return false;
    s->result = weir_item_type(s->args[0], f->variant ? (size_t)weir_value_int(index) - 1 : 0);
    return true;
}

KERNEL(item_at) {
    return give(c, i, ARG_INT(1) < 1 ? WEIR_NO_VALUE : weir_item_at(ARG(0), (size_t)ARG_INT(1) - 1));
}

/* Gives the first child of the first argument, and the second argument, one form. */
static bool unify_sought(signature *s) {
    weir_type *collection = &s->args[0], held = element_of(*collection), common;
    if (types_share_form(held, s->args[1])) return true;
    if (!types_common(s->memory, held, s->args[1], &common)) return false;
    *collection = collection->id == WEIR_MAP ? type_map_of(s->memory, common, weir_item_type(*collection, 1))
                                             : type_array_of(s->memory, common);
    s->args[1] = common;
    return true;
}

static bool sought_resolve(const function *f, signature *s) {
    if (!unify_sought(s)) return false;
    if (f->gives.id == WEIR_NULL) s->result = s->args[0].id == WEIR_MAP ? weir_item_type(s->args[0], 1) : s->args[0];
    return true;
}

KERNEL(value_at) {
    for (weir_bytes pairs = ARG(0), key, value; weir_item_next(&pairs, &key) && weir_item_next(&pairs, &value);)
        if (values_order(c->args[1].type, key, ARG(1)) == 0) return give(c, i, value);
    return give_null(c);
}

KERNEL(cardinality) {
    return give_int(c, (int64_t)(weir_item_count(ARG(0)) / c->args[0].type.child_count));
}

static bool element_resolve(const function *f, signature *s) {
    s->result = element_of(s->args[0]);
    return !f->variant || !weir_type_is_nested(s->result);
}

KERNEL(sole_element) {
    if (weir_item_count(ARG(0)) <= 1) return give(c, i, weir_item_at(ARG(0), 0));
    return call_reject(c, i, "Write array[1] for the first.", "the argument of ELEMENT has several elements");
}

/* The variant is the sign of the order that wins. */
KERNEL(extreme_element) {
    weir_bytes best = WEIR_NO_VALUE;
    for (weir_bytes items = ARG(0), item; weir_item_next(&items, &item);)
        if (item.data && (!best.data || values_order(c->type, item, best) * c->variant > 0)) best = item;
    return give(c, i, best);
}

KERNEL(find) {
    if (!ARG(0).data) return give_null(c);
    int64_t index = 1;
    for (weir_bytes items = ARG(0), item; weir_item_next(&items, &item); index++)
        if (values_order(c->args[1].type, item, ARG(1)) == 0)
            return give_int(c, c->type.id == WEIR_BOOLEAN ? 1 : index);
    return give_int(c, 0);
}

KERNEL(without) {
    if (!ARG(0).data) return give_null(c);
    weir_buffer *out = call_scratch(c);
    for (weir_bytes items = ARG(0), item; weir_item_next(&items, &item);)
        if (values_order(c->args[1].type, item, ARG(1)) != 0) weir_item_append(out, item);
    return give_scratch(c, i);
}

static bool extend_resolve(const function *f, signature *s) {
    (void)f;
    if (!types_common(s->memory, element_of(s->args[0]), s->args[1], &s->args[1])) return false;
    s->result = s->args[0] = type_array_of(s->memory, s->args[1]);
    return true;
}

/* The variant says whether the element goes in front. */
KERNEL(extend) {
    if (!ARG(0).data) return give_null(c);
    weir_buffer *out = call_scratch(c);
    if (c->variant) weir_item_append(out, ARG(1));
    weir_buffer_append(out, ARG(0).data, ARG(0).size);
    if (!c->variant) weir_item_append(out, ARG(1));
    return give_scratch(c, i);
}

static bool merge_resolve(const function *f, signature *s) {
    (void)f;
    return signature_unify(s, 0, 1, &s->result);
}

/* The variant says whether each element stays only once. */
KERNEL(merge) {
    weir_buffer *out = call_scratch(c);
    for (uint32_t a = 0; a < c->arg_count && call_has_room(c, out->size); a++)
        weir_buffer_append(out, ARG(a).data, ARG(a).size);
    if (c->variant) entries_make_distinct(out, 0, false);
    return give_run(c, i);
}

/* Each element of the second array takes one like it out of the first. */
KERNEL(except) {
    entry_list list = {0};
    entries_add(&list, ARG(1));
    size_t takers = list.count, kept = 0, owed = 0;
    entries_add(&list, ARG(0));
    entries_group(&list);
    weir_bytes previous = WEIR_NO_VALUE;
    for (size_t n = 0; n < list.count; n++) {
        if (!entries_same_key(previous, list.items[n].key)) owed = 0;
        previous = list.items[n].key;
        if (list.items[n].place < takers)
            owed++;
        else if (owed)
            owed--;
        else
            list.items[kept++] = list.items[n];
    }
    list.count = kept;
    entries_restore_order(&list);
    entries_finish(&list, call_scratch(c));
    return give_scratch(c, i);
}

/* In a group of equal elements those of the second array come first, so the one after them is the one to keep. */
KERNEL(intersect) {
    entry_list list = {0};
    entries_add(&list, ARG(1));
    size_t others = list.count, kept = 0;
    entries_add(&list, ARG(0));
    entries_group(&list);
    for (size_t n = 1; n < list.count; n++) {
        entry before = list.items[n - 1], next = list.items[n];
        if (before.place < others && next.place >= others && entries_same_key(before.key, next.key))
            list.items[kept++] = next;
    }
    list.count = kept;
    entries_restore_order(&list);
    entries_finish(&list, call_scratch(c));
    return give_scratch(c, i);
}

KERNEL(reverse) {
    weir_bytes items = ARG(0), item;
    uint8_t *room = weir_buffer_reserve(call_scratch(c), items.size);
    c->scratch->size = items.size;
    for (const uint8_t *start = items.data; weir_item_next(&items, &item); start = items.data)
        memcpy(room + items.size, start, (size_t)(items.data - start));
    return give_scratch(c, i);
}

typedef struct {
    weir_type type;
    bool ascending, nulls_first;
} sort_order;

static int by_sort_order(const void *a, const void *b, void *context) {
    const sort_order *order = context;
    weir_bytes left = ((const entry *)a)->key, right = ((const entry *)b)->key;
    bool forward = left.data && right.data ? order->ascending : order->nulls_first;
    return values_order(order->type, forward ? left : right, forward ? right : left);
}

static bool sort_resolve(const function *f, signature *s) {
    return as_first_resolve(f, s) && element_of(s->result).id != WEIR_MAP;
}

KERNEL(sort) {
    sort_order order = {element_of(c->type), ARG_INT_OR(1, true), ARG_INT_OR(2, ARG_INT_OR(1, true))};
    entry_list list = {0};
    entries_add(&list, ARG(0));
    if (list.count) qsort_r(list.items, list.count, sizeof *list.items, by_sort_order, &order);
    entries_finish(&list, call_scratch(c));
    return give_scratch(c, i);
}

KERNEL(slice) {
    int64_t count = (int64_t)weir_item_count(ARG(0)), first = ARG_INT(1), last = ARG_INT_OR(2, count), index = 1;
    first = first < 0 ? first + count + 1 : first;
    last = last < 0 ? last + count + 1 : last;
    if (!last) last = 1;
    weir_buffer *out = call_scratch(c);
    for (weir_bytes items = ARG(0), item; index <= last && weir_item_next(&items, &item); index++)
        if (index >= first) weir_item_append(out, item);
    return give_scratch(c, i);
}

static bool join_resolve(const function *f, signature *s) {
    (void)f;
    return weir_type_is_text(element_of(s->args[0]));
}

KERNEL(join) {
    weir_buffer *out = call_scratch(c);
    size_t parts = 0;
    for (weir_bytes items = ARG(0), item; call_has_room(c, out->size) && weir_item_next(&items, &item);) {
        if (!item.data && c->arg_count == 3) item = ARG(2);
        if (item.data && parts++) weir_buffer_append(out, ARG(1).data, ARG(1).size);
        if (item.data) weir_buffer_append(out, item.data, item.size);
    }
    return give_scratch(c, i);
}

enum { MAP_KEYS, MAP_VALUES, MAP_ENTRIES };

static bool map_part_resolve(const function *f, signature *s) {
    weir_type pair = {.id = WEIR_ROW, .children = s->args[0].children, .child_count = 2};
    s->result = type_array_of(s->memory, f->variant == MAP_ENTRIES ? pair : weir_item_type(pair, (size_t)f->variant));
    return true;
}

KERNEL(map_part) {
    weir_buffer *out = call_scratch(c);
    weir_bytes pairs = ARG(0), parts[MAP_ENTRIES + 1];
    for (const uint8_t *start = pairs.data;
         weir_item_next(&pairs, &parts[MAP_KEYS]) && weir_item_next(&pairs, &parts[MAP_VALUES]); start = pairs.data) {
        parts[MAP_ENTRIES] = (weir_bytes){start, (size_t)(pairs.data - start)};
        weir_item_append(out, parts[c->variant]);
    }
    return give_scratch(c, i);
}

static bool zip_resolve(const function *f, signature *s) {
    (void)f;
    s->result = type_map_of(s->memory, element_of(s->args[0]), element_of(s->args[1]));
    return true;
}

KERNEL(zip) {
    if (weir_item_count(ARG(0)) != weir_item_count(ARG(1)))
        return call_reject(c, i, "Give one value for each key.", "the arrays of MAP_FROM_ARRAYS differ in length");
    weir_buffer *out = call_scratch(c);
    for (weir_bytes keys = ARG(0), values = ARG(1), key, value;
         weir_item_next(&keys, &key) && weir_item_next(&values, &value);) {
        weir_item_append(out, key);
        weir_item_append(out, value);
    }
    return give_run(c, i);
}

#define CONSTRUCTOR(rule) \
    .min_args = 1, .max_args = FUNCTION_ANY_COUNT, .style = FUNCTION_SEES_NULLS, .resolve = (rule), .kernel = construct
#define TAKING_NULL(rule, function) .takes = "A?", .style = FUNCTION_SEES_NULLS, .resolve = (rule), .kernel = (function)

const function collection_functions[] = {
    {"ARRAY", .usage = "ARRAY[a, b, ...]", .doc = "An array of these.", CONSTRUCTOR(array_resolve)},
    {"MAP", .usage = "MAP[key, value, ...]", .doc = "A map. Of equal keys, the last value counts.",
     CONSTRUCTOR(map_resolve)},
    {"ROW", .usage = "ROW(a, b, ...)", .doc = "A row; also (a, b). row.name is one of its fields.",
     CONSTRUCTOR(row_resolve)},
    {"$FIELD", .usage = "row.name", .takes = "?I", .variant = true, .resolve = index_resolve, .kernel = item_at},
    {"[]", .usage = "array[index]", .doc = "The element, or NULL.", .takes = "AI", .resolve = index_resolve,
     .kernel = item_at},
    {"[]", .usage = "map[key]", .doc = "The value, or NULL.", .takes = "M?", .resolve = sought_resolve,
     .kernel = value_at},
    {"CARDINALITY", .usage = "CARDINALITY(array or map)", .doc = "The number of elements or keys.", .takes = "A",
     GIVES(WEIR_INT), .kernel = cardinality},
    {"CARDINALITY", .usage = "CARDINALITY(map)", .takes = "M", GIVES(WEIR_INT), .kernel = cardinality},
    {"ELEMENT", .usage = "ELEMENT(array)", .doc = "Its only element, or NULL. Several fail the job.", .takes = "A",
     .resolve = element_resolve, .kernel = sole_element},
    {"ARRAY_CONTAINS", .usage = "ARRAY_CONTAINS(array, value)", .doc = "Whether it has the value, which may be NULL.",
     GIVES(WEIR_BOOLEAN), TAKING_NULL(sought_resolve, find)},
    {"ARRAY_POSITION", .usage = "ARRAY_POSITION(array, value)", .doc = "Its first index, or 0.", .takes = "A?",
     GIVES(WEIR_INT), .resolve = sought_resolve, .kernel = find},
    {"ARRAY_REMOVE", .usage = "ARRAY_REMOVE(array, value)", .doc = "Without any that equal it.",
     TAKING_NULL(sought_resolve, without)},
    {"ARRAY_APPEND", .usage = "ARRAY_APPEND(array, value)", .doc = "With the value at its end.",
     TAKING_NULL(extend_resolve, extend)},
    {"ARRAY_PREPEND", .usage = "ARRAY_PREPEND(array, value)", .doc = "With the value at its start.", .variant = true,
     TAKING_NULL(extend_resolve, extend)},
    {"ARRAY_CONCAT", .usage = "ARRAY_CONCAT(array, ...)", .doc = "The elements of all.", .takes = "A*",
     .resolve = merge_resolve, .kernel = merge},
    {"ARRAY_DISTINCT", .usage = "ARRAY_DISTINCT(array)", .doc = "Each element once.", .takes = "A", .variant = true,
     .resolve = merge_resolve, .kernel = merge},
    {"ARRAY_UNION", .usage = "ARRAY_UNION(a, b)", .doc = "Each element of both once.", .takes = "AA", .variant = true,
     .resolve = merge_resolve, .kernel = merge},
    {"ARRAY_EXCEPT", .usage = "ARRAY_EXCEPT(a, b)", .doc = "a, less one equal element for each of b.", .takes = "AA",
     .resolve = merge_resolve, .kernel = except},
    {"ARRAY_INTERSECT", .usage = "ARRAY_INTERSECT(a, b)", .doc = "Each element of a that b has too, once.",
     .takes = "AA", .resolve = merge_resolve, .kernel = intersect},
    {"ARRAY_REVERSE", .usage = "ARRAY_REVERSE(array)", .doc = "Backwards.", .takes = "A", .resolve = as_first_resolve,
     .kernel = reverse},
    {"ARRAY_SORT", .usage = "ARRAY_SORT(array [, ascending [, nulls first]])",
     .doc = "Sorted, by default with NULL as the least.", .takes = "A|BB", .resolve = sort_resolve, .kernel = sort},
    {"ARRAY_MIN", .usage = "ARRAY_MIN(array)", .doc = "The least that is not NULL.", .takes = "A", .variant = -1,
     .resolve = element_resolve, .kernel = extreme_element},
    {"ARRAY_MAX", .usage = "ARRAY_MAX(array)", .doc = "The greatest.", .takes = "A", .variant = 1,
     .resolve = element_resolve, .kernel = extreme_element},
    {"ARRAY_SLICE", .usage = "ARRAY_SLICE(array, first [, last])",
     .doc = "Those elements. A negative index counts from the end.", .takes = "AI|I", .resolve = as_first_resolve,
     .kernel = slice},
    {"ARRAY_JOIN", .usage = "ARRAY_JOIN(array of text, separator [, text for NULL])", .doc = "Its elements, joined.",
     .takes = "AT|T", GIVES_STRING, .resolve = join_resolve, .kernel = join},
    {"MAP_KEYS", .usage = "MAP_KEYS(map)", .doc = "Its keys, as an array.", .takes = "M", .variant = MAP_KEYS,
     .resolve = map_part_resolve, .kernel = map_part},
    {"MAP_VALUES", .usage = "MAP_VALUES(map)", .doc = "Its values.", .takes = "M", .variant = MAP_VALUES,
     .resolve = map_part_resolve, .kernel = map_part},
    {"MAP_ENTRIES", .usage = "MAP_ENTRIES(map)", .doc = "Its pairs, as rows of key and value.", .takes = "M",
     .variant = MAP_ENTRIES, .resolve = map_part_resolve, .kernel = map_part},
    {"MAP_UNION", .usage = "MAP_UNION(map, ...)", .doc = "The pairs of all. A later map's value counts.", .takes = "M*",
     .resolve = merge_resolve, .kernel = merge},
    {"MAP_FROM_ARRAYS", .usage = "MAP_FROM_ARRAYS(keys, values)", .doc = "A map of these.", .takes = "AA",
     .resolve = zip_resolve, .kernel = zip},
    {0},
};
