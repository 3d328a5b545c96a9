#include "connectors/shared/fold.h"

/* Rows are gathered this many at a time, through a list on the stack. */
#define GATHER_ROWS 512

void fold_init(fold_buffer *buffer, weir_schema schema, weir_key key, uint32_t max_rows, size_t max_bytes) {
    *buffer = (fold_buffer){.key = key, .max_rows = max_rows, .max_bytes = max_bytes};
    weir_batch_init(&buffer->rows, schema);
}

void fold_free(fold_buffer *buffer) {
    weir_batch_free(&buffer->rows);
}

void fold_clear(fold_buffer *buffer) {
    weir_batch_truncate(&buffer->rows, 0);
}

bool fold_is_full(const fold_buffer *buffer) {
    return fold_count(buffer) >= buffer->max_rows || weir_batch_size_bytes(&buffer->rows) >= buffer->max_bytes;
}

static bool opens_update(const weir_batch *rows, uint32_t row) {
    return weir_batch_kind(rows, row) == WEIR_UPDATE_BEFORE && row + 1 < weir_batch_rows(rows) &&
           weir_batch_kind(rows, row + 1) == WEIR_UPDATE_AFTER;
}

uint32_t fold_add(fold_buffer *buffer, const weir_batch *rows, uint32_t first) {
    uint32_t row = first, end = weir_batch_rows(rows);
    while (row < end && !fold_is_full(buffer)) {
        uint32_t picked[GATHER_ROWS + 1], count = 0;
        uint32_t room = WEIR_MIN(buffer->max_rows - fold_count(buffer), GATHER_ROWS);
        for (; row < end && count < room; row++) {
            if (opens_update(rows, row)) {
                /* Under an unchanged key the first row says nothing, and applied alone it would delete. */
                if (!weir_batch_keys_equal(rows, row, rows, row + 1, buffer->key)) picked[count++] = row;
                row++;
            }
            picked[count++] = row;
        }
        weir_batch_gather(&buffer->rows, rows, picked, count);
    }
    return row;
}

bool fold_is_superseded(const fold_buffer *buffer, uint32_t row) {
    if (buffer->key.count == 0) return false;
    for (uint32_t later = row + 1; later < fold_count(buffer); later++)
        if (weir_batch_keys_equal(&buffer->rows, row, &buffer->rows, later, buffer->key)) return true;
    return false;
}

/* The slot that has the row's key, or else the empty one where it belongs. */
static uint32_t *find_slot(uint32_t *slots, uint32_t count, const fold_buffer *buffer, const weir_batch *rows,
                           uint32_t row, uint64_t hash) {
    uint32_t at = (uint32_t)(hash % count);
    while (slots[at] && !weir_batch_keys_equal(rows, row, &buffer->rows, slots[at] - 1, buffer->key))
        at = (at + 1) % count;
    return &slots[at];
}

void fold_drop_superseded(weir_batch *earlier, const fold_buffer *buffer) {
    uint32_t earlier_count = weir_batch_rows(earlier), count = fold_count(buffer), slot_count = 2 * count + 1;
    if (earlier_count == 0) return;
    uint64_t *hashes = weir_alloc(WEIR_MAX(earlier_count, count), sizeof *hashes);
    uint32_t *slots = weir_alloc(slot_count, sizeof *slots); /* of a hash table: a row of the buffer plus 1, or 0 */
    weir_batch_hash(&buffer->rows, buffer->key, hashes);
    for (uint32_t row = 0; row < count; row++)
        *find_slot(slots, slot_count, buffer, &buffer->rows, row, hashes[row]) = row + 1;

    weir_batch kept;
    weir_batch_init(&kept, earlier->schema);
    weir_batch_hash(earlier, buffer->key, hashes);
    for (uint32_t row = 0; row < earlier_count; row++)
        if (!*find_slot(slots, slot_count, buffer, earlier, row, hashes[row]))
            weir_batch_gather(&kept, earlier, &row, 1);
    weir_batch_free(earlier);
    *earlier = kept;
    free(slots);
    free(hashes);
}

/* One stable sort both brings a key's changes together and puts the keys in the order of the target's index. */
typedef struct fold_entry {
    int64_t rank; /* orders as the key's first column does, so that most comparisons need look no further */
    uint32_t row;
} fold_entry;

static int64_t rank_of_bytes(weir_bytes value) {
    uint64_t leading = 0;
    for (size_t i = 0; i < sizeof leading; i++) leading = leading << 8 | (i < value.size ? value.data[i] : 0);
    return (int64_t)(leading >> 1);
}

static int64_t rank_of(const weir_batch *rows, uint32_t index, uint32_t row) {
    const weir_column *column = &rows->columns[index];
    weir_type type = rows->schema.fields[index].type;
    if (weir_type_is_timestamp(type)) return weir_column_timestamp(column, row).seconds;
    if (type.id == WEIR_DECIMAL) {
        weir_decimal value = weir_column_decimal(column, row);
        return value > INT64_MAX ? INT64_MAX : value < INT64_MIN ? INT64_MIN : (int64_t)value;
    }
    /* A float ranks by its bits, which is its order wherever it is positive. */
    return column->width ? weir_column_int(column, row) : rank_of_bytes(weir_column_bytes(column, row));
}

static int compare_values(const weir_batch *rows, uint32_t index, uint32_t a, uint32_t b) {
    const weir_column *column = &rows->columns[index];
    if (column->width) {
        int64_t a_rank = rank_of(rows, index, a), b_rank = rank_of(rows, index, b);
        if (a_rank != b_rank) return a_rank < b_rank ? -1 : 1;
    }
    int order = weir_bytes_compare(weir_column_bytes(column, a), weir_column_bytes(column, b));
    return order ? order : weir_column_is_null(column, a) - weir_column_is_null(column, b);
}

static inline int compare_entries(const fold_buffer *buffer, fold_entry a, fold_entry b) {
    if (a.rank != b.rank) return a.rank < b.rank ? -1 : 1;
    int order = 0;
    for (uint32_t i = 0; i < buffer->key.count && !order; i++)
        order = compare_values(&buffer->rows, buffer->key.columns[i], a.row, b.row);
    return order;
}

/* A merge sort that leaves halves alone when they are in order, as a snapshot's long runs are. */
static void sort_entries(const fold_buffer *buffer, fold_entry *entries, uint32_t count, fold_entry *spare) {
    if (count < 2) return;
    uint32_t half = count / 2;
    sort_entries(buffer, entries, half, spare);
    sort_entries(buffer, entries + half, count - half, spare);
    if (compare_entries(buffer, entries[half - 1], entries[half]) <= 0) return;
    memcpy(spare, entries, half * sizeof *entries);
    for (uint32_t left = 0, right = half, to = 0; left < half; to++) {
        bool from_right = right < count && compare_entries(buffer, entries[right], spare[left]) < 0;
        entries[to] = from_right ? entries[right++] : spare[left++];
    }
}

static void reserve(fold_changes *changes, uint32_t count) {
    if (count < changes->capacity) return;
    changes->capacity = WEIR_MAX(count + 1, changes->capacity * 2);
    changes->entries = weir_realloc(changes->entries, changes->capacity, 2 * sizeof *changes->entries);
    changes->indexes = weir_realloc(changes->indexes, changes->capacity, 3 * sizeof *changes->indexes);
}

static void keep_last_changes(const fold_buffer *buffer, uint32_t count, fold_changes *out) {
    uint32_t *removed = out->indexes, *changed = removed + count, *added = changed + count;
    uint32_t removed_count = 0, changed_count = 0, added_count = 0;
    bool repeated = false;
    for (uint32_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_entries(buffer, out->entries[i], out->entries[i + 1]) == 0) {
            repeated = true;
            continue;
        }
        uint32_t row = out->entries[i].row;
        weir_row_kind kind = weir_batch_kind(&buffer->rows, row);
        if (!weir_row_kind_adds(kind))
            removed[removed_count++] = row;
        else if (repeated || kind != WEIR_INSERT)
            changed[changed_count++] = row;
        else
            added[added_count++] = row;
        repeated = false;
    }
    memmove(changed + changed_count, added, added_count * sizeof *added);
    out->removed = (fold_rows){&buffer->rows, removed, removed_count};
    out->changed = (fold_rows){&buffer->rows, changed, changed_count};
    out->added = (fold_rows){&buffer->rows, changed + changed_count, added_count};
    out->written = (fold_rows){&buffer->rows, changed, changed_count + added_count};
}

void fold_range(const fold_buffer *buffer, uint32_t first, uint32_t end, fold_changes *out) {
    uint32_t count = end - first;
    reserve(out, count);
    for (uint32_t row = first; row < end; row++) {
        int64_t rank = buffer->key.count ? rank_of(&buffer->rows, buffer->key.columns[0], row) : row;
        out->entries[row - first] = (fold_entry){rank, row};
    }
    sort_entries(buffer, out->entries, count, out->entries + count);
    keep_last_changes(buffer, count, out);
}

void fold_changes_free(fold_changes *changes) {
    free(changes->entries);
    free(changes->indexes);
    *changes = (fold_changes){0};
}
