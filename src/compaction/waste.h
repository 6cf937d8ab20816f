/* Measuring what each table wastes, in space and in readers' time. This is the one step of picking that reads
 * files. It tests each table's sample of entries against the newer runs' filters, and reads a block only
 * where one says "maybe".
 *
 * Invariant: bytes count as dead only if a compaction that ran now would drop them. So the job that they pay
 * for removes them. */
#ifndef PT_COMPACTION_WASTE_H
#define PT_COMPACTION_WASTE_H

#include "compaction/drop.h"
#include "memtable/memtable.h"

typedef struct pt_waste {
    uint64_t dead_bytes; /* A rewrite of this table alone would drop them. */
    /* These go only once the newer entries that hide them have come down to this table. `hidden_by` is the
     * highest table that has any of those, as an index in the version's tables. */
    uint64_t hidden_bytes;
    size_t hidden_by;
    uint64_t hidden_after_flush; /* Further bytes, which the memtable hides. */
    uint64_t tombstone_bytes;    /* These go only once this table has gone down to what they hide. */
    /* Its share of the range tombstones' memory, which it keeps in use until it is rewritten. */
    uint64_t range_bytes;

    uint64_t checks;             /* Lookups that asked its filter, and then had to go on. */
    uint64_t seeks;              /* By iterators. */
    uint64_t skipped_tombstones; /* By iterators. 0 while a snapshot may need them. */
} pt_waste;

/* Fills one pt_waste for each of the version's tables. `memtable` may be NULL. Only one thread at a time may
 * do this for a store. */
PT_MUST_USE petal_status pt_measure_waste(const pt_version *version, const pt_memtable *memtable,
                                          const pt_horizon *horizon, pt_waste *waste, petal_error *error);

/* Roughly, the bytes of a memtable, and so of its WAL, that a flush would leave out. */
uint64_t pt_memtable_dead_bytes(const pt_memtable *memtable, const pt_horizon *horizon);

#endif
