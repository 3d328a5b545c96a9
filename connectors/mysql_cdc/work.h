/* What is stored in checkpoints and sent to readers. The enumerator's state and every kind of split have one form:
 * a place in the log, the tables' definitions there, and a list of chunks. */
#ifndef CONNECTORS_MYSQL_CDC_WORK_H
#define CONNECTORS_MYSQL_CDC_WORK_H

#include "connectors/mysql/key.h"
#include "connectors/mysql_cdc/roster.h"

/* The numbers are stored: add at the end. */
typedef enum {
    CDC_STATE_SNAPSHOT, /* the chunks planned so far, and where the log is to be followed from */
    CDC_STATE_LOG,      /* a reader holds the log split, and with it all that matters */
    CDC_SPLIT_READ,     /* read the unread chunks */
    CDC_SPLIT_REPAIR,   /* the same, but an earlier attempt may have emitted them */
    CDC_SPLIT_LOG,      /* follow the log; the chunks are listed until it has passed them all */
    CDC_WORK_KINDS,
} cdc_work_kind;

/* A range of keys that starts where the chunk before it ends. A table's first has no lower limit. */
typedef struct {
    const mysql_value *end; /* NULL: no upper limit */
    /* Of a chunk that has been read, the exact position of its rows. Of an unread one, its floor: a position that
     * no attempt to read it can precede. */
    binlog_position position;
    uint32_t id;    /* its index in the enumerator's list */
    uint32_t table; /* in the work's tables */
    bool unread;
} cdc_chunk;

/* Owns all that it points to. {0} is safe to free. */
typedef struct {
    cdc_work_kind kind;
    const char *selection; /* the options that chose the tables, or empty if they are not known */
    binlog_mark mark;
    cdc_roster roster;
    mysql_table *tables; /* those of the snapshot, in its order, as they were when it began */
    uint32_t table_count;
    cdc_chunk *chunks;
    uint32_t chunk_count;
    arena memory;
} cdc_work;

void cdc_work_pack(weir_buffer *out, const cdc_work *work);
/* The work must be freed even if this fails. */
weir_status cdc_work_unpack(weir_bytes packed, cdc_work *work, weir_error *err);
void cdc_work_free(cdc_work *work);

static inline mysql_key_range cdc_work_range(const cdc_work *work, uint32_t index) {
    const cdc_chunk *chunk = &work->chunks[index];
    return (mysql_key_range){index && chunk[-1].table == chunk->table ? chunk[-1].end : NULL, chunk->end};
}

/* A reader's word that a chunk has been emitted as it stood at a position. */
typedef struct {
    uint32_t id;
    binlog_position position;
} cdc_report;

void cdc_report_pack(weir_buffer *out, cdc_report report);
weir_status cdc_report_unpack(weir_bytes packed, uint32_t chunk_count, cdc_report *report, weir_error *err);

#endif
