#include "memtable/skiplist.h"

/* After this many keys in rising order, a search starts from the last one's place, not from the top. */
#define RISING_STREAK 4

void pt_skiplist_init(pt_skiplist *list, pt_node *head)
{
    list->head = head;
    atomic_init(&list->height, 1);
    for (int level = 0; level < PT_SKIPLIST_HEIGHT; level++)
        list->path[level] = head;
}

static inline bool is_before(const pt_node *node, petal_slice key, uint64_t tag)
{
    const int order = pt_slice_compare(pt_node_key(node), key);
    return order ? order < 0 : node->tag > tag;
}

/* Walks from `node` down through levels `top` to 0, noting on each the last node before (key, tag). */
static inline const pt_node *descend(pt_node *node, int top, petal_slice key, uint64_t tag, pt_node **path)
{
    const pt_node *limit = NULL; /* Known not to be before. */
    for (int level = top; level >= 0; level--) {
        pt_node *next = NULL;
        for (;; node = next) {
            next = pt_node_next(node, level);
            if (level > 0)
                __builtin_prefetch(pt_node_next(node, level - 1));
            if (next == limit || !next || !is_before(next, key, tag))
                break;
        }
        limit = next;
        path[level] = node;
    }
    return limit;
}

/* The lowest level on which the last insertion's place still brackets a later key. */
static int climb(const pt_skiplist *list, int top, petal_slice key, uint64_t tag)
{
    int level = 0;
    for (; level < top; level++) {
        const pt_node *next = pt_node_next(list->path[level], level);
        if (!next || !is_before(next, key, tag))
            break;
    }
    return level;
}

void pt_skiplist_insert(pt_skiplist *list, pt_node *node, int height)
{
    const petal_slice key = pt_node_key(node);
    const int top = atomic_load_explicit(&list->height, memory_order_relaxed) - 1;
    list->rising =
        list->path[0] != list->head && is_before(list->path[0], key, node->tag) ? list->rising + 1 : 0;
    if (list->rising >= RISING_STREAK) {
        const int level = climb(list, top, key, node->tag);
        descend(list->path[level], level, key, node->tag, list->path);
    } else {
        descend(list->head, top, key, node->tag, list->path);
    }

    if (height > top + 1)
        atomic_store_explicit(&list->height, height, memory_order_relaxed);
    for (int level = 0; level < height; level++) {
        atomic_init(pt_node_link(node, level), pt_node_next(list->path[level], level));
        atomic_store_explicit(pt_node_link(list->path[level], level), node, memory_order_release);
        list->path[level] = node;
    }
}

const pt_node *pt_skiplist_find(const pt_skiplist *list, const petal_slice *key, uint64_t tag,
                                const pt_node **before)
{
    const int top = atomic_load_explicit(&list->height, memory_order_relaxed) - 1;
    pt_node *path[PT_SKIPLIST_HEIGHT];
    const pt_node *found = NULL;
    path[0] = list->head;
    if (key) {
        found = descend(list->head, top, *key, tag, path);
    } else {
        for (int level = top; level >= 0; level--)
            for (pt_node *next = NULL; (next = pt_node_next(path[0], level));)
                path[0] = next;
    }
    *before = path[0] == list->head ? NULL : path[0];
    return found;
}
