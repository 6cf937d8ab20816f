/* A compaction may run for minutes and cannot be stopped, so the verbs do not poll for signals. A thread
 * waits for them, removes the folder from under the verb, and then lets the signal end the process. */
#include "measure/scratch.h"

#include "cli/format.h"
#include "cli/output.h"

#include <errno.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MOST_SWEEPS 100 /* The verb may add a file while its folder is being emptied. */

const flag scratch_flag = {"scratch", FLAG_PATH, "DIR",
                           .help = "Keep the throwaway stores here; by default in TMPDIR or /tmp"};

static const char *parent;
static sigset_t fatal_signals;
static pthread_mutex_t mutex =
    PTHREAD_MUTEX_INITIALIZER;                 /* Guards the folder. After a signal it stays locked. */
static char folder[sizeof(scratch_path) - 64]; /* Empty while there is none. */

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

static bool remove_folder(void)
{
    for (int sweep = 0; sweep < MOST_SWEEPS && access(folder, F_OK) == 0; sweep++)
        (void)nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    return access(folder, F_OK) != 0;
}

static void *await_signal(void *unused)
{
    int number = 0;
    if (sigwait(&fatal_signals, &number) != 0)
        return unused;
    /* The verb fails once its files are gone, and then waits for this lock before it can say so. */
    pthread_mutex_lock(&mutex);
    (void)remove_folder();
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* The first process of a container does not die of its own signals. */
}

petal_status scratch_make(const arguments *args, petal_error *error)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    const char *usual = getenv("TMPDIR");
    parent = flag_text(args, &scratch_flag, usual && *usual ? usual : "/tmp");
    sigemptyset(&fatal_signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction now;
        if (sigaction(numbers[i], NULL, &now) == 0 && now.sa_handler != SIG_IGN) /* As under nohup. */
            sigaddset(&fatal_signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &fatal_signals, NULL);
    snprintf(folder, sizeof folder, "%s/petal-%s-XXXXXX", parent, args->verb->name);
    pthread_t thread;
    const bool is_made = mkdtemp(folder) != NULL;
    if (is_made && pthread_create(&thread, NULL, await_signal, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    if (is_made)
        return PETAL_OK;
    folder[0] = '\0';
    return fail_os(error, errno, "cannot use %s for scratch files (" SCRATCH_ADVICE ")", parent);
}

void scratch_remove(void)
{
    pthread_mutex_lock(&mutex);
    if (!remove_folder())
        note("could not remove the scratch folder %s", folder);
    pthread_mutex_unlock(&mutex);
}

scratch_path scratch_path_of(const char *name)
{
    scratch_path path;
    snprintf(path.text, sizeof path.text, "%s/%.60s", folder, name);
    return path;
}

petal_status scratch_check_space(double bytes, petal_error *error)
{
    struct statvfs disk;
    /* Some virtual file systems report no blocks at all. */
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0 ||
        bytes <= (double)disk.f_bavail * (double)disk.f_frsize)
        return PETAL_OK;
    return fail_with(error, PETAL_NO_SPACE,
                     "the replay needs about %s of disk space, and %s has %s free; " SCRATCH_ADVICE
                     ", and --sample 1%% needs a hundredth",
                     format_size(bytes < 0x1p63 ? (uint64_t)bytes : UINT64_MAX).text, parent,
                     format_size((uint64_t)disk.f_bavail * disk.f_frsize).text);
}
