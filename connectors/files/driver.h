/* What a kind of file system does, as file_system.h describes it. Errors give only their cause. */
#ifndef CONNECTORS_FILES_DRIVER_H
#define CONNECTORS_FILES_DRIVER_H

#include "connectors/files/file_system.h"

typedef struct {
    weir_status (*check)(file_system *fs, const char *location, weir_error *err);
    void (*close)(file_system *fs);
    weir_status (*stat)(file_system *fs, const char *location, file_facts *out, weir_error *err);
    weir_status (*list)(file_system *fs, const char *folder, arena *memory, file_listing *out, weir_error *err);
    weir_status (*read)(file_system *fs, const char *location, uint64_t offset, size_t size, weir_buffer *out,
                        weir_error *err);
    size_t read_bytes;
    weir_status (*make_folder)(file_system *fs, const char *folder, weir_error *err);
    weir_status (*rename)(file_system *fs, const char *from, const char *to, bool *was_there, weir_error *err);
    weir_status (*remove)(file_system *fs, const char *location, bool with_contents, weir_error *err);
    weir_status (*sync_folder)(const char *folder, weir_error *err); /* optional */
    weir_status (*append)(file_system *fs, file_draft *draft, weir_bytes bytes, bool is_last, weir_error *err);
    void (*drop)(file_system *fs, file_draft *draft); /* optional */
} fs_driver;

extern const fs_driver local_driver, webhdfs_driver;

/* For a call on this host that has set errno. */
weir_status fs_fail_errno(weir_error *err);

#endif
