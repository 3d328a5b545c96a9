/* A connection to a Hive metastore, and calls over it in Thrift's binary protocol. One thread at a time. */
#ifndef CONNECTORS_HIVE_LINK_H
#define CONNECTORS_HIVE_LINK_H

#include "common/address.h"
#include "common/arena.h"
#include "connectors/shared/thrift.h"
#include "weir/context.h"

#define HIVE_MAX_REPLY_MIB 256

/* Why the metastore did not do what it was asked. The letters spell which exceptions a call declares. */
typedef enum {
    HIVE_NO_FAULT,
    HIVE_EXISTS = 'A',
    HIVE_INVALID = 'I', /* an object or an operation */
    HIVE_TROUBLE = 'M', /* with its database or the file system */
    HIVE_ABSENT = 'N',
    HIVE_UNKNOWN_CALL = 'U',
} hive_fault;

typedef struct {
    thrift_input in; /* first, for `fill` */
    const weir_context *context;
    const char *user;
    address_text server;
    int fd, timeout_ms;
    int32_t sequence;
    weir_buffer request, reply;
    thrift_writer arguments;
    weir_status status; /* of the last attempt to receive */
    weir_error *err;
    hive_fault fault; /* of the last call */
} hive_link;

/* Refuses a configuration that names no metastore, or one that Weir cannot speak to. */
weir_status hive_check_conf(const weir_options *conf, weir_error *err);
/* Takes the first metastore that answers. It borrows context and conf. Close it whether or not this succeeds. */
weir_status hive_link_open(hive_link *link, const weir_context *context, const weir_options *conf, weir_error *err);
void hive_link_close(hive_link *link);

/* Starts a call, whose arguments go to the writer. */
thrift_writer *hive_begin(hive_link *link, const char *method);
/* Makes it. `faults` has a letter for each exception, in order. The result is valid until the next call. */
weir_status hive_call(hive_link *link, const char *faults, thrift_value *result, weir_error *err);
/* The second half of that: reads the reply from link->in. */
weir_status hive_take_reply(hive_link *link, const char *faults, thrift_value *result, weir_error *err);

#endif
