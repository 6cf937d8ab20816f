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
#include "entry/range_index.h"

/* A seek costs about as much as this many steps, so after each this many it is worth looking
 * for a shortcut. */
#define PT_STEPS_PER_SEEK 8

typedef struct pt_cursor pt_cursor;

/* A request to jump over what a range tombstone hides. */
typedef struct pt_range_skip {
    pt_range_tombstone range;
    bool backward;   /* The cursor's direction. */
    uint64_t credit; /* How many entries a memtable may look at to find where it can land. It is used up. */
} pt_range_skip;

typedef struct pt_cursor_calls {
    /* To the newest entry of the first key >= `key`. */
    petal_status (*seek)(pt_cursor *cursor, petal_slice key, petal_error *error);
    /* To the oldest entry of the last key < `*key`; with NULL, of the last key of all. */
    petal_status (*seek_before)(pt_cursor *cursor, const petal_slice *key, petal_error *error);
    petal_status (*next)(pt_cursor *cursor, petal_error *error);
    petal_status (*prev)(pt_cursor *cursor, petal_error *error);
    /* Two shortcuts, which only memtables, runs and merges of those have. This one is `next` from an entry
     * that is newer than `visible`, and may also skip the entries of its key that are too. */
    petal_status (*skip_newer)(pt_cursor *cursor, uint64_t visible, petal_error *error);
    /* From an entry within the range's bounds, skips any number of the entries that it hides, even none. */
    petal_status (*skip_range)(pt_cursor *cursor, pt_range_skip *skip, petal_error *error);
    void (*free)(pt_cursor *cursor);
} pt_cursor_calls;

/* Each kind of cursor has this as its first member. */
struct pt_cursor {
    const pt_cursor_calls *calls;
    const pt_entry *entry; /* Good until the next move. */
    /* Belongs to the table that holds the entry, or is NULL. A reader adds the tombstones that it had to step
     * over, so that compaction learns where they cost time. */
    pt_counter *skipped_tombstones;
};

static inline void pt_cursor_free(pt_cursor *cursor)
{
    if (cursor)
        cursor->calls->free(cursor);
}

#endif
