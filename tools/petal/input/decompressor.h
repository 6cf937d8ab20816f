/* Reads a compressed file through the system's own gzip, zstd, xz, bzip2 or lz4. Nothing else in this folder
 * starts a program, so a build that cannot start one replaces only decompressor.c.
 *
 *   file or pipe --> this process --> the program --> this process
 *
 * The bytes pass through this process first because a pipe cannot give back those that identified it. The
 * program is started without a shell, and never sees the file's name.
 *
 * Invariant: the end of the data is reported only after the program has exited with success, so an archive
 * that is cut off is never taken for a short file. */
#ifndef COMMAND_INPUT_DECOMPRESSOR_H
#define COMMAND_INPUT_DECOMPRESSOR_H

#include "cli/buffer.h"

typedef struct decompressor decompressor;

/* `program` comes from compression_of. `first_bytes` have already been read from `descriptor`, which stays
 * the caller's. `name` is for messages. Free `*out` also after a failure. */
petal_status decompressor_new(const char *program, const char *name, int descriptor, petal_slice first_bytes,
                              decompressor **out, petal_error *error);
void decompressor_free(decompressor *child);

/* Feeds the program until it has output. False if nothing moved for so long; -1 means no limit. */
bool decompressor_is_ready(decompressor *child, int milliseconds);

/* Reads up to `capacity` bytes, and 0 at the end. A damaged archive is bad input, but unlike a bad row it
 * cannot be skipped, so it gives PETAL_UNSUPPORTED. */
petal_status decompressor_read(decompressor *child, char *bytes, size_t capacity, size_t *count,
                               petal_error *error);

/* How many compressed bytes the program has been given. */
uint64_t decompressor_position(const decompressor *child);

#endif
