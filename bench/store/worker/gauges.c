#include "worker/gauges.h"

#include "plan.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void sleep_seconds(double seconds)
{
    const struct timespec span = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    nanosleep(&span, NULL);
}

/* What follows `label` in a small file, or NULL. It makes exactly one read call. */
static const char *find_in_file(const char *path, const char *label, char *text, size_t capacity)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    const ssize_t size = read(file, text, capacity - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : NULL;
}

static uint64_t kernel_number(const char *path, const char *label)
{
    char text[4096];
    const char *number = find_in_file(path, label, text, sizeof text);
    if (!number)
        die("%s has no \"%s\": the benchmark needs Linux with I/O accounting", path, label);
    return strtoull(number, NULL, 10);
}

uint64_t kernel_thread_read_calls(void)
{
    return kernel_number("/proc/thread-self/io", "syscr:");
}

uint64_t kernel_bytes_read(void)
{
    return kernel_number("/proc/self/io", "rchar:");
}

uint64_t kernel_device_bytes(void)
{
    return kernel_number("/proc/self/io", "read_bytes:");
}

uint64_t kernel_bytes_written(void)
{
    return kernel_number("/proc/self/io", "wchar:");
}

/* Running, or waiting for the disk. The caller is one. */
static unsigned count_busy_threads(void)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        die("cannot list /proc/self/task");
    unsigned busy = 0;
    for (const struct dirent *thread = readdir(threads); thread; thread = readdir(threads)) {
        char path[320], text[512];
        snprintf(path, sizeof path, "/proc/self/task/%s/status", thread->d_name);
        const char *state =
            thread->d_name[0] == '.' ? NULL : find_in_file(path, "State:\t", text, sizeof text);
        busy += state && *state != 'S';
    }
    closedir(threads);
    return busy;
}

void wait_until_other_threads_sleep(void)
{
    /* Several times running, since a thread also sleeps for a moment on a lock. */
    for (int quiet = 0; quiet < 5;) {
        sleep_seconds(0.005);
        quiet = count_busy_threads() == 1 ? quiet + 1 : 0;
    }
}

static struct {
    pthread_t thread;
    atomic_bool stop;
    uint64_t peak; /* The thread's own, until it is joined. */
} watch;

static void *sample_memory(void *unused)
{
    do {
        sleep_seconds(0.02);
        const uint64_t bytes = kernel_number("/proc/self/status", "RssAnon:") << 10;
        watch.peak = bytes > watch.peak ? bytes : watch.peak;
    } while (!atomic_load(&watch.stop));
    return unused;
}

void memory_watch_start(void)
{
    if (pthread_create(&watch.thread, NULL, sample_memory, NULL) != 0)
        die("cannot start a thread");
}

uint64_t memory_watch_stop(void)
{
    atomic_store(&watch.stop, true);
    pthread_join(watch.thread, NULL);
    return watch.peak;
}

/* A bucket is a latency's top seven bits, and how far they were shifted. */
void histogram_add(histogram *self, uint64_t ns)
{
    const unsigned shift = (unsigned)(57 - __builtin_clzll(ns | HISTOGRAM_STEPS));
    self->counts[shift * HISTOGRAM_STEPS + (ns >> shift)]++;
    self->count++;
    self->total_ns += ns;
    if (ns > self->worst_ns)
        self->worst_ns = ns;
}

double histogram_percentile(const histogram *self, double percent)
{
    const uint64_t wanted = (uint64_t)ceil((double)self->count * percent / 100);
    uint64_t bucket = 0;
    for (uint64_t seen = self->counts[0]; seen < wanted; seen += self->counts[bucket])
        bucket++;
    const uint64_t shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;
    return ldexp((double)(bucket - shift * HISTOGRAM_STEPS) + 0.5, (int)shift);
}
