/* The system maps whole pages. These calls take any offset and size, and round outwards. */
#include "os/posix_mapping.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__) && !defined(MADV_POPULATE_WRITE)
#define MADV_POPULATE_WRITE 23 /* Linux 5.14. The kernel may be newer than the C library's headers. */
#endif

/* How far a file offset, or an address, lies into its page. */
static size_t into_page(uint64_t position)
{
    return (size_t)(position % (uint64_t)sysconf(_SC_PAGESIZE));
}

static bool is_supported(pt_map_mode mode)
{
#if defined(__EMSCRIPTEN__)
    (void)mode;
    return false; /* Its mmap copies the file. */
#elif defined(__linux__)
    (void)mode;
    return true;
#else
    return mode != PT_MAP_WRITE; /* Only Linux promises that syncing a file covers stores to its mappings. */
#endif
}

int pt_posix_map(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode, void **bytes)
{
    (void)self;
    if (!is_supported(mode))
        return ENODEV;
    if (mode == PT_MAP_READ) {
        struct stat info;
        if (fstat(file, &info) < 0)
            return errno;
        if ((uint64_t)info.st_size < offset + size)
            return ENXIO;
    }
    const size_t lead = into_page(offset);
    const int protection = mode == PT_MAP_READ ? PROT_READ : PROT_READ | PROT_WRITE;
    char *pages = mmap(NULL, lead + size, protection, MAP_SHARED, file, (off_t)(offset - lead));
    if (pages == MAP_FAILED)
        return errno;
    if (mode == PT_MAP_READ)
        madvise(pages, lead + size, MADV_RANDOM); /* Or a fault would read half a megabyte around its page. */
#if defined(MADV_DONTFORK) && !defined(__EMSCRIPTEN__)
    madvise(pages, lead + size, MADV_DONTFORK); /* Or a forked child would keep the file's space in use. */
#endif
    *bytes = pages + lead;
    return 0;
}

void pt_posix_unmap(const pt_vfs *self, void *bytes, size_t size)
{
    (void)self;
    const size_t lead = into_page((uintptr_t)bytes);
    munmap((char *)bytes - lead, lead + size);
}

int pt_posix_populate(const pt_vfs *self, void *bytes, size_t size)
{
    (void)self;
#ifdef MADV_POPULATE_WRITE
    /* EFAULT stands for the SIGBUS that a store would have raised. After any other failure, such as an old
     * kernel's EINVAL, each page is simply faulted in by its first store. */
    const size_t lead = into_page((uintptr_t)bytes);
    if (madvise((char *)bytes - lead, lead + size, MADV_POPULATE_WRITE) < 0 && errno == EFAULT)
        return EIO;
#else
    (void)bytes, (void)size;
#endif
    return 0;
}

void pt_posix_store(const pt_vfs *self, void *to, const void *bytes, size_t size)
{
    (void)self;
    memcpy(to, bytes, size);
#ifndef __SANITIZE_THREAD__ /* GCC's ThreadSanitizer refuses fences. */
    atomic_thread_fence(memory_order_release);
#endif
}

void pt_posix_prefetch(const pt_vfs *self, int file, uint64_t offset, uint64_t size)
{
    (void)self;
#if defined(POSIX_FADV_WILLNEED)
    posix_fadvise(file, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
#elif defined(F_RDADVISE)
    fcntl(file, F_RDADVISE,
          &(struct radvisory){.ra_offset = (off_t)offset, .ra_count = (int)PT_MIN(size, INT_MAX)});
#else
    (void)file, (void)offset, (void)size;
#endif
}

uint64_t pt_address_space_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? PT_MIN((uint64_t)limit.rlim_cur, SIZE_MAX) : SIZE_MAX;
}
