#include "folders.h"

#include "plan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(bool succeeded, const char *path)
{
    if (!succeeded)
        die("%s: %s", path, strerror(errno));
}

char *join_path(char out[PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(out, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        die("%s: the path is too long", folder);
    return out;
}

void for_each_file(const char *folder, void (*visit)(const char *path, void *context), void *context)
{
    DIR *files = opendir(folder);
    check(files != NULL, folder);
    for (const struct dirent *file = readdir(files); file; file = readdir(files)) {
        char path[PATH_MAX];
        if (file->d_name[0] != '.')
            visit(join_path(path, folder, file->d_name), context);
    }
    closedir(files);
}

static bool ends_with(const char *path, const char *end)
{
    return strlen(path) >= strlen(end) && strcmp(path + strlen(path) - strlen(end), end) == 0;
}

static bool is_table(const char *path)
{
    return ends_with(path, ".sst") || ends_with(path, ".ldb") || ends_with(path, ".blob");
}

static bool is_data_file(const char *path)
{
    return is_table(path) || ends_with(path, "/data.mdb");
}

static void add_size(const char *path, void *context)
{
    uint64_t *total = context;
    struct stat info;
    if (is_data_file(path) && stat(path, &info) == 0)
        *total += (uint64_t)info.st_size;
}

uint64_t data_file_bytes(const char *folder)
{
    uint64_t total = 0;
    for_each_file(folder, add_size, &total);
    return total;
}

typedef struct store_copy {
    const char *folder;
    bool for_writing;
} store_copy;

static void copy_file(const char *path, void *context)
{
    const store_copy *copy = context;
    char target[PATH_MAX];
    join_path(target, copy->folder, strrchr(path, '/') + 1);
    if (copy->for_writing ? is_table(path) : is_data_file(path)) {
        check(link(path, target) == 0, target);
        return;
    }
    const int from = open(path, O_RDONLY | O_CLOEXEC);
    check(from >= 0, path);
    const int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    check(to >= 0, target);
    for (ssize_t copied = 1; copied > 0;) {
        copied = sendfile(to, from, NULL, 1 << 30);
        check(copied >= 0, target);
    }
    close(from);
    check(close(to) == 0, target);
}

void copy_store(const char *from, const char *to, bool for_writing)
{
    check(mkdir(to, 0700) == 0, to);
    for_each_file(from, copy_file, &(store_copy){to, for_writing});
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

void remove_folder(const char *folder)
{
    check(nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT, folder);
}

void sync_file_system(const char *folder)
{
    const int handle = open(folder, O_RDONLY | O_CLOEXEC);
    check(handle >= 0 && syncfs(handle) == 0, folder);
    close(handle);
}
