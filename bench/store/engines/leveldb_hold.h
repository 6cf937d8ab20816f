/* LevelDB compacts the tables that lookups keep passing through, and has no setting to stop that. But it has
 * only one background thread in a process. While that thread is held, no store's tree can change. */
#ifndef BENCH_STORE_LEVELDB_HOLD_H
#define BENCH_STORE_LEVELDB_HOLD_H

/* It makes a small store beside the one at `path`. */
void hold_compactions(const char *path);
void release_compactions(void);

#endif
