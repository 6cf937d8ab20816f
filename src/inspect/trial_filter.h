/* Builds, in memory, the filter that a table would have under other settings: the real filter code, over the
 * table's real keys.
 *
 * Invariant: the settings that a table was built with give that table's filter, bit for bit. */
#ifndef PT_INSPECT_TRIAL_FILTER_H
#define PT_INSPECT_TRIAL_FILTER_H

#include "db/db.h"

/* The hashes of one table's keys. A zeroed one is empty. */
typedef struct pt_key_hashes {
    pt_buffer hashes, last_key;
} pt_key_hashes;

void pt_key_hashes_deinit(pt_key_hashes *keys);

/* Called with each of a table's keys, in order. */
typedef void pt_key_visitor(void *context, petal_slice key);

/* Replaces the hashes with a table's. `visit` may be NULL. */
PT_MUST_USE petal_status pt_key_hashes_read(pt_key_hashes *keys, pt_table *table, pt_read_mode mode,
                                            pt_key_visitor *visit, void *context, petal_error *error);

/* Fills the filter, its budget and its bits from a caller's options, or else from the store's settings. */
PT_MUST_USE petal_status pt_trial_read_choice(petal_db *db, const petal_options *options,
                                              petal_what_if_result *choice, petal_error *error);

/* Whether the choice is the store's setting, and the tables were built under it. */
bool pt_trial_is_as_built(petal_db *db, const pt_version *version, const petal_what_if_result *choice);

/* The bits per key that a choice gives to a table of a run. `run_keys` has each run's filter_keys. */
double pt_trial_bits(const petal_what_if_result *choice, const pt_version *version, const uint64_t *run_keys,
                     size_t run, const pt_table *table);

/* For the caller to free. NULL if memory is short. */
uint64_t *pt_trial_run_keys(const pt_version *version);

#endif
