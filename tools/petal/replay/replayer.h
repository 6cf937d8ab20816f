/* Gives each pass a store of its own in the scratch folder, in the state in which the trace begins: empty or
 * a copy of --onto, with the keys that the trace shows to have existed, and with a cold cache.
 *
 * Invariant: the store that --onto names is only ever opened read-only, and every pass starts from one copy.
 */
#ifndef COMMAND_REPLAY_REPLAYER_H
#define COMMAND_REPLAY_REPLAYER_H

#include "replay/pass.h"

typedef struct replayer {
    workload *work;
    const char *folder;
    const char *onto; /* Or NULL. */
    bool rewrite;     /* Compact each copy first, so that its tables have the pass's settings. */

    uint64_t table_reads;  /* In all passes, and in all the work around them. */
    uint64_t stored_first; /* The keys that existed before the trace, less those that --onto has. */
    uint64_t live_bytes;   /* The keys and values that the trace leaves. */

    /* Private. */
    value_source values;
    size_t passes;
} replayer;

/* Set the first four fields of a zeroed replayer. Call replayer_deinit also after a failure. */
petal_status replayer_init(replayer *self, const petal_options *settings, petal_error *error);
void replayer_deinit(replayer *self);

/* Runs a pass with these options. On a sample, it scales the memtable and the cache to match. */
petal_status replayer_run(replayer *self, const petal_options *options, replay_pass *counted,
                          petal_error *error);

/* The options in force for a pass over this share of the keys. */
petal_options options_for_share(const petal_options *options, double share);

#endif
