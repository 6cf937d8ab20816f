/* Power cuts on the real file system. The replicas' library makes its own system calls, so it cannot use the
 * tests' simulated disk. Here the linker sends every sync through a model of what is durable.
 *
 * It promises what POSIX promises and no more. Syncing a file makes its bytes durable, and syncing a folder
 * its names. Of the rest, any part may be lost, but a rename is atomic. */
#ifndef TESTS_REPLICA_POWER_H
#define TESTS_REPLICA_POWER_H

#include <stdint.h>

/* All that is in `folder` now counts as durable. `watcher` runs before each sync, and may return an errno for
 * it to fail with. */
void power_watch(const char *folder, int (*watcher)(void));
void power_unwatch(void);

/* Makes `copy`: the folder, as a power cut now would leave it. Seed 0 keeps nothing that is unsynced. */
void power_cut(const char *copy, uint64_t seed);

#endif
