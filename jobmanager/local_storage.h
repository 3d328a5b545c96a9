/* The storages that one process has to itself. */
#ifndef JOBMANAGER_LOCAL_STORAGE_H
#define JOBMANAGER_LOCAL_STORAGE_H

#include "common/storage.h"

/* A state folder:
 *
 *   lock           held by the one process that uses the folder
 *   epoch          how often it has been opened
 *   jobs/ID/NAME   the blobs */
weir_status folder_storage_open(const char *path, storage **out, weir_error *err);
storage *memory_storage_new(void);

#endif
