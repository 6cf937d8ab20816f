/* The VFS in its real form, in POSIX. Its mappings are in os/posix_mapping.c. */
#include "os/vfs.h"

#include "base/hash.h"
#include "os/posix_access.h"
#include "os/posix_lock_holder.h"
#include "os/posix_mapping.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/random.h>
#include <sys/sysctl.h>
#ifndef F_OFD_SETLK /* The kernel had them for years before its headers showed them. */
#define F_OFD_SETLK 90
#define F_OFD_GETLK 92
#endif
#endif

/* Some systems refuse larger transfers. The caller goes on after a short one. */
#define MAX_TRANSFER ((size_t)1 << 30)

static int result_of(int returned)
{
    return returned < 0 ? errno : 0;
}

static int at(int folder)
{
    return folder == PT_CURRENT_FOLDER ? AT_FDCWD : folder;
}

static int open_flags(pt_open_mode mode)
{
    switch (mode) {
    case PT_OPEN_CREATE:
        return O_RDWR | O_CREAT | O_EXCL; /* A mapping for writing needs both. */
    case PT_OPEN_APPEND:
        return O_RDWR | O_APPEND;
    case PT_OPEN_LOCK:
        return O_RDWR | O_CREAT;
    case PT_OPEN_UPDATE:
        return O_RDWR | O_CREAT | O_NOFOLLOW;
    case PT_OPEN_FOLDER:
        return O_RDONLY | O_DIRECTORY;
#ifdef O_DIRECT
    case PT_OPEN_DIRECT:
        return O_RDONLY | O_DIRECT;
#endif
    default:
        return O_RDONLY | O_NONBLOCK; /* A pipe under one of our names must not hang the open. */
    }
}

static int open_with(int folder, const char *name, pt_open_mode mode, mode_t permissions, int *file)
{
    int opened = openat(at(folder), name, open_flags(mode) | O_CLOEXEC, permissions);
    if (opened < 0)
        return errno;
    /* In a host that closed its standard streams, a stray printf would otherwise land in our file. */
    if (opened <= STDERR_FILENO) {
        const int low = opened;
        opened = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        const int failure = result_of(opened);
        close(low);
        if (failure)
            return failure;
    }
#ifdef F_NOCACHE
    if (mode == PT_OPEN_DIRECT)
        fcntl(opened, F_NOCACHE, 1);
#endif
    *file = opened;
    return 0;
}

static int posix_open(const pt_vfs *self, int folder, const char *name, pt_open_mode mode, int *file)
{
    (void)self;
    return open_with(folder, name, mode, 0666, file);
}

static int posix_open_private(const pt_vfs *self, int folder, const char *name, pt_open_mode mode, int *file)
{
    (void)self;
    return open_with(folder, name, mode, 0600, file);
}

static int posix_close_file(const pt_vfs *self, int file)
{
    (void)self;
    return result_of(close(file));
}

static int posix_read(const pt_vfs *self, int file, uint64_t offset, void *bytes, size_t size, size_t *done)
{
    (void)self;
    const ssize_t count = pread(file, bytes, size < MAX_TRANSFER ? size : MAX_TRANSFER, (off_t)offset);
    *done = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

static int posix_append(const pt_vfs *self, int file, const void *bytes, size_t size, size_t *done)
{
    (void)self;
    const ssize_t count = write(file, bytes, size < MAX_TRANSFER ? size : MAX_TRANSFER);
    *done = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

static int posix_write(const pt_vfs *self, int file, uint64_t offset, const void *bytes, size_t size,
                       size_t *done)
{
    (void)self;
    const ssize_t count = pwrite(file, bytes, size < MAX_TRANSFER ? size : MAX_TRANSFER, (off_t)offset);
    *done = count < 0 ? 0 : (size_t)count;
    return count < 0 ? errno : 0;
}

static int posix_truncate(const pt_vfs *self, int file, uint64_t size)
{
    (void)self;
    return result_of(ftruncate(file, (off_t)size));
}

static int posix_sync(const pt_vfs *self, int file)
{
    (void)self;
#ifdef F_FULLFSYNC
    /* Network and FAT volumes lack it. Any other failure is a real one, and a second try would hide it. */
    const int failure = result_of(fcntl(file, F_FULLFSYNC));
    return failure == ENOTSUP || failure == EINVAL || failure == ENOTTY ? result_of(fsync(file)) : failure;
#else
    return result_of(fdatasync(file));
#endif
}

static void posix_start_writeback(const pt_vfs *self, int file)
{
    (void)self;
#if defined(SYNC_FILE_RANGE_WRITE) && !defined(__EMSCRIPTEN__) /* Which declares it, but lacks it. */
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE); /* Leaves any failure for the sync to report. */
#else
    (void)file;
#endif
}

static int posix_lock(const pt_vfs *self, int file, pt_lock_mode mode)
{
    (void)self;
    static const int operations[] = {[PT_LOCK_SHARED] = LOCK_SH,
                                     [PT_LOCK_TRY_SHARED] = LOCK_SH | LOCK_NB,
                                     [PT_LOCK_TRY_EXCLUSIVE] = LOCK_EX | LOCK_NB,
                                     [PT_LOCK_RELEASE] = LOCK_UN};
    return result_of(flock(file, operations[mode]));
}

static int posix_lock_byte(const pt_vfs *self, int file, uint64_t offset, pt_byte_lock action)
{
    (void)self;
#ifdef F_OFD_SETLK
    static const short types[] = {
        [PT_BYTE_HOLD] = F_RDLCK, [PT_BYTE_RELEASE] = F_UNLCK, [PT_BYTE_TEST] = F_WRLCK};
    struct flock range = {
        .l_type = types[action], .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
    const int failure = result_of(fcntl(file, action == PT_BYTE_TEST ? F_OFD_GETLK : F_OFD_SETLK, &range));
    return !failure && action == PT_BYTE_TEST && range.l_type != F_UNLCK ? EWOULDBLOCK : failure;
#else
    (void)file, (void)offset, (void)action;
    return ENOTSUP;
#endif
}

static int posix_size(const pt_vfs *self, int folder, const char *name, uint64_t *size)
{
    (void)self;
    struct stat info;
    if (fstatat(at(folder), name, &info, 0) < 0)
        return errno;
    *size = (uint64_t)info.st_size;
    return S_ISDIR(info.st_mode) ? EISDIR : 0;
}

static int posix_list(const pt_vfs *self, int folder, pt_name_visitor *visit, void *context)
{
    int file = -1;
    int failure = posix_open(self, folder, ".", PT_OPEN_FOLDER, &file);
    if (failure)
        return failure;
    DIR *listing = fdopendir(file);
    if (!listing) {
        failure = errno;
        close(file);
        return failure;
    }
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(context, entry->d_name);
    }
    failure = errno;
    closedir(listing);
    return failure;
}

static int posix_rename(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name)
{
    (void)self;
    return result_of(renameat(at(folder), name, at(to_folder), to_name));
}

static int posix_link(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name)
{
    (void)self;
    return result_of(linkat(at(folder), name, at(to_folder), to_name, AT_SYMLINK_FOLLOW));
}

static int posix_remove(const pt_vfs *self, int folder, const char *name)
{
    (void)self;
    return result_of(unlinkat(at(folder), name, 0));
}

static int posix_make_folder(const pt_vfs *self, int folder, const char *name)
{
    (void)self;
    return result_of(mkdirat(at(folder), name, 0777));
}

static int posix_remove_folder(const pt_vfs *self, int folder, const char *name)
{
    (void)self;
    return result_of(unlinkat(at(folder), name, AT_REMOVEDIR));
}

static uint64_t posix_now(const pt_vfs *self)
{
    (void)self;
    struct timespec time = {0};
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec > 0 ? (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000 : 0;
}

static uint64_t posix_random(const pt_vfs *self)
{
    (void)self;
    uint64_t value = 0;
    if (getentropy(&value, sizeof value) == 0)
        return value;
    /* An id only tells stores apart; it is no secret. */
    struct timespec time = {0};
    clock_gettime(CLOCK_REALTIME, &time);
    return pt_mix(pt_mix((uint64_t)time.tv_sec << 30 | (uint64_t)time.tv_nsec) ^ (uint64_t)getpid());
}

const pt_vfs *pt_vfs_system(void)
{
    static const pt_vfs posix = {
        .open = posix_open,
        .close = posix_close_file,
        .read = posix_read,
        .append = posix_append,
        .write = posix_write,
        .truncate = posix_truncate,
        .sync = posix_sync,
        .start_writeback = posix_start_writeback,
        .lock = posix_lock,
        .lock_byte = posix_lock_byte,
        .lock_holder = pt_posix_lock_holder,
        .prefetch = pt_posix_prefetch,
        .map = pt_posix_map,
        .unmap = pt_posix_unmap,
        .populate = pt_posix_populate,
        .store = pt_posix_store,
        .open_private = posix_open_private,
        .set_access = pt_posix_set_access,
        .stat_file = pt_posix_stat_file,
        .size = posix_size,
        .list = posix_list,
        .rename = posix_rename,
        .link = posix_link,
        .remove = posix_remove,
        .make_folder = posix_make_folder,
        .remove_folder = posix_remove_folder,
        .now = posix_now,
        .stopwatch = pt_vfs_stopwatch,
        .random = posix_random,
    };
    return &posix;
}

uint64_t pt_open_file_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (uint64_t)limit.rlim_cur : 256;
}

uint64_t pt_machine_id(void)
{
    char text[256] = {0};
#ifdef __linux__ /* Its containers have host names of their own. */
    int file = -1;
    size_t size = 0;
    if (posix_open(NULL, PT_CURRENT_FOLDER, "/proc/sys/kernel/random/boot_id", PT_OPEN_READ, &file) == 0) {
        (void)posix_read(NULL, file, 0, text, sizeof text, &size);
        close(file);
    }
#elif defined(__APPLE__)
    sysctlbyname("kern.bootsessionuuid", text, &(size_t){sizeof text}, NULL, 0);
#else
    gethostname(text, sizeof text);
#endif
    return pt_hash((petal_slice){text, sizeof text});
}
