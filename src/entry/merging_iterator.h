/* The merging iterator: one cursor over the entries of many.
 *
 * Invariant: the sources that are on an entry stand in the order in which their entries are due. A move
 * advances the first and slides it back into place. Most entries lie in the largest run, so that is usually
 * one comparison, where a heap needs two. */
#ifndef PT_ENTRY_MERGING_ITERATOR_H
#define PT_ENTRY_MERGING_ITERATOR_H

#include "entry/cursor.h"

typedef struct pt_merging_iter {
    pt_cursor cursor;
    bool backward;
    size_t count;
    size_t live; /* The first `live` sources are on an entry. */
    pt_cursor *sources[];
} pt_merging_iter;

/* With room for `capacity` sources. Free it as a cursor. NULL if memory is short. */
pt_merging_iter *pt_merging_iter_new(size_t capacity);

/* Takes a source. NULL, which a cursor's _new gives when memory is short, becomes that error. */
PT_MUST_USE petal_status pt_merging_iter_take(pt_merging_iter *merge, pt_cursor *source, petal_error *error);

#endif
