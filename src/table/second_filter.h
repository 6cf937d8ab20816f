/* A table's second filter: a Bloom filter of the same keys under another seed. It is asked only after the
 * first has said "maybe", and rules out 99 in 100 of that one's false positives.
 *
 * It stays on disk until false positives have cost as much as loading it. It is then read whole, checked, and
 * cut into pages that go into the block cache. Only a "no" counts as a hit there. So a page stays for as long
 * as it spares reads, like any block, and the cache needs no rule of its own for filters. The idea of a
 * further filter for hot tables is ElasticBF's (Li and others, USENIX ATC 2019).
 *
 * Invariant: it is only ever a shortcut. A page that is missing, or a filter that cannot be read, means that
 * the table is searched. */
#ifndef PT_TABLE_SECOND_FILTER_H
#define PT_TABLE_SECOND_FILTER_H

#include "table/table.h"

/* A first filter with so many bits per key has too few false positives to need one. */
#define PT_BITS_WITHOUT_SECOND_FILTER 16

/* Replaces the contents of `out` with the second filter of these hashes. */
PT_MUST_USE petal_status pt_second_filter_encode(const pt_table *table, const uint64_t *hashes, size_t count,
                                                 pt_buffer *out, petal_error *error);

/* What it would answer. This changes nothing. */
petal_filter_answer pt_second_filter_peek(const pt_table *table, uint64_t hash);

/* The same for a lookup, whose answer decides how long the filter is kept and asked. */
petal_filter_answer pt_second_filter_ask(pt_table *table, uint64_t hash);

/* Loads it now, if there is one and it fits. */
PT_MUST_USE petal_status pt_second_filter_load(pt_table *table, petal_error *error);

/* Takes note of a search for a key that the table lacks, and loads the filter if that has become worth it. */
void pt_second_filter_note_false_positive(pt_table *table, uint64_t hash, bool cost_a_read);

#endif
