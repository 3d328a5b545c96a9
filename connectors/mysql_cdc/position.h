/* Places in the binlog. Its files share a name and differ in a number: binlog.000042. */
#ifndef CONNECTORS_MYSQL_CDC_POSITION_H
#define CONNECTORS_MYSQL_CDC_POSITION_H

#include "common/pack.h"
#include "connectors/mysql_cdc/gtid.h"

enum { BINLOG_FIRST_OFFSET = 4 }; /* of an event in a file */

typedef struct {
    uint32_t file;
    uint64_t offset; /* one transaction can take a file past the 32 bits that events have for this */
} binlog_position;

/* How far a reader has come. Owns what it points to; {0} is safe to free. */
typedef struct {
    char server[40]; /* whose files the positions are in. Empty while only the GTIDs tell the place. */
    char log_name[256];
    binlog_position restart; /* between transactions: where to ask the server to begin */
    binlog_position done;    /* the events that end here or earlier have been dealt with */
    uint32_t file_created;   /* when restart's file was begun, or 0: tells it from a namesake in another log */
    uint64_t changes_done;   /* of the next transaction that has any, this many have been passed on too */
    gtid_set partial;        /* that transaction, if it is known */
    bool has_gtids;
    gtid_set gtids;       /* the transactions that are done */
    weir_buffer prepared; /* see prepared.h */
} binlog_mark;

typedef struct {
    char text[320];
} binlog_text;

static inline bool binlog_is_before(binlog_position a, binlog_position b) {
    return a.file < b.file || (a.file == b.file && a.offset < b.offset);
}

static inline binlog_position binlog_later_of(binlog_position a, binlog_position b) {
    return binlog_is_before(a, b) ? b : a;
}

/* Splits binlog.000042 into binlog and 42. */
bool binlog_parse_file(weir_bytes file, weir_bytes *log_name, uint32_t *number);
/* The number of a file, which must belong to the log of that name. */
weir_status binlog_file_number(weir_bytes file, const char *log_name, uint32_t *number, weir_error *err);
binlog_text binlog_file_name(const char *log_name, uint32_t number);
/* binlog.000042:1234 */
binlog_text binlog_position_text(const char *log_name, binlog_position position);
/* Sets the hint for a job that the log can no longer keep right, and returns WEIR_INVALID. */
weir_status binlog_hint_start_anew(weir_error *err, const char *first);

void binlog_position_pack(weir_buffer *out, binlog_position position);
binlog_position binlog_position_unpack(unpacker *in);
void binlog_mark_pack(weir_buffer *out, const binlog_mark *mark);
void binlog_mark_unpack(unpacker *in, binlog_mark *mark);
void binlog_mark_free(binlog_mark *mark);
binlog_mark binlog_mark_copy(const binlog_mark *mark);
/* A mark in the same log, without GTIDs. */
binlog_mark binlog_mark_at(const binlog_mark *other, binlog_position position);

#endif
