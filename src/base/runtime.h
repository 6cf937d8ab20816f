/* Where the C libraries of the systems differ. */
#ifndef PT_BASE_RUNTIME_H
#define PT_BASE_RUNTIME_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <malloc.h>

#define PT_EDQUOT 10069 /* The C library has none, and Python takes this one from Winsock. */

/* Only _aligned_free can free aligned memory, so all memory is of that kind. */
#define PT_MALLOC_ALIGNMENT 16
#define pt_runtime_alloc(size) _aligned_malloc(size, PT_MALLOC_ALIGNMENT)
#define pt_runtime_alloc_aligned(alignment, size) _aligned_malloc(size, alignment)
#define pt_runtime_realloc(memory, size) _aligned_realloc(memory, size, PT_MALLOC_ALIGNMENT)
#define pt_runtime_free _aligned_free
#else
#define PT_EDQUOT EDQUOT

#define pt_runtime_alloc malloc
#define pt_runtime_realloc realloc
#define pt_runtime_free free

static inline void *pt_runtime_alloc_aligned(size_t alignment, size_t size)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}
#endif

/* The text of an errno, which may be put in `words`. */
static inline const char *pt_runtime_describe(int os_error, char *words, size_t size)
{
#if defined(__GLIBC__) && defined(_GNU_SOURCE)
    return strerror_r(os_error, words, size);
#elif defined(_WIN32)
    (void)strerror_s(words, size, os_error);
    return words;
#else
    (void)strerror_r(os_error, words, size);
    return words;
#endif
}

#endif
