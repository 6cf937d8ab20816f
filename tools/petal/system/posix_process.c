/* The process and its descriptors, in POSIX. */
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): Windows changes them. */
void system_start(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    /* If stdout were closed, the next file opened would become it, and results would be printed into a store.
     */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
    /* A closed pipe or a limit on file size then fails the write, and the store is closed in good order. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

double system_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void system_sleep(unsigned milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, (long)(milliseconds % 1000) * 1000000}, NULL);
}

static struct {
    void (*tick)(void);
    int milliseconds;
    pthread_t thread;
    int stop[2]; /* A pipe. Closing it wakes the thread. */
} ticker;

static void *run_ticker(void *unused)
{
    while (poll(&(struct pollfd){.fd = ticker.stop[0], .events = POLLIN}, 1, ticker.milliseconds) <= 0)
        ticker.tick();
    close(ticker.stop[0]);
    return unused;
}

bool system_ticker_start(void (*tick)(void), unsigned milliseconds)
{
    ticker.tick = tick;
    ticker.milliseconds = (int)milliseconds;
    return pipe(ticker.stop) == 0 && pthread_create(&ticker.thread, NULL, run_ticker, NULL) == 0;
}

void system_ticker_stop(void)
{
    close(ticker.stop[1]);
    pthread_join(ticker.thread, NULL);
}

static sigset_t fatal_signals;
static void (*interrupt_cleanup)(void);

static void *await_signal(void *unused)
{
    int number = 0;
    if (sigwait(&fatal_signals, &number) != 0)
        return unused;
    interrupt_cleanup();
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* The first process of a container does not die of its own signals. */
}

void system_on_interrupt(void (*cleanup)(void))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    interrupt_cleanup = cleanup;
    sigemptyset(&fatal_signals);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction now;
        if (sigaction(numbers[i], NULL, &now) == 0 && now.sa_handler != SIG_IGN) /* As under nohup. */
            sigaddset(&fatal_signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &fatal_signals, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_signal, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
}

double system_memory_limit(const char **source)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    double limit = pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
    *source = "the machine's memory";
    for (int i = 0; i < 2; i++) {
        struct rlimit own;
        if (getrlimit(i ? RLIMIT_DATA : RLIMIT_AS, &own) == 0 && (double)own.rlim_cur < limit) {
            limit = (double)own.rlim_cur;
            *source = i ? "ulimit -d" : "ulimit -v";
        }
    }
    return limit;
}

bool system_io_counts(char *text, size_t size)
{
    const int file = system_open("/proc/self/io");
    if (file < 0)
        return false;
    const ssize_t count = read(file, text, size - 1);
    close(file);
    text[count > 0 ? count : 0] = '\0';
    return count > 0;
}

bool system_is_terminal(int descriptor)
{
    return isatty(descriptor);
}

bool system_takes_escapes(int descriptor)
{
    const char *name = getenv("TERM");
    return isatty(descriptor) && !(name && strcmp(name, "dumb") == 0);
}

size_t system_terminal_width(int descriptor)
{
    struct winsize size = {0};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool system_show(FILE *stream, petal_slice text)
{
    return fwrite(text.data, 1, text.size, stream) == text.size && fflush(stream) == 0;
}

int64_t system_read(int descriptor, void *bytes, size_t size)
{
    ssize_t count = 0;
    do
        count = read(descriptor, bytes, size);
    while (count < 0 && errno == EINTR);
    return count;
}

bool system_is_ready(int descriptor, int milliseconds)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds) != 0;
}

int system_write_error(void)
{
    return errno;
}
