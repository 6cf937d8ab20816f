/* What the verbs that write have in common: how they open a store, and the shape in which they leave it. */
#ifndef COMMAND_STORE_WRITER_H
#define COMMAND_STORE_WRITER_H

#include "cli/store.h"

extern const flag sync_flag, no_close_flag, no_compaction_flag, no_threads_flag, verbose_flag;
#define WRITER_FLAGS                                                                                         \
    &sync_flag, &no_close_flag, &no_compaction_flag, &no_threads_flag, &mapped_flag, &wait_flag, &verbose_flag

extern const flag ttl_flag, expires_at_flag;

/* Sets .ttl_ms and .expires_at. */
petal_status expiry_from_flags(const arguments *args, petal_write_options *options, petal_error *error);

typedef struct writer_mode {
    bool create;  /* Make the store if there is none, with the settings that the flags give. */
    bool threads; /* The work is large. Without threads, the same commands always leave the same tables. */
    bool keeps_contents; /* The verb changes no key, so a replica will do. */
} writer_mode;

/* Opens the store that the first operand names. */
petal_status writer_open(const arguments *args, writer_mode mode, petal_db **out, petal_error *error);

/* Flushes, and does the compactions that are due. That can wait on a full disk, and beside other writers it
 * is left to the last. The close says whether the writes are durable. */
petal_status writer_flush_if_alone(petal_db *db, petal_error *error);

/* After work that ended in `status`: does that, and closes; or with --no-close, leaves the store open, as a
 * crash would. */
petal_status writer_close(const arguments *args, petal_db *db, petal_status status, petal_error *error);

#endif
