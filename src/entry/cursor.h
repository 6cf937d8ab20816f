/* The one iterator interface. A cursor walks entries in order, every version and tombstone included:
 * memtables, runs of tables and merges of those all look like this.
 *
 * A move gives PETAL_OK on an entry, PETAL_NOT_FOUND past the end, or a failure. A cursor keeps its
 * direction: `next` follows `seek`, and `prev` follows `seek_before`, each only from an entry. To turn round,
 * seek again. */
#ifndef PT_ENTRY_CURSOR_H
#define PT_ENTRY_CURSOR_H

#include "base/counter.h"
#include "base/error.h"
#include "entry/entry.h"

typedef struct pt_cursor pt_cursor;

typedef struct pt_cursor_calls {
    /* To the newest entry of the first key >= `key`. */
    petal_status (*seek)(pt_cursor *cursor, petal_slice key, petal_error *error);
    /* To the oldest entry of the last key < `*key`; with NULL, of the last key of all. */
    petal_status (*seek_before)(pt_cursor *cursor, const petal_slice *key, petal_error *error);
    petal_status (*next)(pt_cursor *cursor, petal_error *error);
    petal_status (*prev)(pt_cursor *cursor, petal_error *error);
    void (*free)(pt_cursor *cursor);
} pt_cursor_calls;

/* Each kind of cursor has this as its first member. */
struct pt_cursor {
    const pt_cursor_calls *calls;
    const pt_entry *entry;     /* Good until the next move. */
    uint64_t largest_sequence; /* No entry of this cursor has a larger one. */
    /* Belongs to the memtable or table that holds the entry. A reader adds the dead entries that it had to
     * step over, so that compaction learns where they cost time. May be NULL. */
    pt_counter *stepped_over;
};

static inline void pt_cursor_free(pt_cursor *cursor)
{
    if (cursor)
        cursor->calls->free(cursor);
}

#endif
