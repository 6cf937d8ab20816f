/* Has anything been written to these keys since a sequence? A put, a delete, a range delete and an ingest all
 * count, wherever they lie by now. Memtables and tables with nothing newer are skipped by their largest
 * sequence, so the usual answer comes from the active memtable's filter.
 *
 * Invariant: the answer is exact while a snapshot is registered at or before that sequence, because
 * compaction then keeps each key's newest entry, tombstone or not, and every newer range tombstone. Without
 * such a snapshot it is exact only if nothing newer has been flushed. */
#ifndef PT_TREE_CHANGES_H
#define PT_TREE_CHANGES_H

#include "tree/view.h"

/* Each of these sets `*changed`. */
PT_MUST_USE petal_status pt_view_key_changed(const pt_view *view, petal_slice key, uint64_t since,
                                             bool *changed, petal_error *error);
PT_MUST_USE petal_status pt_run_key_changed(const pt_run *run, petal_slice key, uint64_t hash, uint64_t since,
                                            bool *changed, petal_error *error);
PT_MUST_USE petal_status pt_view_span_changed(const pt_view *view, const pt_bounds *span, uint64_t since,
                                              bool *changed, petal_error *error);
PT_MUST_USE petal_status pt_memtable_span_changed(pt_memtable *memtable, const pt_bounds *span,
                                                  uint64_t since, bool *changed, petal_error *error);

#endif
