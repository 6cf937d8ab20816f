/* Gives each pass a store of its own in the scratch folder, in the state in which the trace begins: empty or
 * a copy of --onto, with the keys that the trace shows to have existed, and with a cold cache.
 *
 * Invariant: the store that --onto names is only ever opened read-only, and every pass starts from one copy.
 */
#ifndef COMMAND_REPLAY_REPLAYER_H
#define COMMAND_REPLAY_REPLAYER_H

#include "replay/pass.h"

#define MOST_RUNS 20

/* Set the first four fields of a zeroed one. */
typedef struct replayer {
    player player;
    const char *onto; /* Or NULL. */
    size_t runs;      /* To deal its keys into, or 0 to keep its own. */
    bool rewrite;     /* Give the tables of each copy the pass's settings. */

    uint64_t table_reads;  /* In all passes, and in all the work around them. */
    uint64_t stored_first; /* The keys that existed before the trace, less those that --onto has. */
    uint64_t live_bytes;   /* The keys and values that the trace leaves. */
    size_t passes;
} replayer;

/* Call replayer_deinit also after a failure. */
petal_status replayer_init(replayer *self, const petal_options *settings, petal_error *error);
void replayer_deinit(replayer *self);

/* Runs a pass with these options. On a sample, it scales the memtable and the cache to match. */
petal_status replayer_run(replayer *self, const petal_options *options, replay_pass *counted,
                          petal_error *error);

/* The options in force for a pass over this share of the keys. */
petal_options options_for_share(const petal_options *options, double share);

/* The sorted runs that random writes leave, on average, with so many bytes of keys and values. */
size_t usual_runs(uint64_t bytes, uint64_t memtable_size);

#endif
