#include "db/directory/sharing.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "format/filename.h"
#include "os/clock.h"
#include "os/small_file.h"

#include <errno.h>

#define FILE_SIZE 512
_Static_assert(sizeof(pt_shared_page) <= FILE_SIZE, "the page lies within its file");
_Static_assert(offsetof(pt_shared_page, common) % 64 == 0, "the common state begins a cache line");

pt_sharing *pt_sharing_new(const pt_folder *folder, uint64_t timeout)
{
    pt_sharing *self = pt_alloc_lines(sizeof *self);
    if (self) {
        self->folder = folder;
        self->process = (uint64_t)pt_process_id();
        self->timeout = timeout;
        self->page = &self->stand_in;
    }
    return self;
}

void pt_sharing_free(pt_sharing *sharing)
{
    if (!sharing)
        return;
    pt_mapping_close(&sharing->mapping);
    pt_file_close(&sharing->file);
    for (unsigned i = 0; i < PT_SHARED_LOCKS; i++) {
        PT_ASSERT(sharing->locks[i].owner == 0);
        pt_file_close(&sharing->locks[i].file);
    }
    pt_free(sharing);
}

/* ---- The files ---- */

static petal_status open_files(pt_sharing *self, petal_error *error)
{
    static const char *const names[PT_SHARED_LOCKS] = {PT_SHARED_LOCK_NAMES};
    for (unsigned i = 0; i < PT_SHARED_LOCKS; i++)
        TRY(pt_file_open(&self->locks[i].file, self->folder, names[i], PT_OPEN_LOCK, error));
    TRY(pt_file_open(&self->file, self->folder, PT_SHARED_NAME, PT_OPEN_UPDATE, error));
    uint64_t size = 0;
    TRY(pt_folder_file_size(self->folder, PT_SHARED_NAME, &size, error));
    if (size < FILE_SIZE) {
        /* Under the lock, so that these zeros cannot land in a page that has come into use. */
        TRY(pt_sharing_lock(self, PT_COMMIT_LOCK, 0, error));
        petal_status status = pt_folder_file_size(self->folder, PT_SHARED_NAME, &size, error);
        if (status == PETAL_OK)
            status = pt_file_write_zeros(&self->file, size, FILE_SIZE, error);
        if (status == PETAL_OK) /* So that it keeps its space, for an open on a full disk. */
            status = pt_file_sync(&self->file, error);
        pt_sharing_unlock(self, PT_COMMIT_LOCK);
        TRY(status);
    }
    TRY(pt_mapping_share(&self->mapping, &self->file, FILE_SIZE, error));
    self->page = (pt_shared_page *)(void *)self->mapping.bytes;
    return PETAL_OK;
}

/* Handles that differ in any of these would not exclude each other, or would not see each other's page. */
static petal_status find_identity(const pt_sharing *self, uint64_t *identity, petal_error *error)
{
    pt_file_stat info;
    TRY(pt_folder_stat(self->folder, NULL, &info, error));
    *identity = pt_mix(pt_mix(pt_machine_id() + sizeof(pt_shared_page)) + info.inode);
    for (unsigned i = 0; i < PT_SHARED_LOCKS; i++) {
        TRY(pt_file_stat_of(&self->locks[i].file, &info, error));
        *identity = pt_mix(*identity + info.inode);
    }
    return PETAL_OK;
}

/* ---- Joining ---- */

static void reset_page(pt_shared_page *page, uint64_t identity)
{
    for (unsigned i = 0; i < PT_SHARED_LOCKS; i++)
        if (i != PT_COMMIT_LOCK)
            page->locks[i].holder = 0;
    page->identity = identity;
    page->turn_ends = 0;
    memset(&page->common, 0, sizeof page->common);
}

/* Under the commit lock. `*may_pass` says that PETAL_BUSY came from another shared handle. */
static petal_status enter(pt_sharing *self, pt_writer_locks *locks, bool *is_first, bool *may_pass,
                          petal_error *error)
{
    uint64_t identity = 0;
    TRY(find_identity(self, &identity, error));
    /* 1. From here no plain writer can come. So if others are here after this, the page is up to date. */
    TRY(pt_store_lock_as(self->folder, locks, PT_LOCK_TRY_SHARED, error));
    const petal_status others = pt_file_lock_byte(&self->file, PT_MEMBER_BYTE, PT_BYTE_TEST, error);
    *is_first = others != PETAL_BUSY;
    if (!*is_first && self->page->identity != identity)
        return pt_error_set(
            error, PETAL_BUSY,
            "%s is in use by handles that this one cannot join: they are on another machine or "
            "in a hard-linked copy, or a lock file has been deleted",
            self->folder->path);
    if (*is_first) {
        TRY(others);
        /* 2. Someone may have deleted SHARED. And a killed process loses its locks one by one. */
        pt_store_unlock(locks);
        *may_pass = true;
        TRY(pt_store_lock(self->folder, locks, error));
        TRY(pt_store_share_lock(locks, error));
        reset_page(self->page, identity);
    }
    return PETAL_OK;
}

static petal_status join(pt_sharing *self, pt_writer_locks *locks, bool *is_first, petal_error *error)
{
    if (!self->mapping.bytes)
        TRY(open_files(self, error));
    for (const uint64_t since = pt_stopwatch();;) {
        TRY(pt_sharing_lock(self, PT_COMMIT_LOCK, since, error));
        bool may_pass = false;
        const petal_status status = enter(self, locks, is_first, &may_pass, error);
        if (status == PETAL_OK)
            return PETAL_OK;
        pt_store_unlock(locks);
        pt_sharing_unlock(self, PT_COMMIT_LOCK);
        const uint64_t waited = pt_stopwatch() - since;
        if (status != PETAL_BUSY || !may_pass || waited >= PT_MIN(self->timeout, PT_SECOND))
            return status;
        pt_thread_sleep(pt_poll_interval(waited));
    }
}

petal_status pt_sharing_join(pt_sharing *sharing, pt_writer_locks *locks, bool *is_first, petal_error *error)
{
    petal_error failure = {0};
    const petal_status status = join(sharing, locks, is_first, &failure);
    if (status == PETAL_OK)
        return PETAL_OK;
    const int cause = failure.os_error;
    if (cause == ENOLCK || cause == ENOSYS || cause == ENOTSUP || cause == EINVAL || cause == ENODEV)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            ".shared needs a file system with locks and shared mappings: %s",
                            failure.message);
    return pt_error_copy(error, &failure);
}

petal_status pt_sharing_stay(pt_sharing *sharing, petal_error *error)
{
    return pt_file_lock_byte(&sharing->file, PT_MEMBER_BYTE, PT_BYTE_HOLD, error);
}

bool pt_sharing_is_alone(const pt_sharing *sharing)
{
    return pt_file_lock_byte(&sharing->file, PT_MEMBER_BYTE, PT_BYTE_TEST, NULL) == PETAL_OK;
}

/* Closing alone would leave the byte to a forked child. */
void pt_sharing_leave(pt_sharing *sharing, pt_writer_locks *locks)
{
    if (pt_file_is_open(&sharing->file))
        pt_ignore(pt_file_lock_byte(&sharing->file, PT_MEMBER_BYTE, PT_BYTE_RELEASE, NULL));
    pt_store_unlock(locks);
}
