#include "connectors/shared/thrift.h"

#include <assert.h>

#include "common/scan.h"

enum { COMPACT_TRUE = 1, COMPACT_FALSE, LONG_LIST = 15 };

/* By the compact protocol's numbers. */
static const thrift_type compact_types[16] = {THRIFT_NONE, THRIFT_BOOL, THRIFT_BOOL,   THRIFT_BYTE,   THRIFT_I16,
                                              THRIFT_I32,  THRIFT_I64,  THRIFT_DOUBLE, THRIFT_STRING, THRIFT_LIST,
                                              THRIFT_SET,  THRIFT_MAP,  THRIFT_STRUCT};

static size_t binary_width(thrift_type type) {
    return type == THRIFT_I64 ? 8 : type == THRIFT_I32 ? 4 : type == THRIFT_I16 ? 2 : 1;
}

void varint_append(weir_buffer *out, uint64_t value) {
    for (; value > 0x7f; value >>= 7) weir_buffer_append_byte(out, (uint8_t)(value | 0x80));
    weir_buffer_append_byte(out, (uint8_t)value);
}

bool varint_take(weir_bytes *bytes, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && bytes->size; shift += 7) {
        uint8_t byte = *bytes->data;
        scan_skip(bytes, 1);
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte <= 0x7f) return true;
    }
    return false;
}

static bool pass(thrift_input *in, uint64_t size) {
    if (in->failed) return false;
    if (size > in->bytes.size - in->offset && !(in->fill && size <= INT32_MAX && in->fill(in, in->offset + size)))
        return !(in->failed = in->ran_out = true);
    in->offset += size;
    return true;
}

static uint8_t take_byte(thrift_input *in) {
    return pass(in, 1) ? in->bytes.data[in->offset - 1] : 0;
}

/* Only the binary protocol is read with `fill`. */
static uint64_t take_varint(thrift_input *in) {
    weir_bytes rest = {in->bytes.data + in->offset, in->bytes.size - in->offset};
    uint64_t value;
    if (!varint_take(&rest, &value)) {
        in->ran_out |= !in->failed && !rest.size;
        in->failed = true;
    }
    in->offset = in->bytes.size - rest.size;
    return value;
}

static int64_t take_number(thrift_input *in, thrift_type type) {
    if (in->compact && type > THRIFT_BYTE) return varint_unzigzag(take_varint(in));
    int64_t number = (take_byte(in) ^ 0x80) - 0x80; /* with its sign */
    for (size_t i = 1; i < binary_width(type); i++) number = number * 256 + take_byte(in);
    return type == THRIFT_BOOL ? number == 1 : number;
}

static uint64_t take_size(thrift_input *in) {
    uint64_t size = in->compact ? take_varint(in) : (uint64_t)take_number(in, THRIFT_I32);
    in->failed |= size > INT32_MAX;
    return in->failed ? 0 : size;
}

static void begin_walk(thrift_walk *walk, thrift_input *in) {
    bool is_map = walk->container == THRIFT_MAP;
    if (walk->container == THRIFT_STRUCT) return;
    if (!in->compact) {
        walk->types[1] = take_byte(in);
        walk->types[0] = is_map ? take_byte(in) : walk->types[1];
        walk->left = take_size(in) << is_map;
    } else if (is_map) {
        walk->left = take_size(in) * 2;
        uint8_t types = walk->left ? take_byte(in) : 0;
        walk->types[1] = compact_types[types >> 4];
        walk->types[0] = compact_types[types & 15];
    } else {
        uint8_t head = take_byte(in);
        walk->types[0] = walk->types[1] = compact_types[head & 15];
        walk->left = head >> 4 == LONG_LIST ? take_size(in) : head >> 4;
    }
}

static thrift_value take_at(thrift_input *in, thrift_type type, int depth);

static thrift_value take_next(thrift_walk *walk, thrift_input *in, int depth) {
    if (walk->container != THRIFT_STRUCT)
        return walk->left ? take_at(in, walk->types[--walk->left % 2], depth) : (thrift_value){0};
    uint8_t head = take_byte(in), code = head & 15;
    if (!head) return (thrift_value){0};
    walk->id = (int16_t)(in->compact && head >> 4 ? walk->id + (head >> 4) : take_number(in, THRIFT_I16));
    if (in->compact && compact_types[code] == THRIFT_BOOL)
        return (thrift_value){THRIFT_BOOL, true, .number = code == COMPACT_TRUE};
    return take_at(in, in->compact ? compact_types[code] : head, depth);
}

static thrift_value take_at(thrift_input *in, thrift_type type, int depth) {
    thrift_value value = {.type = type, .compact = in->compact};
    size_t start = in->offset;
    switch (type) {
    case THRIFT_BOOL:
    case THRIFT_BYTE:
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64: value.number = take_number(in, type); return in->failed ? (thrift_value){0} : value;
    case THRIFT_DOUBLE: pass(in, sizeof(double)); break;
    case THRIFT_STRING: {
        uint64_t size = take_size(in);
        start = in->offset;
        pass(in, size);
        break;
    }
    default: {
        thrift_walk walk = {.container = type};
        in->failed |= type < THRIFT_STRUCT || type > THRIFT_LIST || depth == THRIFT_MAX_DEPTH;
        if (!in->failed) begin_walk(&walk, in);
        while (!in->failed && take_next(&walk, in, depth + 1).type) continue;
    }
    }
    if (in->failed) return (thrift_value){0};
    value.bytes = (weir_bytes){in->bytes.data + start, in->offset - start};
    return value;
}

thrift_value thrift_take(thrift_input *in, thrift_type type) {
    return take_at(in, type, 0);
}

thrift_walk thrift_open(thrift_value container) {
    thrift_walk walk = {.in = {.bytes = container.bytes, .compact = container.compact}};
    if (container.type < THRIFT_STRUCT) return walk;
    walk.container = container.type;
    begin_walk(&walk, &walk.in);
    return walk;
}

bool thrift_next(thrift_walk *walk, thrift_value *item) {
    *item = take_next(walk, &walk->in, 1);
    return item->type;
}

thrift_value thrift_field(thrift_value parent, int id) {
    thrift_value field;
    for (thrift_walk walk = thrift_open(parent); thrift_next(&walk, &field);)
        if (walk.id == id) break;
    return field;
}

void thrift_fields(thrift_value parent, thrift_value *fields, int count) {
    memset(fields, 0, (size_t)count * sizeof *fields);
    thrift_value field;
    for (thrift_walk walk = thrift_open(parent); thrift_next(&walk, &field);)
        if (walk.id >= 0 && walk.id < count) fields[walk.id] = field;
}

static void write_number(thrift_writer *w, thrift_type type, int64_t number) {
    if (w->compact && type > THRIFT_BYTE) {
        varint_append(w->out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
        return;
    }
    for (size_t i = binary_width(type); i--;) weir_buffer_append_byte(w->out, (uint8_t)((uint64_t)number >> 8 * i));
}

static void write_size(thrift_writer *w, size_t size) {
    if (w->compact)
        varint_append(w->out, size);
    else
        write_number(w, THRIFT_I32, (int64_t)size);
}

static uint8_t code_of(const thrift_writer *w, thrift_type type) {
    uint8_t code = 0;
    while (compact_types[code] != type) code++;
    return w->compact ? code : (uint8_t)type;
}

static void write_head(thrift_writer *w, int id, uint8_t code) {
    if (!id) return;
    int step = id - w->last_ids[w->depth];
    bool is_short = w->compact && step > 0 && step <= 15;
    weir_buffer_append_byte(w->out, (uint8_t)(is_short ? step << 4 | code : code));
    if (!is_short) write_number(w, THRIFT_I16, id);
    w->last_ids[w->depth] = id;
}

void thrift_put_number(thrift_writer *w, int id, thrift_type type, int64_t number) {
    bool is_in_head = w->compact && type == THRIFT_BOOL;
    write_head(w, id, is_in_head && !number ? COMPACT_FALSE : code_of(w, type));
    if (!is_in_head) write_number(w, type, number);
}

void thrift_put_bytes(thrift_writer *w, int id, weir_bytes bytes) {
    thrift_put_value(w, id, (thrift_value){.type = THRIFT_STRING, .bytes = bytes});
}

void thrift_put_text(thrift_writer *w, int id, const char *text) {
    thrift_put_bytes(w, id, weir_bytes_of(text));
}

void thrift_put_value(thrift_writer *w, int id, thrift_value value) {
    if (value.type < THRIFT_STRING && value.type != THRIFT_DOUBLE) {
        if (value.type) thrift_put_number(w, id, value.type, value.number);
        return;
    }
    write_head(w, id, code_of(w, value.type));
    if (value.type == THRIFT_STRING) write_size(w, value.bytes.size);
    weir_buffer_append(w->out, value.bytes.data, value.bytes.size);
}

void thrift_begin_struct(thrift_writer *w, int id) {
    write_head(w, id, code_of(w, THRIFT_STRUCT));
    assert(w->depth + 1 < THRIFT_MAX_DEPTH);
    w->last_ids[++w->depth] = 0;
}

void thrift_end_struct(thrift_writer *w) {
    weir_buffer_append_byte(w->out, THRIFT_NONE);
    w->depth--;
}

void thrift_begin_list(thrift_writer *w, int id, thrift_type of, size_t count) {
    write_head(w, id, code_of(w, THRIFT_LIST));
    weir_buffer_append_byte(w->out, (uint8_t)(code_of(w, of) | (w->compact ? WEIR_MIN(count, LONG_LIST) << 4 : 0)));
    if (!w->compact || count >= LONG_LIST) write_size(w, count);
}

void thrift_begin_map(thrift_writer *w, int id, size_t count) {
    write_head(w, id, THRIFT_MAP);
    weir_buffer_append(w->out, (uint8_t[]){THRIFT_STRING, THRIFT_STRING}, 2);
    write_size(w, count);
}
