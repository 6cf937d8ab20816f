/* The few things that the playground does to a store's folder from outside, as a crash or a user would. */
#include "engine/playground.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static int is_not_dots(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

petal_status folder_visit(const char *folder, file_visitor *visit, void *context, petal_error *error)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_not_dots, alphasort);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR ? PETAL_OK
                                                   : fail_os(error, errno, "cannot list %s", folder);
    petal_status status = PETAL_OK;
    for (int i = 0; i < count; i++) {
        buffer path = {0};
        buffer_printf(&path, "%s/%s", folder, entries[i]->d_name);
        if (status == PETAL_OK)
            status = visit(context, buffer_text(&path), entries[i]->d_name, error);
        buffer_deinit(&path);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static petal_status remove_entry(void *context, const char *path, const char *name, petal_error *error)
{
    (void)context, (void)name;
    return folder_remove(path, error);
}

petal_status folder_remove(const char *folder, petal_error *error)
{
    TRY(folder_visit(folder, remove_entry, NULL, error));
    return remove(folder) == 0 || errno == ENOENT ? PETAL_OK
                                                  : fail_os(error, errno, "cannot remove %s", folder);
}

static petal_status copy_file(const char *path, const char *to, petal_error *error)
{
    FILE *source = fopen(path, "rb");
    FILE *copy = source ? fopen(to, "wb") : NULL;
    bool copied = copy != NULL;
    char bytes[1 << 14];
    for (size_t size = 0; copied && (size = fread(bytes, 1, sizeof bytes, source));)
        copied = fwrite(bytes, 1, size, copy) == size;
    if (copy && fclose(copy) != 0)
        copied = false;
    const petal_status status = copied ? PETAL_OK : fail_os(error, errno, "cannot copy %s", path);
    if (source)
        fclose(source);
    return status;
}

static petal_status copy_entry(void *context, const char *path, const char *name, petal_error *error)
{
    const char *const *folder = context;
    buffer to = {0};
    buffer_printf(&to, "%s/%s", *folder, name);
    struct stat info;
    const petal_status status = stat(path, &info) == 0 && S_ISDIR(info.st_mode)
                                    ? folder_copy(path, buffer_text(&to), error)
                                    : copy_file(path, buffer_text(&to), error);
    buffer_deinit(&to);
    return status;
}

petal_status folder_copy(const char *folder, const char *to, petal_error *error)
{
    if (mkdir(to, 0777) != 0)
        return fail_os(error, errno, "cannot make %s", to);
    return folder_visit(folder, copy_entry, &to, error);
}

uint64_t file_size(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0;
}

bool name_is_log(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".wal") == 0;
}
