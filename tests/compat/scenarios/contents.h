/* What a store ought to hold, worked out without the library, so that one release can check a store that
 * another wrote. It is saved as text, one line for each key, in order:
 *
 *   present (0 or 1) | expiry | size of the value | FNV-1a hash of the value | ':' and the key in hex
 *
 * A deleted key keeps its line, so that a check asks for it too. Golden stores are saved with such a file, so
 * this format is as frozen as they are. A call that cannot allocate, read or write ends the program. */
#ifndef TESTS_COMPAT_SCENARIOS_CONTENTS_H
#define TESTS_COMPAT_SCENARIOS_CONTENTS_H

#include <petal/petal.h>

/* Zero it before use. */
typedef struct contents {
    struct contents_row *rows;
    size_t count;
} contents;

void contents_put(contents *self, petal_slice key, petal_slice value, uint64_t expires_at);
void contents_delete(contents *self, petal_slice key);
void contents_delete_range(contents *self, petal_slice lower, petal_slice upper);

void contents_save(const contents *self, const char *path);
void contents_load(contents *self, const char *path);
void contents_deinit(contents *self);

/* Scans the store and gets every key. A wrong answer gives PETAL_INVALID. It gives PETAL_UNSUPPORTED only if
 * every read that was not refused was right. */
petal_status contents_check(const contents *self, petal_db *db, petal_error *error);

#endif
