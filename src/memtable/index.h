/* A B+ tree over a memtable's nodes, which finds a place in about three cache misses. A skip list takes ten.
 *
 * The tree only gives hints: the nodes' own links are the truth. So the one writer changes pages in place,
 * while any number read them without locks, and a node is simply left out if there is no memory for a page.
 *
 * Invariant: whatever a reader sees of a change under way, each slot below a page's count leads to a whole
 * node and a whole page. Release stores see to that. All else is relaxed, and can only spoil a hint. */
#ifndef PT_MEMTABLE_INDEX_H
#define PT_MEMTABLE_INDEX_H

#include "entry/bounds.h"
#include "memtable/node.h"

/* What a node takes of half-full pages. */
#define PT_INDEX_BYTES_PER_NODE 32

typedef struct pt_page pt_page;

/* Zero it and set `start`. */
typedef struct pt_index {
    pt_node *start; /* Stands before all nodes, and is no entry. Its key is empty. */
    _Atomic(pt_page *) root;
    uint64_t nodes, bytes; /* The writer's counts. The bytes are those of pages. */
} pt_index;

void pt_index_deinit(pt_index *index);

/* Links a node in among the others. It cannot fail. */
void pt_index_insert(pt_index *index, pt_node *node);

/* Returns the first node at or after a place, and sets `*before` to the one before. Either may be NULL. */
const pt_node *pt_index_find(const pt_index *index, pt_place place, const pt_node **before);

/* Roughly, the bytes of the keys and values within bounds. */
uint64_t pt_index_estimate_size(const pt_index *index, const pt_bounds *bounds);

#endif
