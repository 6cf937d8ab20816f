#include "worker/page_cache.h"

#include "folders.h"
#include "plan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Finds the next mapping of the file at `path`, which must be as realpath gives it. */
static bool next_mapping(FILE *maps, const char *path, void **start, void **end)
{
    char line[PATH_MAX + 128];
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strchr(line, '/');
        if (name && strcmp(name, path) == 0 && sscanf(line, "%p-%p", start, end) == 2)
            return true;
    }
    return false;
}

static FILE *open_maps(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        die("/proc/self/maps: %s", strerror(errno));
    return maps;
}

/* The kernel keeps a page that is mapped, so the mappings let go of theirs first. */
static void drop_file(const char *path, void *maps)
{
    rewind(maps);
    for (void *start = NULL, *end = NULL; next_mapping(maps, path, &start, &end);) {
        const size_t size = (size_t)((char *)end - (char *)start);
        if (madvise(start, size, MADV_DONTNEED) != 0 || madvise(start, size, MADV_RANDOM) != 0)
            die("cannot unmap the pages of %s: %s", path, strerror(errno));
    }
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) != 0)
        die("cannot drop %s from the page cache", path);
    close(file);
}

void drop_from_page_cache(const char *folder)
{
    FILE *maps = open_maps();
    for_each_file(folder, drop_file, maps);
    fclose(maps);
}

void dirty_mapped_pages(const char *folder, const char *name, size_t size)
{
    char path[PATH_MAX];
    FILE *maps = open_maps();
    void *start = NULL, *end = NULL;
    if (!next_mapping(maps, join_path(path, folder, name), &start, &end))
        die("%s is not mapped", path);
    fclose(maps);
    volatile char *bytes = start;
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t offset = 0; offset < size; offset += page_size) {
        const char byte = bytes[offset];
        bytes[offset] = byte;
    }
}
