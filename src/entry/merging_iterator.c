#include "entry/merging_iterator.h"

#include "base/alloc.h"

/* Moves source `index` back among the live ones, past those that are due before it. */
static inline void slide(pt_merging_iter *merge, size_t index)
{
    pt_cursor *moved = merge->sources[index];
    for (; index + 1 < merge->live; index++) {
        const int order = pt_entry_compare(moved->entry, merge->sources[index + 1]->entry);
        if (merge->backward ? order >= 0 : order <= 0)
            break;
        merge->sources[index] = merge->sources[index + 1];
    }
    merge->sources[index] = moved;
}

/* Takes note of how a move of source `index` ended. The live sources behind it must be in order. */
static inline petal_status place(pt_merging_iter *merge, size_t index, petal_status moved)
{
    if (moved == PETAL_OK) {
        slide(merge, index);
        return PETAL_OK;
    }
    if (moved != PETAL_NOT_FOUND)
        return moved;
    pt_cursor *ended = merge->sources[index];
    merge->live--;
    memmove(&merge->sources[index], &merge->sources[index + 1], (merge->live - index) * sizeof(pt_cursor *));
    merge->sources[merge->live] = ended;
    return PETAL_OK;
}

static petal_status seek_source(const pt_merging_iter *merge, pt_cursor *source, const petal_slice *key,
                                petal_error *error)
{
    return merge->backward ? source->calls->seek_before(source, key, error)
                           : source->calls->seek(source, *key, error);
}

static petal_status seek_all(pt_merging_iter *merge, bool backward, const petal_slice *key,
                             petal_error *error)
{
    merge->backward = backward;
    merge->live = merge->count;
    for (size_t i = merge->count; i-- > 0;)
        TRY(place(merge, i, seek_source(merge, merge->sources[i], key, error)));
    return pt_merging_iter_show_first(merge);
}

static petal_status merge_seek(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    return seek_all((pt_merging_iter *)cursor, false, &key, error);
}

static petal_status merge_seek_before(pt_cursor *cursor, const petal_slice *key, petal_error *error)
{
    return seek_all((pt_merging_iter *)cursor, true, key, error);
}

PT_NO_INLINE petal_status pt_merging_iter_place_first(pt_merging_iter *merge, petal_status moved)
{
    TRY(place(merge, 0, moved));
    return pt_merging_iter_show_first(merge);
}

static petal_status merge_next(pt_cursor *cursor, petal_error *error)
{
    return pt_merging_iter_next((pt_merging_iter *)cursor, error);
}

static petal_status merge_prev(pt_cursor *cursor, petal_error *error)
{
    PT_ASSERT(((pt_merging_iter *)cursor)->backward);
    pt_merging_iter *merge = (pt_merging_iter *)cursor;
    return pt_merging_iter_place_first(merge, merge->sources[0]->calls->prev(merge->sources[0], error));
}

static petal_status merge_skip_newer(pt_cursor *cursor, uint64_t visible, petal_error *error)
{
    pt_merging_iter *merge = (pt_merging_iter *)cursor;
    return pt_merging_iter_place_first(
        merge, merge->sources[0]->calls->skip_newer(merge->sources[0], visible, error));
}

static petal_status merge_skip_range(pt_cursor *cursor, pt_range_skip *skip, petal_error *error)
{
    pt_merging_iter *merge = (pt_merging_iter *)cursor;
    for (size_t i = merge->live; i-- > 0;) {
        pt_cursor *source = merge->sources[i];
        const bool inside = pt_bounds_contain(&skip->range.bounds, source->entry->key);
        TRY(place(merge, i, inside ? source->calls->skip_range(source, skip, error) : PETAL_OK));
    }
    return pt_merging_iter_show_first(merge);
}

static void merge_free(pt_cursor *cursor)
{
    pt_merging_iter *merge = (pt_merging_iter *)cursor;
    for (size_t i = 0; i < merge->count; i++)
        pt_cursor_free(merge->sources[i]);
    pt_free(merge);
}

pt_merging_iter *pt_merging_iter_new(size_t capacity)
{
    static const pt_cursor_calls calls = {.seek = merge_seek,
                                          .seek_before = merge_seek_before,
                                          .next = merge_next,
                                          .prev = merge_prev,
                                          .skip_newer = merge_skip_newer,
                                          .skip_range = merge_skip_range,
                                          .free = merge_free};
    pt_merging_iter *merge = pt_alloc_zeroed(1, sizeof *merge + capacity * sizeof(pt_cursor *));
    if (merge)
        merge->cursor.calls = &calls;
    return merge;
}

petal_status pt_merging_iter_take(pt_merging_iter *merge, pt_cursor *source, petal_error *error)
{
    if (!source)
        return pt_error_no_memory(error);
    merge->sources[merge->count++] = source;

    return PETAL_OK;
}
