/* Decompresses gzip, zstd, xz, bzip2 and lz4 through their libraries. A build may lack any of them.
 *
 * Invariant: a file is whole streams, one after another, and nothing else. So one that is cut off, or whose
 * later stream is damaged, is never taken for a short file. */
#ifndef COMMAND_INPUT_DECOMPRESSOR_H
#define COMMAND_INPUT_DECOMPRESSOR_H

#include "cli/buffer.h"

typedef struct decompressor decompressor;

/* `compression` comes from compression_of, and `name` is for messages. */
petal_status decompressor_new(const char *compression, const char *name, decompressor **out,
                              petal_error *error);
void decompressor_free(decompressor *self);

/* Takes bytes off the front of `input`, and appends up to `most` to `out`. It appends none only if it needs
 * more input. A damaged archive cannot be skipped as a bad row can, so it gives PETAL_UNSUPPORTED. */
petal_status decompressor_run(decompressor *self, petal_slice *input, buffer *out, size_t most,
                              petal_error *error);

/* At the end of the file: fails if that lies within a stream. */
petal_status decompressor_finish(const decompressor *self, petal_error *error);

#endif
