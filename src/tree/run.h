/* A run is tables whose key ranges do not overlap, in key order: one table of level 0, or a whole deeper
 * level. So a key has at most one table in each run, and fences find it without touching any:
 *
 *   fences:  smallest of table 0, largest of table 0, smallest of table 1, ...
 *
 * Each fence is a key's 8 bytes after the prefix that the whole run shares, as a number. A key whose number
 * lies strictly between a table's two fences lies inside that table. */
#ifndef PT_TREE_RUN_H
#define PT_TREE_RUN_H

#include "entry/cursor.h"
#include "table/prefix_window.h"
#include "table/reader.h"

typedef struct pt_run {
    pt_table *const *tables;
    size_t count;
    const uint64_t *fences;
    petal_slice prefix;
    unsigned level;
    uint64_t bytes; /* As pt_table_data_bytes counts them. */
    uint64_t filter_keys, largest_sequence;
} pt_run;

/* Some of a run's tables: begin <= index < end. */
typedef struct pt_span {
    size_t begin, end;
} pt_span;

/* Borrows at least one table, and room for twice as many fences. */
void pt_run_init(pt_run *run, unsigned level, pt_table *const *tables, size_t count, uint64_t *fences);

uint64_t pt_run_bytes(const pt_run *run, pt_span span);

/* The first table whose largest key is >= `key`, or `count`. */
size_t pt_run_first_reaching(const pt_run *run, petal_slice key);

/* The tables whose ranges meet these keys, both included; or these bounds. */
pt_span pt_run_overlap(const pt_run *run, petal_slice smallest, petal_slice largest);
pt_span pt_run_within(const pt_run *run, const pt_bounds *bounds);

/* The table whose range holds a key, or else the nearest one. */
typedef struct pt_run_place {
    pt_table *table;
    bool inside;
} pt_run_place;

/* By comparing whole keys, for when the fences cannot tell. */
pt_run_place pt_run_place_exactly(const pt_run *run, petal_slice key);

static inline pt_run_place pt_run_place_of(const pt_run *run, petal_slice key)
{
    const uint64_t head = pt_slice_head(key, run->prefix.size);
    /* The last table that does not start above the key, or the first of all. */
    const uint64_t *fence = run->fences;
    for (size_t count = run->count, half = count / 2; half > 0; count -= half, half = count / 2)
        fence = fence[2 * half] <= head ? fence + 2 * half : fence;
    pt_table *table = run->tables[(size_t)(fence - run->fences) / 2];
    const bool has_prefix = pt_slice_starts_with(key, run->prefix);
    if (PT_LIKELY(has_prefix && fence[0] < head && head < fence[1]))
        return (pt_run_place){table, true};
    if (has_prefix && fence[0] != head && fence[1] != head)
        return (pt_run_place){table, false};
    return pt_run_place_exactly(run, key);
}

static inline pt_table *pt_run_find(const pt_run *run, petal_slice key, bool *inside)
{
    const pt_run_place place = pt_run_place_of(run, key);
    *inside = place.inside;
    return place.table;
}

/* A cursor over a span, which it borrows. With a `window`, which it borrows too, it skips the tables
 * whose filters rule that out. NULL if memory is short. */
pt_cursor *pt_run_cursor_new(const pt_run *run, pt_span span, pt_read_mode mode, pt_prefix_window *window);

/* Gives such a cursor another span, which may be empty. Its next move must be a seek. It will skip the tables
 * whose entries are all newer than `visible`. */
void pt_run_cursor_set_span(pt_cursor *cursor, pt_span span, uint64_t visible);

#endif
