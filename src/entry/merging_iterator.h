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

/* ---- The cursor's `next`, in line, which spares each step of a scan an indirect call ---- */

/* Makes the first source's entry the cursor's. */
static inline petal_status pt_merging_iter_show_first(pt_merging_iter *merge)
{
    if (merge->live == 0)
        return PETAL_NOT_FOUND;
    PT_ASSERT(merge->live == 1 || pt_entry_compare(merge->sources[merge->backward]->entry,
                                                   merge->sources[!merge->backward]->entry) <= 0);
    merge->cursor.entry = merge->sources[0]->entry;
    merge->cursor.skipped_tombstones = merge->sources[0]->skipped_tombstones;
    return PETAL_OK;
}

/* The same, after a move of the first source has given `moved`. */
PT_MUST_USE petal_status pt_merging_iter_place_first(pt_merging_iter *merge, petal_status moved);

PT_MUST_USE static inline petal_status pt_merging_iter_next(pt_merging_iter *merge, petal_error *error)
{
    PT_ASSERT(!merge->backward);
    pt_cursor *first = merge->sources[0];
    const petal_status moved = first->calls->next(first, error);
    /* One run holds most entries, so the first source usually stays first. */
    if (moved == PETAL_OK &&
        (merge->live == 1 || pt_slice_compare(first->entry->key, merge->sources[1]->entry->key) < 0))
        return pt_merging_iter_show_first(merge);
    return pt_merging_iter_place_first(merge, moved);
}

#endif
