/* The memtable's index: a skip list that one thread adds to while any number read, without locks.
 *
 *   links (top one first) | node | key             with the value elsewhere, so that a search stays in cache
 *
 * Invariant: a node is whole before a release store links it in, and is never changed or removed after. */
#ifndef PT_MEMTABLE_SKIPLIST_H
#define PT_MEMTABLE_SKIPLIST_H

#include "entry/entry.h"

#include <stdatomic.h>

#define PT_SKIPLIST_HEIGHT 14

typedef struct pt_node pt_node;
typedef _Atomic(pt_node *) pt_link;

struct pt_node {
    uint64_t tag;
    const uint8_t *value; /* If the entry expires, its time is in the 8 bytes before. */
    uint32_t value_size;
    uint32_t key_size;
    uint8_t key[];
};

typedef struct pt_skiplist {
    pt_node *head;
    _Atomic int height; /* Relaxed: a reader that sees it too soon finds a NULL link, and drops a level. */

    /* The writer's: where the last insertion went, and how many in a row have been in rising order. */
    pt_node *path[PT_SKIPLIST_HEIGHT];
    unsigned rising;
} pt_skiplist;

static inline pt_link *pt_node_link(const pt_node *node, int level)
{
    return (pt_link *)node - 1 - level;
}

static inline pt_node *pt_node_next(const pt_node *node, int level)
{
    return atomic_load_explicit(pt_node_link(node, level), memory_order_acquire);
}

static inline petal_slice pt_node_key(const pt_node *node)
{
    return pt_slice(node->key, node->key_size);
}

/* `head` has PT_SKIPLIST_HEIGHT links, all NULL. */
void pt_skiplist_init(pt_skiplist *list, pt_node *head);

/* The node has `height` links. */
void pt_skiplist_insert(pt_skiplist *list, pt_node *node, int height);

/* Finds the place of (key, tag) in entry order. Returns the first node at or after it, or NULL, and sets
 * `*before` to the last one before it, or NULL. A NULL key is after everything. */
const pt_node *pt_skiplist_find(const pt_skiplist *list, const petal_slice *key, uint64_t tag,
                                const pt_node **before);

#endif
