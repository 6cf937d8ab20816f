/* The WAL of the memtable that is being flushed. Its writes are not yet in a table, so a later .sync write
 * must still be able to sync it. It is closed by that sync or by the flush, whichever comes first. */
#ifndef PT_DB_STATE_FLUSHING_WAL_H
#define PT_DB_STATE_FLUSHING_WAL_H

#include "os/mutex.h"
#include "wal/wal.h"

#include <stdatomic.h>

typedef struct pt_flushing_wal {
    pt_mutex mutex;
    pt_wal_writer writer;
} pt_flushing_wal;

void pt_flushing_wal_init(pt_flushing_wal *self);
void pt_flushing_wal_deinit(pt_flushing_wal *self);

/* Leaves `wal` zeroed. */
void pt_flushing_wal_take(pt_flushing_wal *self, pt_wal_writer *wal);
void pt_flushing_wal_close(pt_flushing_wal *self);

/* `first_wal` is the state's. A WAL before it may rightly have been deleted. */
PT_MUST_USE petal_status pt_flushing_wal_sync(pt_flushing_wal *self, const _Atomic uint64_t *first_wal,
                                              petal_error *error);

#endif
