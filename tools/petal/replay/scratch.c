/* A compaction may run for minutes and cannot be stopped, so the replay does not poll for signals. Instead,
 * the handler passes the signal through a pipe to a thread, which removes the folder from under the replay
 * and then lets the signal end the process. */
#include "replay/scratch.h"

#include "cli/format.h"
#include "cli/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MOST_SWEEPS 100 /* The replay may add a file while its folder is being emptied. */

const flag scratch_flag = {"scratch", FLAG_PATH, "DIR",
                           .help = "Keep the throwaway stores here; by default in TMPDIR or /tmp"};

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static struct {
    pthread_mutex_t removing; /* Guards `path`. After a signal it is never released. */
    buffer path;              /* Empty while there is no folder. */
    int signals[2];           /* A pipe. Closing it ends the thread. */
    pthread_t thread;
    bool watching;
    struct sigaction before[COUNT_OF(fatal_signals)];
} folder = {.removing = PTHREAD_MUTEX_INITIALIZER};

const char *scratch_parent(const arguments *args)
{
    const char *usual = getenv("TMPDIR");
    return flag_text(args, &scratch_flag, usual && *usual ? usual : "/tmp");
}

petal_status scratch_check_space(const char *parent, double bytes, petal_error *error)
{
    struct statvfs disk;
    if (statvfs(parent, &disk) != 0)
        return fail_os(error, errno, "cannot use %s for scratch files (" SCRATCH_ADVICE ")", parent);
    const uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    /* Some virtual file systems report no blocks at all. */
    if (disk.f_blocks == 0 || bytes <= (double)free_bytes)
        return PETAL_OK;
    return fail_with(error, PETAL_NO_SPACE,
                     "the replay needs about %s of disk space, and %s has %s free; " SCRATCH_ADVICE
                     ", and --sample 1%% needs a hundredth",
                     format_size(bytes < 0x1p63 ? (uint64_t)bytes : UINT64_MAX).text, parent,
                     format_size(free_bytes).text);
}

petal_status scratch_file_open(const char *parent, int *descriptor, petal_error *error)
{
    /* Signals wait for the moment in which the file has a name. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    buffer path = {0};
    buffer_printf(&path, "%s/petal-replay-XXXXXX", parent);
    buffer_text(&path);
    *descriptor = mkstemp(path.data);
    const int problem = *descriptor < 0 || unlink(path.data) != 0 ? errno : 0;
    buffer_deinit(&path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (problem)
        return fail_os(error, problem, "cannot make a file in %s (" SCRATCH_ADVICE ")", parent);
    (void)fcntl(*descriptor, F_SETFD, FD_CLOEXEC);
    return PETAL_OK;
}

/* Follows no link. */
static bool remove_tree(int parent, const char *name)
{
    const int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing && descriptor >= 0)
        close(descriptor);
    if (!listing)
        return unlinkat(parent, name, 0) == 0 || errno == ENOENT;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            (void)remove_tree(descriptor, entry->d_name);
    closedir(listing);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static bool remove_folder(void)
{
    bool gone = folder.path.size == 0;
    for (int sweep = 0; !gone && sweep < MOST_SWEEPS; sweep++)
        gone = remove_tree(AT_FDCWD, folder.path.data);
    return gone;
}

static void pass_on(int number)
{
    const int saved = errno;
    const unsigned char byte = (unsigned char)number;
    const ssize_t ignored = write(folder.signals[1], &byte, 1);
    (void)ignored;
    errno = saved;
}

static void *await_signal(void *unused)
{
    unsigned char number = 0;
    ssize_t count = 0;
    do
        count = read(folder.signals[0], &number, 1);
    while (count < 0 && errno == EINTR);
    if (count != 1)
        return unused;
    /* The replay fails once its files are gone, and then waits for this lock before it can say so. */
    pthread_mutex_lock(&folder.removing);
    (void)remove_folder();
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number); /* The first process of a container does not die of its own signals. */
}

/* Where there are no threads, as in WebAssembly, there are no signals either. */
static void start_watching(void)
{
    if (pipe(folder.signals) != 0)
        return;
    folder.watching = pthread_create(&folder.thread, NULL, await_signal, NULL) == 0;
    if (!folder.watching) {
        close(folder.signals[0]);
        close(folder.signals[1]);
        return;
    }
    struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &folder.before[i]);
        if (folder.before[i].sa_handler != SIG_IGN) /* As under nohup. */
            sigaction(fatal_signals[i], &action, NULL);
    }
}

static void stop_watching(void)
{
    if (!folder.watching)
        return;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &folder.before[i], NULL);
    close(folder.signals[1]);
    pthread_join(folder.thread, NULL);
    close(folder.signals[0]);
    folder.watching = false;
}

petal_status scratch_folder_make(const char *parent, const char **path, petal_error *error)
{
    (void)atexit(scratch_folder_remove); /* The command exits when memory runs out. */
    buffer name = {0};
    buffer_printf(&name, "%s/petal-replay-XXXXXX", parent);
    buffer_text(&name);
    start_watching();
    pthread_mutex_lock(&folder.removing);
    const int problem = mkdtemp(name.data) ? 0 : errno;
    folder.path = name;
    folder.path.size = problem ? 0 : name.size;
    pthread_mutex_unlock(&folder.removing);
    *path = name.data;
    if (problem)
        return fail_os(error, problem, "cannot make a folder in %s (" SCRATCH_ADVICE ")", parent);
    return PETAL_OK;
}

void scratch_folder_remove(void)
{
    pthread_mutex_lock(&folder.removing);
    if (!remove_folder())
        note("could not remove the scratch folder %s", folder.path.data);
    buffer_deinit(&folder.path);
    folder.path = (buffer){0};
    pthread_mutex_unlock(&folder.removing);
    stop_watching();
}
