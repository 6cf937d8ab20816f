/* The counting filter (Fan, Cao, Almeida and Broder, 2000) counts the probes that met each cell, so that
 * removing an item leaves the others' cells nonzero.
 *
 * Invariant: a counter is exact, or it is 15 and never changes again. Past 15 the true count is lost, and
 * counting down from there could reach zero while items still need the cell. */
#ifndef PT_BLOOM_COUNTING_H
#define PT_BLOOM_COUNTING_H

#include "bloom/stage.h"

/* Adding returns "was new", and removing "changed something". */
bool pt_counting_add(const pt_stage *stage, uint64_t hash);
bool pt_counting_may_contain(const pt_stage *stage, uint64_t hash);
bool pt_counting_remove(const pt_stage *stage, uint64_t hash);
void pt_counting_merge(const pt_stage *stage, const pt_stage *other);

#endif
