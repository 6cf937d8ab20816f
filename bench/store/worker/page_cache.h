/* Moving a store's pages out of and into memory, with calls that need no privilege. */
#ifndef BENCH_STORE_PAGE_CACHE_H
#define BENCH_STORE_PAGE_CACHE_H

#include <stddef.h>

/* Drops the files of an open store from the page cache, which must have no dirty pages of theirs. Its
 * mappings are also marked as read at random, or each page fault would fetch many pages around it. */
void drop_from_page_cache(const char *folder);

/* Writes to each page in the first `size` bytes of this process's writable mapping of the file. */
void dirty_mapped_pages(const char *folder, const char *name, size_t size);

#endif
