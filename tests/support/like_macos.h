/* With -DPETAL_LIKE_MACOS=ON this comes before the POSIX files and the tests, and hides what Linux has and
 * macOS lacks. So the paths that macOS takes can be run here. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

#undef __linux__
#undef MADV_DONTFORK
#undef MADV_HUGEPAGE
#undef MADV_POPULATE_WRITE
#undef MADV_WIPEONFORK
#undef O_DIRECT
#undef POSIX_FADV_WILLNEED
#undef SYNC_FILE_RANGE_WRITE

/* Linux knows neither command, as if this were a network volume. */
#define F_FULLFSYNC 54321
#define F_NOCACHE 54322

static inline int relative_wait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                const struct timespec *length)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += length->tv_sec + (end.tv_nsec + length->tv_nsec) / 1000000000;
    end.tv_nsec = (end.tv_nsec + length->tv_nsec) % 1000000000;
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &end);
}
#define pthread_cond_timedwait_relative_np relative_wait
