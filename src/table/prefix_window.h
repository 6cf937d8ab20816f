/* "Not here" for a range of keys. If an iterator's bounds span only a few prefixes, a table's filter can be
 * asked about each one, and the table is skipped if it has none of them. With prefix_length 3:
 *
 *   bounds   [a7\xfe.., a8\x02)
 *   asks     the prefixes a7\xfe, a7\xff, a8\x00 and a8\x01, and the key a8, which is too short to have one
 *
 * Prefixes that end at a delimiter cannot be listed, so under that rule the bounds must lie within one.
 *
 * Invariant: every key within the bounds put one of the window's hashes in its table's filter. */
#ifndef PT_TABLE_PREFIX_WINDOW_H
#define PT_TABLE_PREFIX_WINDOW_H

#include "table/table.h"

/* Zero it and reset it. It is for one thread at a time. */
typedef struct pt_prefix_window {
    const pt_bounds *bounds;
    pt_prefix_rule rule; /* What the rest was worked out for. Each table has the rule it was written under. */
    bool is_narrow;      /* If not, the filters cannot help. */
    pt_buffer hashes, prefix;
} pt_prefix_window;

/* Borrows the bounds. Call it again after they change. */
static inline void pt_prefix_window_reset(pt_prefix_window *window, const pt_bounds *bounds)
{
    window->bounds = bounds;
    window->rule = (pt_prefix_rule){0};
}

void pt_prefix_window_deinit(pt_prefix_window *window);

/* `*maybe` is false only if the table surely has no key within the bounds. */
PT_MUST_USE petal_status pt_prefix_window_ask(pt_prefix_window *window, pt_table *table, bool *maybe,
                                              petal_error *error);

#endif
