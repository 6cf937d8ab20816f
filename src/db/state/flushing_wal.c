#include "db/state/flushing_wal.h"

#include "db/directory/locks.h"

void pt_flushing_wal_init(pt_flushing_wal *self)
{
    *self = (pt_flushing_wal){.mutex = PT_MUTEX_INIT(PT_RANK_FILE)};
}

void pt_flushing_wal_deinit(pt_flushing_wal *self)
{
    pt_wal_writer_close(&self->writer);
    pt_mutex_deinit(&self->mutex);
}

void pt_flushing_wal_take(pt_flushing_wal *self, pt_wal_writer *wal)
{
    pt_mutex_lock(&self->mutex);
    PT_ASSERT(!pt_wal_writer_is_open(&self->writer));
    self->writer = *wal;
    pt_mutex_unlock(&self->mutex);
    *wal = (pt_wal_writer){0};
}

void pt_flushing_wal_close(pt_flushing_wal *self)
{
    pt_mutex_lock(&self->mutex);
    pt_wal_writer_close(&self->writer);
    pt_mutex_unlock(&self->mutex);
}

petal_status pt_flushing_wal_sync(pt_flushing_wal *self, const _Atomic uint64_t *first_wal,
                                  petal_error *error)
{
    petal_status status = PETAL_OK;
    pt_mutex_lock(&self->mutex);
    if (pt_wal_writer_is_open(&self->writer)) {
        status = pt_file_sync(&self->writer.file, error);
        petal_error gone;
        if (status == PETAL_OK && pt_store_check_wal(&self->writer.file, &gone) != PETAL_OK &&
            self->writer.id.number >= *first_wal)
            status = pt_error_copy(error, &gone);
        pt_wal_writer_close(&self->writer);
    }
    pt_mutex_unlock(&self->mutex);
    return status;
}
