#include "common/pack.h"

#include <msgpack.h>

static int append(void *out, const char *data, size_t size) {
    weir_buffer_append(out, data, size);
    return 0;
}

#define PACKER(out) (&(msgpack_packer){.data = (out), .callback = append})

void pack_uint(weir_buffer *out, uint64_t value) {
    msgpack_pack_uint64(PACKER(out), value);
}

void pack_int(weir_buffer *out, int64_t value) {
    msgpack_pack_int64(PACKER(out), value);
}

void pack_double(weir_buffer *out, double value) {
    msgpack_pack_double(PACKER(out), value);
}

void pack_bytes(weir_buffer *out, weir_bytes value) {
    msgpack_pack_bin_with_body(PACKER(out), value.data, value.size);
}

void pack_text(weir_buffer *out, const char *value) {
    msgpack_pack_str_with_body(PACKER(out), value, strlen(value));
}

void pack_type(weir_buffer *out, weir_type type) {
    pack_uint(out, type.id);
    pack_uint(out, type.not_null);
    pack_uint(out, (uint32_t)type.precision);
    pack_uint(out, (uint32_t)type.scale);
    if (weir_type_is_nested(type)) pack_schema(out, (weir_schema){type.children, type.child_count});
}

void pack_schema(weir_buffer *out, weir_schema schema) {
    pack_uint(out, schema.count);
    for (uint32_t i = 0; i < schema.count; i++) {
        pack_text(out, schema.fields[i].name);
        pack_type(out, schema.fields[i].type);
    }
}

void pack_key(weir_buffer *out, weir_key key) {
    pack_uint(out, key.count);
    for (uint32_t i = 0; i < key.count; i++) pack_uint(out, key.columns[i]);
}

void pack_error(weir_buffer *out, const weir_error *err) {
    pack_text(out, err->message);
    pack_text(out, err->hint);
}

static bool starts_container(uint8_t byte) {
    return (byte >= 0x80 && byte <= 0x9f) || (byte >= 0xdc && byte <= 0xdf);
}

/* NIL after a failure. The library allocates only for containers, so the zone stays unused. */
static msgpack_object next_scalar(unpacker *in) {
    msgpack_object object = {.type = MSGPACK_OBJECT_NIL};
    msgpack_zone unused = {0};
    in->failed = in->failed || in->offset >= in->input.size || starts_container(in->input.data[in->offset]) ||
                 msgpack_unpack((const char *)in->input.data, in->input.size, &in->offset, &unused, &object) <= 0;
    if (in->failed) object.type = MSGPACK_OBJECT_NIL;
    return object;
}

static bool expect(unpacker *in, bool holds) {
    in->failed |= !holds;
    return holds;
}

uint64_t unpack_uint(unpacker *in) {
    msgpack_object object = next_scalar(in);
    return expect(in, object.type == MSGPACK_OBJECT_POSITIVE_INTEGER) ? object.via.u64 : 0;
}

static uint32_t unpack_at_most(unpacker *in, uint32_t most) {
    uint64_t value = unpack_uint(in);
    return expect(in, value <= most) ? (uint32_t)value : 0;
}

uint32_t unpack_below(unpacker *in, uint32_t limit) {
    return expect(in, limit > 0) ? unpack_at_most(in, limit - 1) : 0;
}

uint32_t unpack_u32(unpacker *in) {
    return unpack_at_most(in, UINT32_MAX);
}

uint32_t unpack_count(unpacker *in) {
    uint32_t count = unpack_u32(in);
    return expect(in, count <= in->input.size - in->offset) ? count : 0;
}

bool unpack_bool(unpacker *in) {
    return unpack_at_most(in, 1);
}

int64_t unpack_int(unpacker *in) {
    msgpack_object object = next_scalar(in);
    bool fits = object.type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                (object.type == MSGPACK_OBJECT_POSITIVE_INTEGER && object.via.u64 <= INT64_MAX);
    return expect(in, fits) ? object.via.i64 : 0;
}

double unpack_double(unpacker *in) {
    msgpack_object object = next_scalar(in);
    return expect(in, object.type == MSGPACK_OBJECT_FLOAT64) ? object.via.f64 : 0;
}

weir_bytes unpack_bytes(unpacker *in) {
    msgpack_object object = next_scalar(in);
    weir_bytes found = {0};
    if (object.type == MSGPACK_OBJECT_STR)
        found = (weir_bytes){(const uint8_t *)object.via.str.ptr, object.via.str.size};
    else if (expect(in, object.type == MSGPACK_OBJECT_BIN))
        found = (weir_bytes){(const uint8_t *)object.via.bin.ptr, object.via.bin.size};
    return found.size ? found : weir_bytes_of(""); /* the library's empty value is a null pointer */
}

weir_bytes unpack_copy(unpacker *in, arena *memory) {
    weir_bytes bytes = unpack_bytes(in);
    return (weir_bytes){arena_copy(memory, bytes.data, bytes.size), bytes.size};
}

char *unpack_text(unpacker *in, arena *memory) {
    weir_bytes text = unpack_bytes(in);
    return arena_copy(memory, text.data, text.size);
}

void unpack_text_into(unpacker *in, char *text, size_t capacity) {
    weir_bytes found = unpack_bytes(in);
    size_t size = expect(in, found.size < capacity) ? found.size : 0;
    memcpy(text, found.data, size);
    text[size] = 0;
}

static weir_schema unpack_fields(unpacker *in, arena *memory, uint32_t depth);

static weir_type unpack_type_at(unpacker *in, arena *memory, uint32_t depth) {
    weir_type type = {.id = unpack_at_most(in, WEIR_MILLISECONDS)};
    type.not_null = unpack_bool(in);
    bool timed = type.id == WEIR_TIME || weir_type_is_timestamp(type);
    type.precision = (int32_t)unpack_at_most(in, type.id == WEIR_DECIMAL ? WEIR_MAX_PRECISION
                                                 : timed                 ? 9
                                                                         : WEIR_MAX_LENGTH);
    type.scale = (int32_t)unpack_at_most(in, WEIR_MAX_PRECISION);
    if (!weir_type_is_nested(type)) return type;
    weir_schema children =
        expect(in, depth < WEIR_MAX_TYPE_DEPTH) ? unpack_fields(in, memory, depth + 1) : (weir_schema){0};
    type.children = children.fields;
    type.child_count = children.count;
    expect(in, type.id == WEIR_ROW ? children.count > 0 : children.count == (type.id == WEIR_MAP ? 2U : 1U));
    return in->failed ? (weir_type){0} : type;
}

weir_type unpack_type(unpacker *in, arena *memory) {
    return unpack_type_at(in, memory, 0);
}

weir_schema unpack_schema(unpacker *in, arena *memory) {
    return unpack_fields(in, memory, 0);
}

static weir_schema unpack_fields(unpacker *in, arena *memory, uint32_t depth) {
    uint32_t count = unpack_count(in), read = 0;
    weir_field *fields = NULL;
    while (read < count && !in->failed) {
        weir_field *field = ARENA_PUSH(memory, fields, read);
        field->name = unpack_text(in, memory);
        field->type = unpack_type_at(in, memory, depth);
    }
    return (weir_schema){fields, read};
}

weir_key unpack_key(unpacker *in, arena *memory, uint32_t column_count) {
    uint32_t count = unpack_count(in);
    uint32_t *columns = arena_alloc(memory, count, sizeof *columns);
    for (uint32_t i = 0; i < count; i++) columns[i] = unpack_below(in, column_count);
    return (weir_key){columns, in->failed ? 0 : count};
}

void unpack_error(unpacker *in, weir_error *err) {
    err->pos = (weir_sql_pos){0};
    unpack_text_into(in, err->message, sizeof err->message);
    unpack_text_into(in, err->hint, sizeof err->hint);
}

bool unpack_done(const unpacker *in) {
    return !in->failed && in->offset == in->input.size;
}
