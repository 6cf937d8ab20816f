/* All that the command asks of the operating system, beyond ISO C and the library. Paths are UTF-8 on
 * Windows, and may be long. A call that fails sets errno, unless it says that it returns it. */
#ifndef COMMAND_SYSTEM_SYSTEM_H
#define COMMAND_SYSTEM_SYSTEM_H

#include <petal/petal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* ---- The few POSIX names that the command uses, and Windows lacks ---- */

#ifdef _WIN32
#include <io.h>

#define PATH_SEPARATORS "/\\"
#define EDQUOT (-1) /* A quota gives ENOSPC. */
#define lseek_64 _lseeki64
#define timegm _mkgmtime
#define gmtime_r(moment, parts) (gmtime_s(parts, moment) == 0)
#ifndef STDIN_FILENO
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#endif
#ifndef strcasecmp
#define strcasecmp _stricmp
#define strncasecmp _strnicmp
#endif
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
char *strcasestr(const char *text, const char *wanted);
#else
#include <strings.h>
#include <unistd.h>

#define PATH_SEPARATORS "/"
#define lseek_64 lseek
#endif

/* ---- The process ---- */

/* Makes the standard streams exist and carry bytes as they are, and the arguments UTF-8. */
void system_start(int *argc, char ***argv);

double system_seconds(void); /* Since some moment. It never steps. */
void system_sleep(unsigned milliseconds);

/* Calls `tick` on another thread at this interval, until it is stopped. There is one at a time. */
bool system_ticker_start(void (*tick)(void), unsigned milliseconds);
void system_ticker_stop(void);

/* From now on Ctrl-C and its like call `cleanup` on another thread, and then end the process. Call it before
 * any thread starts. */
void system_on_interrupt(void (*cleanup)(void));

/* The bytes of memory that the process may use, and in `*source` a few words for what sets that. */
double system_memory_limit(const char **source);

/* The text of Linux's /proc/self/io, by exactly one read call. False elsewhere. */
bool system_io_counts(char *text, size_t size);

/* ---- Descriptors ---- */

bool system_is_terminal(int descriptor);
bool system_takes_escapes(int descriptor);    /* A terminal that has colours and can erase a line. */
size_t system_terminal_width(int descriptor); /* Or 0. */

/* Writes UTF-8 for people to read, at once and whole. Any thread may call it. */
bool system_show(FILE *stream, petal_slice text);

/* As read. `size` must be from 32 KiB, which a line from a console may take, to 1 GiB. */
int64_t system_read(int descriptor, void *bytes, size_t size);
bool system_is_ready(int descriptor, int milliseconds); /* To read. With -1 it waits until it is. */
int system_write_error(void); /* errno after a failed write, which is EPIPE if the reader has gone. */

/* ---- Files ---- */

typedef struct file_info {
    bool is_plain, is_folder;
    uint64_t size, device, inode;
} file_info;

bool system_stat(const char *path, file_info *info);
bool system_stat_open(int descriptor, file_info *info);

static inline bool system_exists(const char *path)
{
    return system_stat(path, &(file_info){0});
}

int system_open(const char *path); /* To read. It gives a descriptor, or -1. */
FILE *system_create(const char *path);
FILE *system_create_unnamed(const char *path); /* To write and read back. It goes with the process. */
bool system_rename(const char *path, const char *new_path);

const char *system_temporary_folder(void);
bool system_make_folder(char *pattern); /* Its last six characters, XXXXXX, become a name that is new. */
void system_remove_tree(const char *path);
bool system_free_space(const char *path, uint64_t *bytes);

/* ---- Replacing a file whole. These return errno, or 0. ---- */

/* With links followed. Free it with free. NULL if there is no such file. */
char *system_real_path(const char *path);

/* Excludes other callers for this file, across its replacement, until `*lock` is closed with close. Without
 * `wait`, it gives EWOULDBLOCK if it would have to. */
int system_lock(const char *real_path, bool wait, int *lock);

/* A crash leaves the old file or the new one. Without `replace`, it gives EEXIST if there is an old one. */
int system_write_whole(const char *path, petal_slice bytes, bool replace);

#endif
