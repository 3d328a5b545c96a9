/* A storage in PostgreSQL, which a leader and its standbys share. The table weir_leader has the epoch and its lease,
 * and weir_state the blobs. */
#ifndef CONNECTORS_POSTGRES_STORAGE_H
#define CONNECTORS_POSTGRES_STORAGE_H

#include "common/storage.h"

/* url is libpq's. It connects at the first call, and again whenever it must. No error repeats the URL. */
weir_status pg_storage_new(const char *url, storage **out, weir_error *err);

#endif
