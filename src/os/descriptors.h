/* A register of the descriptors that a store has open, so that a forked child can close its copies.
 *
 * A fork can catch other threads anywhere, so the child can trust no lock and no list of the store's. This
 * takes no lock and only ever grows. It also notes which file each descriptor is, since the child may have
 * closed one and used its number again.
 *
 * Invariant: it never closes a descriptor of another file. */
#ifndef PT_OS_DESCRIPTORS_H
#define PT_OS_DESCRIPTORS_H

#include "os/vfs.h"

/* A zeroed one is empty. */
typedef struct pt_descriptors {
    _Atomic(struct pt_descriptor_page *) pages;
} pt_descriptors;

/* After an open, and before a close. Both accept a NULL register. If memory is short, a descriptor is left
 * out. */
void pt_descriptors_add(pt_descriptors *all, const pt_vfs *vfs, int descriptor);
void pt_descriptors_remove(pt_descriptors *all, int descriptor);

/* Closes them, which releases no lock that the parent still holds. */
void pt_descriptors_close_in_child(pt_descriptors *all, const pt_vfs *vfs);
void pt_descriptors_deinit(pt_descriptors *all);

#endif
