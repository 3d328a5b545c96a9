/* Thrift's binary and compact protocols. A value is read where it lies, with no tree, and is checked once, as a whole.
 */
#ifndef CONNECTORS_SHARED_THRIFT_H
#define CONNECTORS_SHARED_THRIFT_H

#include "weir/memory.h"

#define THRIFT_MAX_DEPTH 32

/* The binary protocol's numbers. */
typedef enum {
    THRIFT_NONE,
    THRIFT_BOOL = 2,
    THRIFT_BYTE,
    THRIFT_DOUBLE,
    THRIFT_I16 = 6,
    THRIFT_I32 = 8,
    THRIFT_I64 = 10,
    THRIFT_STRING,
    THRIFT_STRUCT,
    THRIFT_MAP,
    THRIFT_SET,
    THRIFT_LIST,
} thrift_type;

/* {0} is one that is absent: its number is 0, and it has no bytes and no parts. */
typedef struct {
    thrift_type type;
    bool compact;
    int64_t number;
    weir_bytes bytes; /* a string's own, or the encoding of a double or container */
} thrift_value;

typedef struct thrift_input thrift_input;
struct thrift_input {
    weir_bytes bytes;
    size_t offset;
    bool compact;
    /* Optional: makes `bytes` at least that long, perhaps moving them, or returns false. */
    bool (*fill)(thrift_input *in, size_t size);
    bool failed, ran_out;
};

/* Absent, with `failed` set, unless a whole value of that type comes next. */
thrift_value thrift_take(thrift_input *in, thrift_type type);

/* Goes through a struct's fields, a list's elements, or a map's keys and values in turn. */
typedef struct {
    thrift_input in;
    thrift_type container, types[2];
    uint64_t left;
    int id; /* of the last field */
} thrift_walk;

thrift_walk thrift_open(thrift_value container);
bool thrift_next(thrift_walk *walk, thrift_value *item);
thrift_value thrift_field(thrift_value parent, int id);
/* Sets fields[id] for each id below count. */
void thrift_fields(thrift_value parent, thrift_value *fields, int count);

/* Start with {.out = ..., .compact = ...}. An id of 0 makes a value that is no field, such as an element. */
typedef struct {
    weir_buffer *out;
    bool compact;
    int depth, last_ids[THRIFT_MAX_DEPTH];
} thrift_writer;

/* Also for BOOL, though in the compact protocol only as a field. */
void thrift_put_number(thrift_writer *w, int id, thrift_type type, int64_t number);
void thrift_put_bytes(thrift_writer *w, int id, weir_bytes bytes);
void thrift_put_text(thrift_writer *w, int id, const char *text);
/* One that was read in the same protocol. */
void thrift_put_value(thrift_writer *w, int id, thrift_value value);
void thrift_begin_struct(thrift_writer *w, int id);
void thrift_end_struct(thrift_writer *w);
void thrift_begin_list(thrift_writer *w, int id, thrift_type of, size_t count);
/* Of strings to strings, in the binary protocol. */
void thrift_begin_map(thrift_writer *w, int id, size_t count);

/* Seven bits to a byte, lowest first, which Parquet uses outside Thrift too. */
void varint_append(weir_buffer *out, uint64_t value);
bool varint_take(weir_bytes *bytes, uint64_t *value);

static inline int64_t varint_unzigzag(uint64_t value) {
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

#endif
