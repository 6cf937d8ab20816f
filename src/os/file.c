#include "os/file.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "os/mutex.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define ALL_PERMISSIONS UINT32_C(0777)
#define OWNER_USES_FOLDER UINT32_C(0700)
#define OWNER_USES_FILE UINT32_C(0600)

/* Calls the VFS until no signal interrupts it, and leaves the errno in `result`. */
#define CALL(result, vfs, function, ...)                                                                     \
    do                                                                                                       \
        (result) = (pt_mutex_assert_none_from(PT_RANK_SCHEDULER), (vfs)->function(vfs, __VA_ARGS__));        \
    while ((result) == EINTR)

static petal_status outcome(int failure, const char *doing, const pt_folder *folder, const char *name,
                            petal_error *error)
{
    if (!failure)
        return PETAL_OK;
    return pt_error_os(error, failure, "%s %s%s%s", doing, folder->path, *name ? "/" : "", name);
}

/* A failure of the system that means something more exact to the caller. */
static petal_status restate(petal_status status, petal_error *error)
{
    if (error)
        error->status = status;
    return status;
}

static bool has_spared_descriptors(const pt_folder *folder, int failure)
{
    const bool is_short = (failure == EMFILE || failure == ENFILE) && folder->spare_descriptors;
    if (is_short)
        folder->spare_descriptors(folder->spare_context);
    return is_short;
}

static petal_status open_folder(pt_folder *folder, bool create, petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, open, PT_CURRENT_FOLDER, folder->path, PT_OPEN_FOLDER, &folder->descriptor);
    if (failure == ENOENT && create) {
        CALL(failure, folder->vfs, make_folder, PT_CURRENT_FOLDER, folder->path);
        if (failure && failure != EEXIST) {
            const petal_status status = outcome(failure, "making the folder", folder, "", error);
            return failure == ENOENT ? restate(PETAL_INVALID, error) : status;
        }
        CALL(failure, folder->vfs, open, PT_CURRENT_FOLDER, folder->path, PT_OPEN_FOLDER,
             &folder->descriptor);
    }
    const petal_status status = outcome(failure, "opening the folder", folder, "", error);
    if (failure == ENOTDIR || failure == ENAMETOOLONG || failure == EILSEQ)
        return restate(PETAL_INVALID, error);
    return failure == ENOENT ? restate(PETAL_NOT_FOUND, error) : status;
}

petal_status pt_folder_open(pt_folder *folder, const pt_vfs *vfs, const char *path, bool create,
                            petal_error *error)
{
    size_t size = strlen(path);
    /* On Windows, C:/ is a root and C: is not. */
    while (size > 1 && strchr(PT_PATH_SEPARATORS, path[size - 1]) && path[size - 2] != ':')
        size--;
    *folder = (pt_folder){.vfs = vfs, .path = pt_alloc_zeroed(size + 1, 1)};
    if (!folder->path)
        return pt_error_no_memory(error);
    memcpy(folder->path, path, size);
    const petal_status status = open_folder(folder, create, error);
    if (status != PETAL_OK) {
        pt_free(folder->path);
        *folder = (pt_folder){0};
    }
    return status;
}

void pt_folder_close(pt_folder *folder)
{
    if (folder->path)
        folder->vfs->close(folder->vfs, folder->descriptor);
    pt_free(folder->path);
    *folder = (pt_folder){0};
}

static petal_status sync_folder(const pt_folder *folder, int descriptor, const char *name, petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, sync, descriptor);
    /* EINVAL: this file system has no such thing as syncing a folder. */
    return outcome(failure == EINVAL ? 0 : failure, "syncing the folder", folder, name, error);
}

petal_status pt_folder_sync(const pt_folder *folder, petal_error *error)
{
    return sync_folder(folder, folder->descriptor, "", error);
}

petal_status pt_folder_sync_parent(const pt_folder *folder, petal_error *error)
{
    int parent = -1;
    int failure = 0;
    CALL(failure, folder->vfs, open, folder->descriptor, "..", PT_OPEN_FOLDER, &parent);
    if (failure == EACCES)
        return PETAL_OK; /* We were given this folder and no more; its name is its owner's business. */
    TRY(outcome(failure, "opening the folder", folder, "..", error));
    const petal_status status = sync_folder(folder, parent, "..", error);
    folder->vfs->close(folder->vfs, parent);
    return status;
}

/* After an interruption the listing starts again, so a visitor may meet a name twice. */
petal_status pt_folder_list(const pt_folder *folder, pt_name_visitor *visit, void *context,
                            petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, list, folder->descriptor, visit, context);
    if (has_spared_descriptors(folder, failure))
        CALL(failure, folder->vfs, list, folder->descriptor, visit, context);
    return outcome(failure, "listing", folder, "", error);
}

petal_status pt_folder_file_size(const pt_folder *folder, const char *name, uint64_t *size,
                                 petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, size, folder->descriptor, name, size);
    const petal_status status = outcome(failure, "looking for", folder, name, error);
    return failure == ENOENT ? restate(PETAL_NOT_FOUND, error) : status;
}

petal_status pt_folder_stat(const pt_folder *folder, const char *name, pt_file_stat *info, petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, stat_file, folder->descriptor, name, info);
    const petal_status status = outcome(failure, "looking for", folder, name ? name : "", error);
    return failure == ENOENT ? restate(PETAL_NOT_FOUND, error) : status;
}

petal_status pt_folder_take_access(const pt_folder *folder, const pt_folder *like, bool only_narrow,
                                   petal_error *error)
{
    pt_file_stat wanted;
    pt_file_stat now;
    TRY(pt_folder_stat(like, NULL, &wanted, error));
    TRY(pt_folder_stat(folder, NULL, &now, error));
    wanted.mode =
        (only_narrow ? now.mode & (wanted.mode | ~ALL_PERMISSIONS) : wanted.mode) | OWNER_USES_FOLDER;
    int failure = 0;
    CALL(failure, folder->vfs, set_access, folder->descriptor, &wanted);
    return outcome(failure, "setting the mode of", folder, "", error);
}

petal_status pt_folder_rename(const pt_folder *folder, const char *name, const char *new_name,
                              petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, rename, folder->descriptor, name, folder->descriptor, new_name);
    return outcome(failure, "renaming", folder, name, error);
}

bool pt_folder_try_link(const pt_folder *from, const char *name, const pt_folder *to, const char *new_name)
{
    int failure = 0;
    CALL(failure, from->vfs, link, from->descriptor, name, to->descriptor, new_name);
    return failure == 0;
}

petal_status pt_folder_remove(const pt_folder *folder, const char *name, petal_error *error)
{
    int failure = 0;
    CALL(failure, folder->vfs, remove, folder->descriptor, name);
    return outcome(failure == ENOENT ? 0 : failure, "deleting", folder, name, error);
}

/* The file starts out private, so that nobody can open it before it has the model's mode. Gives an errno. */
static int create_like_model(const pt_folder *folder, const char *name, pt_open_mode mode, int *file)
{
    const pt_vfs *vfs = folder->vfs;
    const pt_folder *model_folder = folder->model_folder ? folder->model_folder : folder;
    pt_file_stat model;
    int failure = 0;
    CALL(failure, vfs, stat_file, model_folder->descriptor, folder->model.text, &model);
    const bool has_model = failure == 0;
    if (has_model)
        CALL(failure, vfs, open_private, folder->descriptor, name, PT_OPEN_CREATE, file);
    if (has_model ? failure == EEXIST && mode != PT_OPEN_CREATE : failure == ENOENT) {
        CALL(failure, vfs, open, folder->descriptor, name, mode, file);
        return failure;
    }
    if (failure)
        return failure;
    model.mode = (model.mode & ALL_PERMISSIONS) | OWNER_USES_FILE;
    CALL(failure, vfs, set_access, *file, &model);
    if (failure) {
        vfs->remove(vfs, folder->descriptor, name);
        vfs->close(vfs, *file);
    }
    return failure;
}

static petal_status no_direct_reads(const pt_folder *folder, petal_error *error)
{
    return pt_error_set(error, PETAL_UNSUPPORTED,
                        "the file system of %s has no direct reads, which .direct_reads asks for",
                        folder->path);
}

static int open_descriptor(const pt_folder *folder, const char *name, pt_open_mode mode, bool exists,
                           int *file)
{
    if (!exists && folder->model.text[0])
        return create_like_model(folder, name, mode, file);
    int failure = 0;
    CALL(failure, folder->vfs, open, folder->descriptor, name, mode, file);
    return failure;
}

static petal_status open_unlisted(pt_file *file, const pt_folder *folder, const char *name, pt_open_mode mode,
                                  bool may_spare, petal_error *error)
{
    *file = (pt_file){.direct = mode == PT_OPEN_DIRECT};
    const bool exists = mode == PT_OPEN_READ || mode == PT_OPEN_DIRECT || mode == PT_OPEN_APPEND;
    int failure = open_descriptor(folder, name, mode, exists, &file->descriptor);
    if (may_spare && has_spared_descriptors(folder, failure))
        failure = open_descriptor(folder, name, mode, exists, &file->descriptor);
    if (!failure) {
        file->folder = folder;
        (void)snprintf(file->name.text, sizeof file->name.text, "%s", name);
        return PETAL_OK;
    }
    if (failure == EINVAL && file->direct)
        return no_direct_reads(folder, error);
    const petal_status status = outcome(failure, exists ? "opening" : "creating", folder, name, error);
    return failure == ENOENT && exists ? restate(PETAL_CORRUPT, error) : status;
}

petal_status pt_file_open(pt_file *file, const pt_folder *folder, const char *name, pt_open_mode mode,
                          petal_error *error)
{
    TRY(open_unlisted(file, folder, name, mode, true, error));
    pt_descriptors_add(folder->descriptors, folder->vfs, file->descriptor);
    return PETAL_OK;
}

petal_status pt_file_open_once(pt_file *file, const pt_folder *folder, const char *name, pt_open_mode mode,
                               petal_error *error)
{
    TRY(open_unlisted(file, folder, name, mode, false, error));
    pt_descriptors_add(folder->descriptors, folder->vfs, file->descriptor);
    return PETAL_OK;
}

static petal_status read_some(const pt_file *file, uint64_t offset, uint8_t *bytes, size_t size, size_t *done,
                              petal_error *error)
{
    int failure = 0;
    CALL(failure, file->folder->vfs, read, file->descriptor, offset, bytes, size, done);
    if (failure == EINVAL && file->direct)
        return no_direct_reads(file->folder, error);
    return outcome(failure, "reading", file->folder, file->name.text, error);
}

/* Asks for `size` bytes, and is content with `needed`. */
static petal_status read_at_least(const pt_file *file, uint64_t offset, uint8_t *bytes, size_t size,
                                  size_t needed, petal_error *error)
{
    for (size_t total = 0; total < needed;) {
        size_t done = 0;
        TRY(read_some(file, offset + total, bytes + total, size - total, &done, error));
        if (done == 0)
            return pt_error_set(error, PETAL_CORRUPT, "%s/%s: the file ends too soon, at offset %" PRIu64,
                                file->folder->path, file->name.text, offset + total);
        total += done;
    }
    return PETAL_OK;
}

petal_status pt_file_read(const pt_file *file, uint64_t offset, void *bytes, size_t size, petal_error *error)
{
    const pt_folder *folder = file->folder;
    return folder->reader ? folder->reader(folder->reader_context, file, offset, bytes, size, error)
                          : pt_file_read_plainly(file, offset, bytes, size, error);
}

petal_status pt_file_read_plainly(const pt_file *file, uint64_t offset, void *bytes, size_t size,
                                  petal_error *error)
{
    if (!file->direct)
        return read_at_least(file, offset, bytes, size, size, error);

    const size_t lead = (size_t)(offset % PT_DIRECT_ALIGNMENT);
    const size_t span = (lead + size + PT_DIRECT_ALIGNMENT - 1) / PT_DIRECT_ALIGNMENT * PT_DIRECT_ALIGNMENT;
    uint8_t *aligned = pt_alloc_aligned(PT_DIRECT_ALIGNMENT, span);
    if (!aligned)
        return pt_error_no_memory(error);
    const petal_status status = read_at_least(file, offset - lead, aligned, span, lead + size, error);
    if (status == PETAL_OK)
        memcpy(bytes, aligned + lead, size);
    pt_free(aligned);
    return status;
}

petal_status pt_folder_read(const pt_folder *folder, const char *name, uint64_t offset, void *bytes,
                            size_t size, petal_error *error)
{
    pt_file file;
    /* It is open too briefly to be worth the system call that registering it would take. */
    TRY(open_unlisted(&file, folder, name, PT_OPEN_READ, true, error));
    const petal_status status = pt_file_read(&file, offset, bytes, size, error);
    pt_file_close(&file);
    return status;
}

petal_status pt_file_read_all(const pt_file *file, uint64_t guess, uint64_t limit, pt_buffer *out,
                              petal_error *error)
{
    for (size_t done = 1; done > 0 && out->size <= limit; out->size += done) {
        if (!pt_buffer_reserve(out, out->size ? 1 : (size_t)guess + 1))
            return pt_error_no_memory(error);
        TRY(read_some(file, out->size, out->data + out->size, out->capacity - out->size, &done, error));
    }
    return PETAL_OK;
}

petal_status pt_file_append(const pt_file *file, petal_slice bytes, petal_error *error)
{
    for (size_t total = 0; total < bytes.size;) {
        size_t done = 0;
        int failure = 0;
        CALL(failure, file->folder->vfs, append, file->descriptor, (const uint8_t *)bytes.data + total,
             bytes.size - total, &done);
        TRY(outcome(failure || done ? failure : ENOSPC, "writing", file->folder, file->name.text, error));
        total += done;
    }
    return PETAL_OK;
}

petal_status pt_file_write(const pt_file *file, uint64_t offset, petal_slice bytes, petal_error *error)
{
    for (size_t total = 0; total < bytes.size;) {
        size_t done = 0;
        int failure = 0;
        CALL(failure, file->folder->vfs, write, file->descriptor, offset + total,
             (const uint8_t *)bytes.data + total, bytes.size - total, &done);
        TRY(outcome(failure || done ? failure : ENOSPC, "writing", file->folder, file->name.text, error));
        total += done;
    }
    return PETAL_OK;
}

petal_status pt_file_truncate(const pt_file *file, uint64_t size, petal_error *error)
{
    int failure = 0;
    CALL(failure, file->folder->vfs, truncate, file->descriptor, size);
    return outcome(failure, "shortening", file->folder, file->name.text, error);
}

void pt_file_start_writeback(const pt_file *file)
{
    file->folder->vfs->start_writeback(file->folder->vfs, file->descriptor);
}

petal_status pt_file_sync(const pt_file *file, petal_error *error)
{
    int failure = 0;
    CALL(failure, file->folder->vfs, sync, file->descriptor);
    return outcome(failure, "syncing", file->folder, file->name.text, error);
}

petal_status pt_file_lock(const pt_file *file, pt_lock_mode mode, petal_error *error)
{
    const pt_folder *folder = file->folder;
    int failure = 0;
    CALL(failure, folder->vfs, lock, file->descriptor, mode);
    if (failure != EWOULDBLOCK)
        return outcome(failure, "locking", folder, file->name.text, error);
    char holder[32] = "another handle or process";
    const long process = error ? folder->vfs->lock_holder(folder->vfs, file->descriptor) : 0;
    if (process)
        (void)snprintf(holder, sizeof holder, "process %ld", process);
    return pt_error_set(error, PETAL_BUSY, "%s is in use: %s has it open", folder->path, holder);
}

petal_status pt_file_try_lock(const pt_file *file, petal_error *error)
{
    int failure = 0;
    CALL(failure, file->folder->vfs, lock, file->descriptor, PT_LOCK_TRY_EXCLUSIVE);
    return failure == EWOULDBLOCK ? PETAL_BUSY
                                  : outcome(failure, "locking", file->folder, file->name.text, error);
}

petal_status pt_file_lock_byte(const pt_file *file, uint64_t offset, pt_byte_lock action, petal_error *error)
{
    int failure = 0;
    CALL(failure, file->folder->vfs, lock_byte, file->descriptor, offset, action);
    if (failure == EWOULDBLOCK && action == PT_BYTE_TEST)
        return PETAL_BUSY;
    return outcome(failure, "locking", file->folder, file->name.text, error);
}

petal_status pt_file_stat_of(const pt_file *file, pt_file_stat *info, petal_error *error)
{
    int failure = 0;
    CALL(failure, file->folder->vfs, stat_file, file->descriptor, NULL, info);
    return outcome(failure, "looking for", file->folder, file->name.text, error);
}

petal_status pt_file_has_name(const pt_file *file, bool *has_name, petal_error *error)
{
    const pt_folder *folder = file->folder;
    pt_file_stat own;
    pt_file_stat named;
    int failure = 0;
    CALL(failure, folder->vfs, stat_file, folder->descriptor, file->name.text, &named);
    if (!failure)
        CALL(failure, folder->vfs, stat_file, file->descriptor, NULL, &own);
    *has_name = !failure && pt_same_file(&own, &named);
    return outcome(failure == ENOENT ? 0 : failure, "looking for", folder, file->name.text, error);
}

petal_status pt_file_close_written(pt_file *file, petal_error *error)
{
    const pt_folder *folder = file->folder;
    if (!folder)
        return PETAL_OK;
    file->folder = NULL;
    pt_descriptors_remove(folder->descriptors, file->descriptor);
    const int failure = folder->vfs->close(folder->vfs, file->descriptor);
    return outcome(failure == EINTR ? 0 : failure, "closing", folder, file->name.text, error);
}

petal_status pt_file_finish(pt_file *file, petal_error *error)
{
    TRY(pt_file_sync(file, error));
    return pt_file_close_written(file, error);
}

void pt_file_close(pt_file *file)
{
    pt_ignore(pt_file_close_written(file, NULL));
}
