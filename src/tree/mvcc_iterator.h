/* The MVCC iterator shows a view as one reader sees it. Beneath it is a merging iterator over every entry.
 * For each key it takes the newest entry that the reader's sequence can see, and shows it unless it is
 * deleted or has expired.
 *
 * Going forwards, a key's newest entry comes first, and the merging iterator stays on it. Going backwards it
 * comes last, so the merging iterator has already moved on to an earlier key, and the value is a copy.
 *
 * Invariant: a move costs a few steps and seeks for each key that it crosses, however many versions the key
 * has. It jumps over what a range tombstone hides, and over dead keys that an earlier
 * iterator has crossed. */
#ifndef PT_TREE_MVCC_ITERATOR_H
#define PT_TREE_MVCC_ITERATOR_H

#include "entry/merging_iterator.h"
#include "entry/timeline.h"
#include "tree/loop_guard.h"
#include "tree/view.h"

/* Zero it, and set the first group. */
typedef struct pt_mvcc_iter {
    const pt_view *view;
    pt_merging_iter *merge; /* Over the view. Owned. */
    uint64_t visible;
    pt_bounds bounds;
    bool has_ranges; /* Set if the view has range tombstones. */
    bool keys_only;
    pt_timeline time;

    /* The current entry, after a move that gave PETAL_OK. */
    pt_buffer key;
    petal_slice value;
    uint64_t expires_at;
    pt_large_value large; /* If its table is set, `value` is empty, and the caller may read this instead. */

    uint64_t skipped; /* Entries that its moves have stepped over. */
    /* Some sources may have jumped to its far end, so it counts as a range tombstone. */
    pt_dead_span *dead_span;
    pt_loop_guard loop_guard;
    pt_buffer value_copy, first_dead_key, last_checked_key;
} pt_mvcc_iter;

void pt_mvcc_iter_deinit(pt_mvcc_iter *iter);

/* These are the moves of petal_iter. A seek's key must not be the iterator's own. _next and _prev need a
 * current entry. */
PT_MUST_USE petal_status pt_mvcc_iter_seek(pt_mvcc_iter *iter, petal_slice key, petal_error *error);
PT_MUST_USE petal_status pt_mvcc_iter_seek_before(pt_mvcc_iter *iter, const petal_slice *key,
                                                  petal_error *error);
PT_MUST_USE petal_status pt_mvcc_iter_next(pt_mvcc_iter *iter, petal_error *error);
PT_MUST_USE petal_status pt_mvcc_iter_prev(pt_mvcc_iter *iter, petal_error *error);

#endif
