#include "os/descriptors.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <stdatomic.h>

#define PAGE_SLOTS 64

typedef struct pt_descriptor_page {
    struct pt_descriptor_page *next;
    int first;
    _Atomic uint64_t files[PAGE_SLOTS]; /* For each descriptor from `first` on: file_of it, or 0. */
} page;

static uint64_t file_of(const pt_vfs *vfs, int descriptor)
{
    pt_file_stat info;
    return vfs->stat_file(vfs, descriptor, NULL, &info) == 0 ? pt_mix(pt_mix(info.device) + info.inode) | 1
                                                             : 0;
}

static page *find_page(page *pages, int descriptor)
{
    while (pages && pages->first != descriptor - descriptor % PAGE_SLOTS)
        pages = pages->next;
    return pages;
}

static page *find_or_add_page(pt_descriptors *all, int descriptor)
{
    for (;;) {
        page *newest = atomic_load(&all->pages);
        page *found = find_page(newest, descriptor);
        page *added = found ? NULL : pt_alloc_zeroed(1, sizeof *added);
        if (!added)
            return found;
        added->next = newest;
        added->first = descriptor - descriptor % PAGE_SLOTS;
        if (atomic_compare_exchange_strong(&all->pages, &newest, added))
            return added;
        pt_free(added);
    }
}

void pt_descriptors_add(pt_descriptors *all, const pt_vfs *vfs, int descriptor)
{
    page *own = all ? find_or_add_page(all, descriptor) : NULL;
    if (own)
        own->files[descriptor % PAGE_SLOTS] = file_of(vfs, descriptor);
}

void pt_descriptors_remove(pt_descriptors *all, int descriptor)
{
    page *own = all ? find_page(atomic_load(&all->pages), descriptor) : NULL;
    if (own)
        own->files[descriptor % PAGE_SLOTS] = 0;
}

void pt_descriptors_close_in_child(pt_descriptors *all, const pt_vfs *vfs)
{
    for (page *each = atomic_load(&all->pages); each; each = each->next) {
        for (int i = 0; i < PAGE_SLOTS; i++) {
            const uint64_t file = atomic_exchange(&each->files[i], 0);
            if (file && file == file_of(vfs, each->first + i))
                vfs->close(vfs, each->first + i);
        }
    }
}

void pt_descriptors_deinit(pt_descriptors *all)
{
    for (page *next = atomic_exchange(&all->pages, NULL); next;) {
        page *done = next;
        next = done->next;
        pt_free(done);
    }
}
