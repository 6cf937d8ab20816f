/* The VFS's locks, from LockFileEx. Its locks bar reads and writes, so these lie far past any file's end:
 *
 *   2^62 - 1        stands for the whole file
 *   2^62 + 2n       stands for byte n
 *   2^62 + 2n + 1   is a mutex for that
 *
 * Windows cannot test a lock but by taking it, and an open's own lock is then in its way. So a test lets go
 * of that for a moment.
 *
 * Invariant: no test sees that moment, since each holds the byte's mutex. */
#include "os/windows_system.h"

#include "os/clock.h"
#include "os/thread.h"

#define FIRST_BYTE (UINT64_C(1) << 62)
#define WHOLE_FILE (FIRST_BYTE - 1)
#define LAST_BYTE_NUMBER (UINT64_C(1) << 60)
#define POLL_INTERVAL (PT_MILLISECOND / 10)
#define MUTEX_PATIENCE (10 * PT_SECOND) /* Only a process that has been stopped keeps it for so long. */

static int try_lock(int file, uint64_t offset, DWORD kind)
{
    OVERLAPPED at = pt_overlapped_at(offset);
    HANDLE handle = pt_handle_of(file);
    if (LockFileEx(handle, kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &at) ||
        (GetLastError() == ERROR_IO_PENDING && GetOverlappedResult(handle, &at, &(DWORD){0}, TRUE)))
        return 0;
    return GetLastError() == ERROR_LOCK_VIOLATION ? EWOULDBLOCK : pt_result_of(FALSE);
}

/* Whether this open had the lock. */
static bool unlock(int file, uint64_t offset)
{
    OVERLAPPED at = pt_overlapped_at(offset);
    return UnlockFileEx(pt_handle_of(file), 0, 1, 0, &at);
}

static int wait_for_lock(int file, uint64_t offset, DWORD kind, uint64_t patience)
{
    for (const uint64_t since = pt_stopwatch();;
         pt_thread_sleep(POLL_INTERVAL + (pt_stopwatch() - since) / 1000)) {
        const int failure = try_lock(file, offset, kind);
        if (failure != EWOULDBLOCK || pt_stopwatch() - since > patience)
            return failure;
    }
}

/* As with flock, a change from one kind of lock to the other is not atomic. */
int pt_windows_lock(const pt_vfs *self, int file, pt_lock_mode mode)
{
    (void)self;
    if (mode == PT_LOCK_TRY_EXCLUSIVE) {
        const int failure = try_lock(file, WHOLE_FILE, LOCKFILE_EXCLUSIVE_LOCK);
        return failure == EWOULDBLOCK && unlock(file, WHOLE_FILE)
                   ? try_lock(file, WHOLE_FILE, LOCKFILE_EXCLUSIVE_LOCK)
                   : failure;
    }
    (void)unlock(file, WHOLE_FILE);
    if (mode == PT_LOCK_RELEASE)
        return 0;
    return mode == PT_LOCK_SHARED ? wait_for_lock(file, WHOLE_FILE, 0, UINT64_MAX)
                                  : try_lock(file, WHOLE_FILE, 0);
}

static int act_on_byte(int file, uint64_t byte, pt_byte_lock action)
{
    const bool had_it = unlock(file, byte);
    if (action != PT_BYTE_TEST)
        return action == PT_BYTE_HOLD ? try_lock(file, byte, 0) : 0;
    const int outcome = try_lock(file, byte, LOCKFILE_EXCLUSIVE_LOCK);
    if (outcome == 0)
        (void)unlock(file, byte);
    const int failure = had_it ? try_lock(file, byte, 0) : 0;
    return failure ? failure : outcome;
}

int pt_windows_lock_byte(const pt_vfs *self, int file, uint64_t offset, pt_byte_lock action)
{
    (void)self;
    const uint64_t byte = FIRST_BYTE + 2 * (offset < LAST_BYTE_NUMBER ? offset : LAST_BYTE_NUMBER);
    int failure = wait_for_lock(file, byte + 1, LOCKFILE_EXCLUSIVE_LOCK, MUTEX_PATIENCE);
    if (!failure) {
        failure = act_on_byte(file, byte, action);
        (void)unlock(file, byte + 1);
    }
    return failure == EWOULDBLOCK && action != PT_BYTE_TEST ? EBUSY : failure;
}
