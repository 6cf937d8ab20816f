/* A B+ tree over a memtable's nodes, which finds a place in about three cache misses. A skip list takes ten.
 *
 * The tree only gives hints: the nodes' own links are the truth. So the one writer changes pages in place,
 * while any number read them without locks, and a node for which there is no page is simply left out.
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
    uint64_t nodes; /* The writer's count. */
} pt_index;

/* Spare memory. Pages are cut from its end. */
typedef struct pt_spare {
    const uint8_t *begin;
    uint8_t *end;
} pt_spare;

/* Links a node in among the others. */
void pt_index_insert(pt_index *index, pt_node *node, pt_spare *spare);

/* Returns the first node at or after a place, or NULL; and sets `*before` to the last one before it, or NULL.
 */
const pt_node *pt_index_find(const pt_index *index, pt_place place, const pt_node **before);

/* Roughly, the bytes of the keys and values within bounds. */
uint64_t pt_index_estimate_size(const pt_index *index, const pt_bounds *bounds);

#endif
