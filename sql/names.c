#include "sql/names.h"

#include <xxhash.h>

static name_entry *find_slot(const name_table *table, const char *name) {
    for (uint64_t hash = XXH3_64bits(name, strlen(name));; hash++) {
        name_entry *slot = &table->slots[hash & (table->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0) return slot;
    }
}

void *names_get(const name_table *table, const char *name) {
    return table->count ? find_slot(table, name)->value : NULL;
}

static void grow(arena *memory, name_table *table) {
    name_table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 16;
    table->slots = arena_alloc(memory, table->capacity, sizeof *table->slots);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].name) *find_slot(table, old.slots[i].name) = old.slots[i];
}

void **names_put(arena *memory, name_table *table, const char *name) {
    if (table->count * 2 >= table->capacity) grow(memory, table);
    name_entry *slot = find_slot(table, name);
    if (!slot->name) {
        slot->name = name;
        table->count++;
    }
    return &slot->value;
}
