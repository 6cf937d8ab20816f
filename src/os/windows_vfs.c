/* The VFS in its real form, on Windows. os/windows_system.h says where its other calls are. */
#include "os/windows_system.h"

#include "base/hash.h"
#include "os/clock.h"

#include <bcrypt.h>

#define MAX_TRANSFER ((DWORD)16 << 20)
#define END_OF_FILE UINT64_MAX                 /* As the offset of a write. */
#define UNIX_EPOCH_MS UINT64_C(11644473600000) /* Since 1601. */

/* ---- Opening ---- */

#define READ_AND_WRITE (FILE_GENERIC_READ | FILE_GENERIC_WRITE)
#define PLAIN_FILE (PT_BLOCKING | FILE_NON_DIRECTORY_FILE)

/* Reads through a blocking handle would run one at a time. */
static const pt_windows_mode open_modes[] = {
    [PT_OPEN_READ] = {FILE_GENERIC_READ, FILE_OPEN, FILE_NON_DIRECTORY_FILE},
    [PT_OPEN_DIRECT] = {FILE_GENERIC_READ, FILE_OPEN,
                        FILE_NON_DIRECTORY_FILE | FILE_NO_INTERMEDIATE_BUFFERING},
    [PT_OPEN_CREATE] = {READ_AND_WRITE, FILE_CREATE, PLAIN_FILE},
    [PT_OPEN_APPEND] = {READ_AND_WRITE, FILE_OPEN, PLAIN_FILE},
    [PT_OPEN_LOCK] = {READ_AND_WRITE, FILE_OPEN_IF, PLAIN_FILE},
    [PT_OPEN_UPDATE] = {READ_AND_WRITE, FILE_OPEN_IF, PLAIN_FILE},
    [PT_OPEN_FOLDER] = {FILE_TRAVERSE, FILE_OPEN, PT_BLOCKING | FILE_DIRECTORY_FILE},
};

/* Other reparse points, such as those of OneDrive, stand for the file itself. */
static bool is_symbolic_link(int folder, const char *name)
{
    HANDLE file = NULL;
    FILE_ATTRIBUTE_TAG_INFO info = {0};
    if (pt_windows_open(folder, name, (pt_windows_mode){0, FILE_OPEN, PT_BLOCKING | FILE_OPEN_REPARSE_POINT},
                        &file))
        return false;
    (void)GetFileInformationByHandleEx(file, FileAttributeTagInfo, &info, sizeof info);
    CloseHandle(file);
    return (info.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) && info.ReparseTag == IO_REPARSE_TAG_SYMLINK;
}

static int windows_open(const pt_vfs *self, int folder, const char *name, pt_open_mode mode, int *file)
{
    (void)self;
    if (mode == PT_OPEN_UPDATE && is_symbolic_link(folder, name))
        return ELOOP;
    HANDLE handle = NULL;
    const int failure = pt_windows_open(folder, name, open_modes[mode], &handle);
    if (!failure)
        *file = HandleToLong(handle);
    return failure;
}

static int windows_close(const pt_vfs *self, int file)
{
    (void)self;
    return pt_result_of(CloseHandle(pt_handle_of(file)));
}

/* ---- Bytes ---- */

static DWORD transfer_size(size_t size)
{
    return size < MAX_TRANSFER ? (DWORD)size : MAX_TRANSFER;
}

static int windows_read(const pt_vfs *self, int file, uint64_t offset, void *bytes, size_t size, size_t *done)
{
    (void)self;
    OVERLAPPED at = pt_overlapped_at(offset);
    /* The handle's own event would wake us for any thread's read. */
    at.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL);
    DWORD count = 0;
    const BOOL succeeded =
        at.hEvent &&
        (ReadFile(pt_handle_of(file), bytes, transfer_size(size), &count, &at) ||
         (GetLastError() == ERROR_IO_PENDING && GetOverlappedResult(pt_handle_of(file), &at, &count, TRUE)));
    const int failure = pt_result_of(succeeded || GetLastError() == ERROR_HANDLE_EOF);
    if (at.hEvent)
        CloseHandle(at.hEvent);
    *done = succeeded ? count : 0;
    return failure;
}

static int windows_write(const pt_vfs *self, int file, uint64_t offset, const void *bytes, size_t size,
                         size_t *done)
{
    (void)self;
    OVERLAPPED at = pt_overlapped_at(offset);
    DWORD count = 0;
    const int failure = pt_result_of(WriteFile(pt_handle_of(file), bytes, transfer_size(size), &count, &at));
    *done = count;
    return failure;
}

static int windows_append(const pt_vfs *self, int file, const void *bytes, size_t size, size_t *done)
{
    return windows_write(self, file, END_OF_FILE, bytes, size, done);
}

static int windows_truncate(const pt_vfs *self, int file, uint64_t size)
{
    (void)self;
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    for (uint64_t since = 0;
         !SetFileInformationByHandle(pt_handle_of(file), FileEndOfFileInfo, &end, sizeof end);)
        if (!pt_windows_retry(&since, false))
            return pt_result_of(FALSE);
    return 0;
}

/* Only a handle that may write can be flushed, so for any other a second one is opened. */
static int windows_sync(const pt_vfs *self, int file)
{
    (void)self;
    BY_HANDLE_FILE_INFORMATION info;
    int failure = pt_result_of(FlushFileBuffers(pt_handle_of(file)));
    if (!failure || !GetFileInformationByHandle(pt_handle_of(file), &info))
        return failure;
    const bool is_folder = info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    if (failure != EACCES && !is_folder)
        return failure;
    HANDLE writable = NULL;
    failure =
        pt_windows_open(file, "", (pt_windows_mode){FILE_APPEND_DATA, FILE_OPEN, PT_BLOCKING}, &writable);
    if (!failure) {
        failure = pt_result_of(FlushFileBuffers(writable));
        CloseHandle(writable);
    }
    if (is_folder) /* Not every file system flushes one, and we may not write to every parent. */
        return failure == EACCES || failure == EROFS ? EINVAL : failure;
    return failure == EROFS || failure == ENOENT ? 0 : failure; /* A deleted file has nothing to lose. */
}

/* ---- What a file is ---- */

static int describe(int folder, const char *name, BY_HANDLE_FILE_INFORMATION *info)
{
    HANDLE handle = pt_handle_of(folder);
    int failure =
        name ? pt_windows_open(folder, name, (pt_windows_mode){0, FILE_OPEN, PT_BLOCKING}, &handle) : 0;
    if (failure)
        return failure;
    failure = pt_result_of(GetFileInformationByHandle(handle, info));
    if (name)
        CloseHandle(handle);
    return failure;
}

/* A file inherits its folder's access list, so there are no owners and modes to copy. */
static int windows_stat_file(const pt_vfs *self, int folder, const char *name, pt_file_stat *info)
{
    (void)self;
    BY_HANDLE_FILE_INFORMATION found;
    const int failure = describe(folder, name, &found);
    if (!failure)
        *info = (pt_file_stat){.device = found.dwVolumeSerialNumber,
                               .inode = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow,
                               .links = found.nNumberOfLinks};
    return failure;
}

static int windows_set_access(const pt_vfs *self, int file, const pt_file_stat *like)
{
    (void)self, (void)file, (void)like;
    return 0;
}

/* A listing's sizes lag behind files that are open, so this asks the file. */
static int windows_size(const pt_vfs *self, int folder, const char *name, uint64_t *size)
{
    (void)self;
    BY_HANDLE_FILE_INFORMATION found;
    const int failure = describe(folder, name, &found);
    if (failure)
        return failure;
    *size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow;
    return found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR : 0;
}

/* ---- Hints and questions that Windows has no call for ---- */

static void windows_start_writeback(const pt_vfs *self, int file)
{
    (void)self, (void)file;
}

static void windows_prefetch(const pt_vfs *self, int file, uint64_t offset, uint64_t size)
{
    (void)self, (void)file, (void)offset, (void)size;
}

static int windows_populate(const pt_vfs *self, void *bytes, size_t size)
{
    (void)self, (void)bytes, (void)size;
    return 0;
}

static long windows_lock_holder(const pt_vfs *self, int file)
{
    (void)self, (void)file;
    return 0;
}

/* ---- The rest ---- */

static uint64_t windows_now(const pt_vfs *self)
{
    (void)self;
    FILETIME time;
    GetSystemTimePreciseAsFileTime(&time);
    const uint64_t milliseconds = ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) / 10000;
    return milliseconds > UNIX_EPOCH_MS ? milliseconds - UNIX_EPOCH_MS : 0;
}

static uint64_t windows_random(const pt_vfs *self)
{
    uint64_t value = 0;
    if (BCryptGenRandom(NULL, (PUCHAR)&value, sizeof value, BCRYPT_USE_SYSTEM_PREFERRED_RNG) >= 0)
        return value;
    return pt_mix(pt_mix(windows_now(self) ^ pt_stopwatch()) ^ GetCurrentProcessId());
}

/* It has no `store`, since it maps no file for writing. */
const pt_vfs *pt_vfs_system(void)
{
    static const pt_vfs windows = {
        .open = windows_open,
        .close = windows_close,
        .read = windows_read,
        .append = windows_append,
        .write = windows_write,
        .truncate = windows_truncate,
        .sync = windows_sync,
        .start_writeback = windows_start_writeback,
        .lock = pt_windows_lock,
        .lock_byte = pt_windows_lock_byte,
        .lock_holder = windows_lock_holder,
        .prefetch = windows_prefetch,
        .map = pt_windows_map,
        .unmap = pt_windows_unmap,
        .populate = windows_populate,
        .open_private = windows_open,
        .set_access = windows_set_access,
        .stat_file = windows_stat_file,
        .size = windows_size,
        .list = pt_windows_list,
        .rename = pt_windows_rename,
        .link = pt_windows_link,
        .remove = pt_windows_remove,
        .make_folder = pt_windows_make_folder,
        .remove_folder = pt_windows_remove_folder,
        .now = windows_now,
        .stopwatch = pt_vfs_stopwatch,
        .random = windows_random,
    };
    return &windows;
}

/* A process may have millions of handles. */
uint64_t pt_open_file_limit(void)
{
    return 16384;
}

uint64_t pt_machine_id(void)
{
    wchar_t name[MAX_COMPUTERNAME_LENGTH + 1] = {0};
    GetComputerNameW(name, &(DWORD){MAX_COMPUTERNAME_LENGTH + 1});
    return pt_hash((petal_slice){name, sizeof name});
}
