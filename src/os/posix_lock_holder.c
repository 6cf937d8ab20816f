/* The system records who took a lock, but that process may have died and left it to a child. So this looks
 * through the descriptors in Linux's /proc. It sees the processes of one user, or for root all of them. */
#include "os/posix_lock_holder.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROC_PATH_SIZE 64

typedef enum claim { NO_LOCK, INHERITED_LOCK, OWN_LOCK } claim;

typedef struct link_text {
    char path[PATH_MAX];
} link_text;

static link_text target_of(long process, long descriptor)
{
    char name[PROC_PATH_SIZE];
    link_text target;
    (void)snprintf(name, sizeof name, "/proc/%ld/fd/%ld", process, descriptor);
    const ssize_t size = readlink(name, target.path, sizeof target.path - 1);
    target.path[size < 0 ? 0 : size] = '\0';
    return target;
}

/* A lock has a line such as "lock: 1: FLOCK ADVISORY WRITE 4321 fe:00:97 0 EOF", with the id of its taker. */
static claim claim_of_descriptor(long process, long descriptor)
{
    char name[PROC_PATH_SIZE];
    char text[512];
    (void)snprintf(name, sizeof name, "/proc/%ld/fdinfo/%ld", process, descriptor);
    const int file = open(name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NO_LOCK;
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size < 0 ? 0 : size] = '\0';
    const char *line = strstr(text, "lock:");
    (void)snprintf(name, sizeof name, " %ld ", process);
    return !line ? NO_LOCK : strstr(line, name) ? OWN_LOCK : INHERITED_LOCK;
}

/* The next name that is a number, or -1 at the end. */
static long next_number(DIR *listing)
{
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing)) != NULL;)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            return strtol(entry->d_name, NULL, 10);
    return -1;
}

static claim claim_of_process(long process, const link_text *file, int asker)
{
    char name[PROC_PATH_SIZE];
    (void)snprintf(name, sizeof name, "/proc/%ld/fd", process);
    DIR *descriptors = opendir(name);
    claim found = NO_LOCK;
    for (long next = 0; found == NO_LOCK && (next = next_number(descriptors)) >= 0;)
        if ((process != getpid() || next != asker) && strcmp(target_of(process, next).path, file->path) == 0)
            found = claim_of_descriptor(process, next);
    if (descriptors)
        closedir(descriptors);
    return found;
}

long pt_posix_lock_holder(const pt_vfs *self, int file)
{
    (void)self;
    const link_text target = target_of(getpid(), file);
    DIR *processes = target.path[0] ? opendir("/proc") : NULL;
    long holder = 0;
    claim strongest = NO_LOCK;
    for (long process = 0; strongest != OWN_LOCK && (process = next_number(processes)) >= 0;) {
        const claim found = claim_of_process(process, &target, file);
        if (found > strongest) {
            strongest = found;
            holder = process;
        }
    }
    if (processes)
        closedir(processes);
    return holder;
}
