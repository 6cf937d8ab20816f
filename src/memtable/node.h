/* One write in a memtable, and the link to the next in entry order.
 *
 *   next | tag | sizes | key | value | expiry (u64, if it expires)
 *
 * Invariant: a node is whole before a release store links it in. After that only its link changes. */
#ifndef PT_MEMTABLE_NODE_H
#define PT_MEMTABLE_NODE_H

#include "entry/entry.h"

#include <stdatomic.h>

typedef struct pt_node pt_node;
typedef _Atomic(pt_node *) pt_link;

struct pt_node {
    pt_link next;
    uint64_t tag;
    uint32_t key_size, value_size;
    uint8_t bytes[];
};

/* A place in entry order. A key whose data is NULL is after everything. */
typedef struct pt_place {
    petal_slice key;
    uint64_t tag;
} pt_place;

static inline pt_node *pt_link_get(const pt_link *link)
{
    return atomic_load_explicit(link, memory_order_acquire);
}

static inline void pt_link_set(pt_link *link, pt_node *node)
{
    atomic_store_explicit(link, node, memory_order_release);
}

static inline petal_slice pt_node_key(const pt_node *node)
{
    return pt_slice(node->bytes, node->key_size);
}

static inline pt_place pt_place_of(petal_slice key, uint64_t tag)
{
    return (pt_place){key.data ? key : pt_slice("", 0), tag};
}

static inline pt_place pt_node_place(const pt_node *node)
{
    return (pt_place){pt_node_key(node), node->tag};
}

static inline bool pt_node_is_before(const pt_node *node, pt_place place)
{
    const int order = place.key.data ? pt_slice_compare(pt_node_key(node), place.key) : -1;
    return order ? order < 0 : node->tag > place.tag;
}

#endif
