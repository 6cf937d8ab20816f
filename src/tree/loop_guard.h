/* Steps alone always reach the end of a table. A jump is a seek, and in a table whose keys are out of order
 * it may land on entries that were already crossed, again and again. Checksums do not rule that out, and to
 * check the order would slow every step. So an iterator shows the guard each entry that it jumps from.
 *
 * This is Brent's cycle detection: it remembers the entry of jump number 2^k, and counts the returns to it.
 *
 * Invariant: in one direction and between the caller's seeks, a sound store has at most a few jumps from one
 * entry. */
#ifndef PT_TREE_LOOP_GUARD_H
#define PT_TREE_LOOP_GUARD_H

#include "base/error.h"
#include "base/hash.h"
#include "entry/entry.h"

#define PT_MOST_RETURNS 16

/* Zero it at each seek and change of direction. */
typedef struct pt_loop_guard {
    uint64_t jumps;
    uint64_t sequence, key_hash;
    unsigned returns;
} pt_loop_guard;

PT_MUST_USE static inline petal_status pt_loop_guard_jump(pt_loop_guard *guard, const pt_entry *from,
                                                          petal_error *error)
{
    const uint64_t jumps = guard->jumps++;
    if ((jumps & (jumps + 1)) == 0)
        *guard = (pt_loop_guard){guard->jumps, from->sequence, pt_hash(from->key), 0};
    else if (from->sequence == guard->sequence && pt_hash(from->key) == guard->key_hash &&
             ++guard->returns > PT_MOST_RETURNS)
        return pt_error_set(error, PETAL_CORRUPT,
                            "a table's keys are out of order; petal verify names the file");
    return PETAL_OK;
}

#endif
