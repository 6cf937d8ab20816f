/* Folders and files over the VFS: whole transfers, and errors that name the file.
 * A zeroed folder or file is closed, and may be closed again. */
#ifndef PT_OS_FILE_H
#define PT_OS_FILE_H

#include "base/buffer.h"
#include "os/descriptors.h"

/* The name of one of our files. */
typedef struct pt_name {
    char text[32];
} pt_name;

struct pt_file;
typedef petal_status pt_file_reader(void *context, const struct pt_file *file, uint64_t offset, void *bytes,
                                    size_t size, petal_error *error);

typedef struct pt_folder {
    const pt_vfs *vfs;
    char *path; /* For messages only. */
    int descriptor;

    /* A new file gets the owner, group and mode that the file `model` has at the time, whoever makes it and
     * under whatever umask. The model lies in `model_folder`, or here if that is NULL. Without a model, the
     * umask decides. */
    pt_name model;
    const struct pt_folder *model_folder;

    /* If it is set, pt_file_read goes through this, which may read around bad sectors. */
    pt_file_reader *reader;
    void *reader_context;

    pt_descriptors *descriptors; /* If it is set, the folder's open files are registered there. */
    /* If it is set, it is asked to close some that are only cached, when the process has none left. */
    void (*spare_descriptors)(void *context);
    void *spare_context;
} pt_folder;

typedef struct pt_file {
    const pt_folder *folder;
    pt_name name;
    int descriptor;
    bool direct;
} pt_file;

/* Gives PETAL_NOT_FOUND, with a message, if there is no such folder and `create` is not set. */
PT_MUST_USE petal_status pt_folder_open(pt_folder *folder, const pt_vfs *vfs, const char *path, bool create,
                                        petal_error *error);
void pt_folder_close(pt_folder *folder);

/* Makes the folder's creates, renames and deletes durable; or the folder's own name in its parent. */
PT_MUST_USE petal_status pt_folder_sync(const pt_folder *folder, petal_error *error);
PT_MUST_USE petal_status pt_folder_sync_parent(const pt_folder *folder, petal_error *error);

/* Gives a folder the owner, group and mode of another. With `only_narrow` it gains no permission bit. */
PT_MUST_USE petal_status pt_folder_take_access(const pt_folder *folder, const pt_folder *like,
                                               bool only_narrow, petal_error *error);

/* As the VFS's `stat_file`. A missing file gives PETAL_NOT_FOUND, with a message. */
PT_MUST_USE petal_status pt_folder_stat(const pt_folder *folder, const char *name, pt_file_stat *info,
                                        petal_error *error);

static inline bool pt_same_file(const pt_file_stat *a, const pt_file_stat *b)
{
    return a->device == b->device && a->inode == b->inode;
}

PT_MUST_USE petal_status pt_folder_list(const pt_folder *folder, pt_name_visitor *visit, void *context,
                                        petal_error *error);

/* A missing file gives PETAL_NOT_FOUND, with a message. */
PT_MUST_USE petal_status pt_folder_file_size(const pt_folder *folder, const char *name, uint64_t *size,
                                             petal_error *error);
PT_MUST_USE petal_status pt_folder_rename(const pt_folder *folder, const char *name, const char *new_name,
                                          petal_error *error);
/* Gives a file a second name. False if the system will not, which it says in many words. */
bool pt_folder_try_link(const pt_folder *from, const char *name, const pt_folder *to, const char *new_name);
/* A missing file is no error. */
PT_MUST_USE petal_status pt_folder_remove(const pt_folder *folder, const char *name, petal_error *error);

/* The store opens for reading only what it knows to exist, so a missing file gives PETAL_CORRUPT. */
PT_MUST_USE petal_status pt_file_open(pt_file *file, const pt_folder *folder, const char *name,
                                      pt_open_mode mode, petal_error *error);

/* The same, without the folder's `spare_descriptors`. */
PT_MUST_USE petal_status pt_file_open_once(pt_file *file, const pt_folder *folder, const char *name,
                                           pt_open_mode mode, petal_error *error);

static inline bool pt_file_is_open(const pt_file *file)
{
    return file->folder != NULL;
}

/* Reads exactly `size` bytes. A file that ends sooner gives PETAL_CORRUPT. */
PT_MUST_USE petal_status pt_file_read(const pt_file *file, uint64_t offset, void *bytes, size_t size,
                                      petal_error *error);

/* The same, without the folder's `reader`. */
PT_MUST_USE petal_status pt_file_read_plainly(const pt_file *file, uint64_t offset, void *bytes, size_t size,
                                              petal_error *error);

/* As pt_file_read, from a file that is open only for this one read. */
PT_MUST_USE petal_status pt_folder_read(const pt_folder *folder, const char *name, uint64_t offset,
                                        void *bytes, size_t size, petal_error *error);

/* Appends the whole file, which has about `guess` bytes, to `out`. Stops once that holds
 * more than `limit`. */
PT_MUST_USE petal_status pt_file_read_all(const pt_file *file, uint64_t guess, uint64_t limit, pt_buffer *out,
                                          petal_error *error);

PT_MUST_USE petal_status pt_file_append(const pt_file *file, petal_slice bytes, petal_error *error);

/* For a file that was opened with PT_OPEN_UPDATE. */
PT_MUST_USE petal_status pt_file_write(const pt_file *file, uint64_t offset, petal_slice bytes,
                                       petal_error *error);
PT_MUST_USE petal_status pt_file_truncate(const pt_file *file, uint64_t size, petal_error *error);

void pt_file_start_writeback(const pt_file *file);

/* After a failure, give the file up. Linux marks its pages clean, so a second try would lie. */
PT_MUST_USE petal_status pt_file_sync(const pt_file *file, petal_error *error);

/* A lock that someone else holds gives PETAL_BUSY, with that process's id if it can be found. */
PT_MUST_USE petal_status pt_file_lock(const pt_file *file, pt_lock_mode mode, petal_error *error);

/* Exclusively, and cheaply enough to poll: PETAL_BUSY comes with no message. */
PT_MUST_USE petal_status pt_file_try_lock(const pt_file *file, petal_error *error);

/* As the VFS's `lock_byte`. A test gives PETAL_BUSY, with no message, if another open holds the byte. */
PT_MUST_USE petal_status pt_file_lock_byte(const pt_file *file, uint64_t offset, pt_byte_lock action,
                                           petal_error *error);

PT_MUST_USE petal_status pt_file_stat_of(const pt_file *file, pt_file_stat *info, petal_error *error);

/* Whether its name still leads to this file, and not to another or to none. */
PT_MUST_USE petal_status pt_file_has_name(const pt_file *file, bool *has_name, petal_error *error);

/* Closing can report a delayed write error, which no later sync will hear of. */
PT_MUST_USE petal_status pt_file_close_written(pt_file *file, petal_error *error);

/* Syncs and closes a new file. */
PT_MUST_USE petal_status pt_file_finish(pt_file *file, petal_error *error);

/* For a file that was only read, or whose bytes no longer matter. */
void pt_file_close(pt_file *file);

/* Puts "folder/name: " before a failure's message. */
#define pt_error_in_file(error, status, folder, name)                                                        \
    pt_error_wrap(error, status, "%s/%s", (folder)->path, name)

#endif
