/* What a transaction has read from the store, so that its commit can ask whether any of it has changed.
 *
 *   a key            0 | key (length-prefixed)
 *   a span           1 | lower (length-prefixed) | upper (length-prefixed, and excluded)
 *   an endless span  2 | lower (length-prefixed)
 *
 * Invariant: it holds every read, or else says that it is incomplete. It never passes
 * PETAL_MAX_BATCH_SIZE. */
#ifndef PT_DB_COMMIT_READ_SET_H
#define PT_DB_COMMIT_READ_SET_H

#include "entry/bounds.h"
#include "entry/expiry_time.h"
#include "tree/changes.h"

/* A zeroed one is empty. */
typedef struct pt_read_set {
    pt_buffer bytes;
    size_t last;           /* Where the last read starts. */
    uint64_t sequence;     /* The snapshot's. */
    uint64_t first_expiry; /* Of the values that were read; 0 if none expires. */
    bool has_spans;
    bool too_large;
} pt_read_set;

/* A single key is in `bounds.lower`. */
typedef struct pt_read {
    pt_bounds bounds;
    bool is_key;
} pt_read;

/* A read that cannot be added makes pt_read_set_check fail. */
void pt_read_set_add(pt_read_set *reads, const pt_read *read);

/* Fails if the set is incomplete. */
PT_MUST_USE petal_status pt_read_set_check(const pt_read_set *reads, petal_error *error);

/* Decodes the next read from `bytes`. False at the end. */
bool pt_read_set_next(pt_reader *reader, pt_read *read);

/* As in tree/changes.h. */
PT_MUST_USE petal_status pt_read_changed(const pt_view *view, const pt_read *read, uint64_t since,
                                         bool *changed, petal_error *error);

/* PETAL_CONFLICT, with a message that blames this read. */
petal_status pt_read_conflict(const pt_read *read, petal_error *error);

#endif
