#include "memtable/index.h"

#include "base/alloc.h"

#define SLOTS 36 /* A leaf is then seven cache lines. */
/* Pages count as with 64-bit pointers, so that WebAssembly fills a memtable at the same put as x86-64. */
#define COUNTED_LEAF_BYTES 448

/* So few nodes need no tree; and a reader that has walked this far from a hint asks for another. */
#define SHORT_WALK 32

/* The size of a range with more nodes than this is estimated by whole leaves. */
#define MOST_COUNTED 1024

/* Slot i stands for everything from nodes[i] to before nodes[i + 1], or before `limit`. All keys in the
 * page's range share `prefix` bytes, and a head is a key's next four as a number, so a search seldom visits a
 * node. */
struct pt_page {
    _Atomic uint16_t count, prefix;
    uint32_t level; /* Leaves have 0. */
    pt_link limit;  /* NULL for "no end". */
    _Atomic uint32_t heads[SLOTS];
    pt_link nodes[SLOTS];
    _Atomic(pt_page *) children[]; /* Not in a leaf. */
};

_Static_assert(sizeof(pt_page) == COUNTED_LEAF_BYTES || sizeof(void *) < 8, "a leaf counts as its size");

static unsigned count_of(const pt_page *page)
{
    return atomic_load_explicit(&page->count, memory_order_acquire);
}

static void set_count(pt_page *page, unsigned count)
{
    atomic_store_explicit(&page->count, (uint16_t)count, memory_order_release);
}

static pt_page *child_of(const pt_page *page, unsigned slot)
{
    return page->level ? atomic_load_explicit(&page->children[slot], memory_order_acquire) : NULL;
}

static pt_node *node_after(const pt_page *page, unsigned slot)
{
    return pt_link_get(slot + 1 < count_of(page) ? &page->nodes[slot + 1] : &page->limit);
}

static uint32_t head_at(const pt_page *page, unsigned slot)
{
    return atomic_load_explicit(&page->heads[slot], memory_order_relaxed);
}

static uint32_t head_of(const pt_page *page, petal_slice key)
{
    return (uint32_t)(pt_slice_head(key, atomic_load_explicit(&page->prefix, memory_order_relaxed)) >> 32);
}

/* The last slot whose node is before the place, or the first. */
static unsigned search(const pt_page *page, pt_place place)
{
    for (size_t offset = PT_CACHE_LINE; offset < sizeof *page; offset += PT_CACHE_LINE)
        PT_PREFETCH((const uint8_t *)page + offset);
    unsigned count = count_of(page);
    /* Keys that arrive in order always go here. */
    if (!pt_link_get(&page->limit) && pt_node_is_before(pt_link_get(&page->nodes[count - 1]), place))
        return count - 1;

    const uint32_t head = place.key.data ? head_of(page, place.key) : UINT32_MAX;
    unsigned slot = 0;
    for (; count > 1; count -= count / 2) {
        const unsigned middle = slot + count / 2;
        const uint32_t other = head_at(page, middle);
        if (other == head && pt_node_is_before(pt_link_get(&page->nodes[middle]), place))
            slot = middle;
        slot = other < head ? middle : slot;
    }
    return slot;
}

/* ---- Writing ---- */

static pt_page *page_new(pt_index *index, unsigned level)
{
    const size_t size = sizeof(pt_page) + (level ? SLOTS * sizeof(pt_page *) : 0);
    pt_page *page = pt_alloc_lines(size);
    if (page) {
        page->level = level;
        index->bytes += COUNTED_LEAF_BYTES + (level ? SLOTS * sizeof(uint64_t) : 0);
    }
    return page;
}

static void page_free(pt_page *page)
{
    for (unsigned i = 0; page && page->level && i < count_of(page); i++)
        page_free(child_of(page, i));
    pt_free(page);
}

void pt_index_deinit(pt_index *index)
{
    page_free(atomic_load_explicit(&index->root, memory_order_relaxed));
}

static void set_slot(pt_page *page, unsigned slot, uint32_t head, pt_node *node, pt_page *child)
{
    atomic_store_explicit(&page->heads[slot], head, memory_order_relaxed);
    pt_link_set(&page->nodes[slot], node);
    if (child)
        atomic_store_explicit(&page->children[slot], child, memory_order_release);
}

static void copy_slot(pt_page *page, unsigned slot, const pt_page *source, unsigned source_slot)
{
    set_slot(page, slot, head_at(source, source_slot), pt_link_get(&source->nodes[source_slot]),
             child_of(source, source_slot));
}

static void insert_slot(pt_page *page, unsigned slot, pt_node *node, pt_page *child)
{
    PT_ASSERT(slot <= count_of(page) && count_of(page) < SLOTS && node && !child == !page->level);
    const unsigned count = count_of(page);
    for (unsigned i = count; i > slot; i--)
        copy_slot(page, i, page, i - 1);
    set_slot(page, slot, head_of(page, pt_node_key(node)), node, child);
    set_count(page, count + 1);
}

/* A narrower range may share a longer prefix than the one that its heads were made for. */
static void narrow(pt_page *page, unsigned count, pt_node *limit, size_t old_prefix)
{
    set_count(page, count);
    pt_link_set(&page->limit, limit);
    const size_t prefix =
        limit ? pt_slice_shared(pt_node_key(pt_link_get(&page->nodes[0])), pt_node_key(limit)) : 0;
    atomic_store_explicit(&page->prefix, (uint16_t)prefix, memory_order_relaxed);
    for (unsigned i = 0; prefix != old_prefix && i < count; i++)
        atomic_store_explicit(&page->heads[i], head_of(page, pt_node_key(pt_link_get(&page->nodes[i]))),
                              memory_order_relaxed);
}

/* Splits a full child in the middle; or, for keys that arrive in order, at its end, so that it stays full. */
static bool split(pt_index *index, pt_page *parent, unsigned slot, pt_place place)
{
    pt_page *left = child_of(parent, slot);
    pt_page *right = count_of(parent) < SLOTS ? page_new(index, left->level) : NULL;
    if (!right)
        return false;
    const unsigned kept = !node_after(left, search(left, place)) ? SLOTS - 1 : SLOTS / 2;
    const size_t prefix = atomic_load_explicit(&left->prefix, memory_order_relaxed);
    pt_node *middle = pt_link_get(&left->nodes[kept]);
    for (unsigned i = kept; i < SLOTS; i++)
        copy_slot(right, i - kept, left, i);
    narrow(right, SLOTS - kept, pt_link_get(&left->limit), prefix);
    insert_slot(parent, slot + 1, middle, right);
    narrow(left, kept, middle, prefix);
    return true;
}

/* Puts a new root above a full one, so that it can be split like any other page. */
static pt_page *root_with_room(pt_index *index)
{
    pt_page *old = atomic_load_explicit(&index->root, memory_order_relaxed);
    const bool grows = old ? count_of(old) == SLOTS : index->nodes > SHORT_WALK;
    pt_page *root = grows ? page_new(index, old ? old->level + 1 : 0) : NULL;
    if (!root)
        return old;
    insert_slot(root, 0, index->start, old);
    atomic_store_explicit(&index->root, root, memory_order_release);
    return root;
}

/* `after` is known not to be before the node, which saves a visit to it. */
static void link_in(pt_node *before, pt_node *node, const pt_node *after)
{
    pt_node *next = pt_link_get(&before->next);
    for (; next && next != after && pt_node_is_before(next, pt_node_place(node));
         next = pt_link_get(&next->next))
        before = next;
    PT_ASSERT(!next || !pt_node_is_before(next, pt_node_place(node)));
    atomic_init(&node->next, next);
    pt_link_set(&before->next, node);
}

void pt_index_insert(pt_index *index, pt_node *node)
{
    const pt_place place = pt_node_place(node);
    index->nodes++;
    pt_page *page = root_with_room(index);
    if (!page) {
        link_in(index->start, node, NULL);
        return;
    }
    /* Full pages are split on the way down, so that each parent has room for what comes up. */
    unsigned slot = search(page, place);
    while (page->level) {
        pt_page *child = child_of(page, slot);
        const unsigned child_slot = search(child, place);
        if (count_of(child) == SLOTS && split(index, page, slot, place)) {
            slot = search(page, place);
        } else {
            page = child;
            slot = child_slot;
        }
    }
    link_in(pt_link_get(&page->nodes[slot]), node, node_after(page, slot));
    if (count_of(page) < SLOTS)
        insert_slot(page, slot + 1, node, NULL);
}

/* ---- Reading ---- */

static const pt_node *hint_for(const pt_index *index, pt_place place)
{
    const pt_page *page = atomic_load_explicit(&index->root, memory_order_acquire);
    if (!page)
        return index->start;
    while (page->level)
        page = child_of(page, search(page, place));
    const unsigned slot = search(page, place);
    PT_PREFETCH(node_after(page, slot));
    return pt_link_get(&page->nodes[slot]);
}

const pt_node *pt_index_find(const pt_index *index, pt_place place, const pt_node **before)
{
    for (*before = NULL;;) {
        const pt_node *hint = hint_for(index, place);
        if (hint != index->start && pt_node_is_before(hint, place) &&
            (!*before || pt_node_is_before(*before, pt_node_place(hint))))
            *before = hint;
        for (unsigned steps = 0; steps <= SHORT_WALK; steps++) {
            const pt_node *next = pt_link_get(*before ? &(*before)->next : &index->start->next);
            if (!next || !pt_node_is_before(next, place))
                return next;
            *before = next;
        }
    }
}

/* ---- Estimating ---- */

static uint64_t size_of(const pt_node *node)
{
    return (uint64_t)node->key_size + node->value_size;
}

/* Takes each leaf's first node as typical of it. */
static uint64_t estimate_below(const pt_page *page, const pt_bounds *bounds)
{
    if (page->level == 0)
        return count_of(page) * size_of(pt_link_get(&page->nodes[0]));
    const unsigned first = search(page, pt_place_of(bounds->lower, UINT64_MAX));
    uint64_t bytes = 0;
    for (unsigned i = first; i < count_of(page); i++) {
        if (!pt_bounds_end_after(bounds, pt_node_key(pt_link_get(&page->nodes[i]))))
            break;
        bytes += estimate_below(child_of(page, i), bounds);
    }
    return bytes;
}

uint64_t pt_index_estimate_size(const pt_index *index, const pt_bounds *bounds)
{
    const pt_page *root = atomic_load_explicit(&index->root, memory_order_acquire);
    const pt_node *before = NULL;
    const pt_node *node = pt_index_find(index, pt_place_of(bounds->lower, UINT64_MAX), &before);
    uint64_t bytes = 0;
    for (unsigned counted = 0; node && pt_bounds_end_after(bounds, pt_node_key(node)); counted++) {
        if (counted == MOST_COUNTED && root)
            return estimate_below(root, bounds);
        bytes += size_of(node);
        node = pt_link_get(&node->next);
    }
    return bytes;
}
