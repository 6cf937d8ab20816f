#include "bloom/filter_file.h"

#include "cli/buffer.h"
#include "cli/output.h"
#include "system/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define CHUNK_SIZE ((size_t)1 << 20)
#define MAGIC "PetalBF"

static bool is_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static petal_status fail_to_open(const char *path, int os_error, petal_error *error)
{
    if (os_error == ENOENT)
        return fail_usage(error, "there is no filter at %s; make one with petal bloom new", path);
    return fail_os(error, os_error, "cannot open %s", path);
}

/* ---- Reading ---- */

/* Stops early at what is plainly no filter, which might have no end. */
static petal_status read_all(int descriptor, const char *path, buffer *bytes, petal_error *error)
{
    while (bytes->size < strlen(MAGIC) || memcmp(bytes->data, MAGIC, strlen(MAGIC)) == 0) {
        const int64_t count = system_read(descriptor, buffer_reserve(bytes, CHUNK_SIZE), CHUNK_SIZE);
        if (count == 0)
            break;
        if (count < 0)
            return fail_os(error, errno, "cannot read %s", path);
        bytes->size += (size_t)count;
    }
    return PETAL_OK;
}

static petal_status read_filter(int descriptor, const char *path, petal_bloom **out, petal_error *error)
{
    buffer bytes = {0};
    petal_status status = read_all(descriptor, path, &bytes, error);
    if (status == PETAL_OK) {
        status = petal_bloom_from_bytes(buffer_slice(&bytes), out, error);
        if (status != PETAL_OK)
            error_prepend(error, "%s: ", path);
    }
    buffer_deinit(&bytes);
    return status;
}

static petal_status read_file(const char *real_path, const char *path, petal_bloom **out, petal_error *error)
{
    const int descriptor = system_open(real_path);
    if (descriptor < 0)
        return fail_to_open(path, errno, error);
    const petal_status status = read_filter(descriptor, path, out, error);
    close(descriptor);
    return status;
}

petal_status filter_file_read(const char *path, petal_bloom **out, petal_error *error)
{
    *out = NULL;
    return is_stream(path) ? read_filter(STDIN_FILENO, "standard input", out, error)
                           : read_file(path, path, out, error);
}

/* ---- Locking ---- */

typedef struct locked_file {
    char *real_path; /* With links followed, so that replacing the file keeps them. */
    int descriptor;
} locked_file;

/* Call unlock also after a failure. */
static petal_status lock(const char *path, locked_file *file, petal_error *error)
{
    *file = (locked_file){.real_path = system_real_path(path), .descriptor = -1};
    file_info info;
    if (!file->real_path || !system_stat(file->real_path, &info))
        return fail_to_open(path, errno, error);
    if (!info.is_plain)
        return fail_usage(error, "%s is not a plain file, so it cannot hold a filter", path);
    int failure = system_lock(file->real_path, false, &file->descriptor);
    if (failure == EWOULDBLOCK) {
        note("Waiting for another writer to finish with %s.", path);
        failure = system_lock(file->real_path, true, &file->descriptor);
    }
    return failure ? fail_to_open(path, failure, error) : PETAL_OK;
}

static void unlock(locked_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->real_path);
}

/* ---- Writing ---- */

static petal_status fail_exists(const char *path, petal_error *error)
{
    return fail_with(error, PETAL_EXISTS, "%s already exists; --force replaces it", path);
}

/* `old` is the locked file to replace, or NULL. */
static petal_status save(const char *path, const petal_bloom *filter, const locked_file *old,
                         petal_error *error)
{
    petal_buffer encoded = {0};
    TRY(petal_bloom_to_bytes(filter, &encoded, error));
    const petal_slice bytes = slice_of(encoded.data, encoded.size);
    int failure = 0;
    if (is_stream(path))
        print_exact(bytes);
    else
        failure = system_write_whole(old ? old->real_path : path, bytes, old != NULL);
    petal_buffer_free(&encoded);
    if (failure == EEXIST)
        return fail_exists(path, error);
    return failure ? fail_os(error, failure, "cannot write %s", path) : PETAL_OK;
}

petal_status filter_file_check_free(const char *path, bool replace, petal_error *error)
{
    if (is_stream(path))
        return output_is_terminal()
                   ? fail_usage(error, "a filter is not text; name a file for it, or send it down a pipe")
                   : PETAL_OK;
    return !replace && system_exists(path) ? fail_exists(path, error) : PETAL_OK;
}

petal_status filter_file_create(const char *path, const petal_bloom *filter, bool replace, petal_error *error)
{
    TRY(filter_file_check_free(path, replace, error));
    if (!replace || is_stream(path) || !system_exists(path))
        return save(path, filter, NULL, error);
    locked_file file;
    petal_status status = lock(path, &file, error);
    if (status == PETAL_OK)
        status = save(path, filter, &file, error);
    unlock(&file);
    return status;
}

petal_status filter_file_update(const char *path, filter_change *change, void *context, petal_error *error)
{
    if (is_stream(path))
        return fail_usage(error, "a filter on standard input cannot be changed; name its file");
    locked_file file;
    petal_bloom *filter = NULL;
    petal_status status = lock(path, &file, error);
    if (status == PETAL_OK)
        status = read_file(file.real_path, path, &filter, error);
    if (status == PETAL_OK)
        status = change(filter, context, error);
    if (status == PETAL_OK)
        status = save(path, filter, &file, error);
    petal_bloom_free(filter);
    unlock(&file);
    return status;
}
