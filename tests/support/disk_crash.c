/* What a crash leaves of the simulated disk. */
#include "support/disk_state.h"

#include "base/bytes.h"
#include "support/test.h"

disk *disk_after_kill(disk *d)
{
    disk *copy = disk_new(0);
    free(copy->nodes.items);
    pthread_mutex_lock(&d->mutex);
    copy->nodes = d->nodes;
    copy->names = d->names;
    copy->settled = d->settled;
    copy->journal = d->journal;
    LIST_UNSHARE(&copy->nodes);
    LIST_UNSHARE(&copy->names);
    LIST_UNSHARE(&copy->settled);
    LIST_UNSHARE(&copy->journal);
    for (size_t i = 0; i < copy->nodes.count; i++) {
        disk_node *node = &copy->nodes.items[i];
        node->bytes = list_duplicate(node->bytes, node->size);
        node->capacity = node->size;
        node->earlier = node->earlier ? list_duplicate(node->earlier, node->earlier_size) : NULL;
    }
    copy->random = d->random;
    copy->time = d->time;
    copy->counts.used_bytes = d->counts.used_bytes;
    for (size_t i = 0; i < d->descriptors.count; i++)
        if (d->descriptors.items[i].name.node != DISK_NO_NODE)
            disk_release(copy, d->descriptors.items[i].name.node, true);
    for (size_t i = 0; i < d->mappings.count; i++)
        disk_release(copy, d->mappings.items[i].name.node, true);
    pthread_mutex_unlock(&d->mutex);
    return copy;
}

/* What a sector holds if its write never came. */
typedef enum filling { FILL_ZEROS, FILL_NOISE, FILL_OTHER_FILE, FILLINGS } filling;

/* Two copies of a store give their WALs the same numbers, and no checksum tells those apart. Petal relies on
 * a power cut not to put the records of one in the other: see docs/durability.md. */
static bool are_twin_logs(const disk_node *a, const disk_node *b)
{
    enum { HEADER_SIZE = 32 };
    return a != b && a->size >= HEADER_SIZE && b->size >= HEADER_SIZE &&
           memcmp(a->bytes, "petalWAL", 8) == 0 && memcmp(a->bytes, b->bytes, HEADER_SIZE) == 0;
}

/* Spoils some of the sectors from `from` to `to`. They may be smaller than a real disk's, to
 * suit tiny files. */
static void spoil(const disk *d, disk_node *node, size_t from, size_t to, uint64_t *random)
{
    const size_t sector = (size_t)8 << test_below(random, 7);
    const size_t one_in = (size_t)1 << test_below(random, 4);
    const filling fill = (filling)test_below(random, FILLINGS);
    const disk_node *other = &d->nodes.items[test_below(random, d->nodes.count)];
    const bool shows_other = fill == FILL_OTHER_FILE && !are_twin_logs(node, other);
    bool spoilt = false;
    for (size_t i = from; i < to; i++) {
        if (i == from || i % sector == 0)
            spoilt = test_below(random, one_in) == 0;
        if (spoilt && fill == FILL_NOISE)
            node->bytes[i] = (uint8_t)test_below(random, 256);
        else if (spoilt)
            node->bytes[i] = shows_other && i < other->size ? other->bytes[i] : 0;
    }
}

/* Each sector that was overwritten is old or new, and so is the size of a file that was truncated. */
static void cut_overwrites(disk *d, size_t index, uint64_t *random)
{
    disk_node *node = &d->nodes.items[index];
    const size_t kept_quarters = random ? 2 * test_below(random, 3) : 0;
    const size_t sector = random ? (size_t)8 << test_below(random, 7) : 8;
    const size_t common = PT_MIN(node->size, node->earlier_size);
    bool is_old = false;
    for (size_t i = 0; i < common; i++) {
        if (i % sector == 0)
            is_old = !random || test_below(random, 4) >= kept_quarters;
        if (is_old)
            node->bytes[i] = node->earlier[i];
    }
    if (common < node->earlier_size && (!random || test_below(random, 2))) {
        disk_resize(d, index, node->earlier_size);
        memcpy(node->bytes + common, node->earlier + common, node->earlier_size - common);
        node->synced = node->earlier_synced;
    }
    disk_forget_earlier(node);
}

/* `random` is NULL to lose all. */
static void cut_bytes(disk *d, size_t index, uint64_t *random)
{
    disk_node *node = &d->nodes.items[index];
    if (node->earlier)
        cut_overwrites(d, index, random);
    if (node->lost_from < node->lost_to && random)
        spoil(d, node, node->lost_from, node->lost_to, random);
    else if (node->lost_from < node->lost_to)
        memset(node->bytes + node->lost_from, 0, node->lost_to - node->lost_from);

    const size_t dirty = node->size - node->synced;
    if (dirty) {
        const size_t sizes[] = {0, dirty, dirty, random ? test_below(random, dirty) : 0};
        const size_t kept = node->synced + sizes[random ? test_below(random, 4) : 0];
        /* Where stores are lost, the zeros that were synced before them come back. */
        disk_resize(d, index, PT_MAX(kept, node->durable_size));
        if (kept < node->size)
            memset(node->bytes + kept, 0, node->size - kept);
        if (random && test_below(random, 2))
            spoil(d, node, node->synced, node->size, random);
    }
    node->synced = node->size;
    node->lost_from = node->lost_to = 0;
}

/* A journalling file system keeps the first so many edits; POSIX allows any of them. */
static void cut_journal(disk *d, uint64_t *random)
{
    const bool in_order = !random || test_below(random, 3) == 0;
    const size_t kept = random ? test_below(random, d->journal.count + 1) : 0;
    const size_t quarters = random ? 1 + test_below(random, 3) : 0;
    for (size_t i = 0; i < d->journal.count; i++) {
        const disk_edit *edit = &d->journal.items[i];
        if (edit->synced || (in_order ? i < kept : test_below(random, 4) < quarters))
            disk_apply(d, &d->settled, edit);
    }
    for (size_t i = 0; i < d->settled.count; i++)
        disk_hold(d, d->settled.items[i].node, true);
    for (size_t i = 0; i < d->names.count; i++)
        disk_release(d, d->names.items[i].node, true);
    for (size_t i = 0; i < d->journal.count; i++)
        disk_release(d, d->journal.items[i].to.node, false);
    d->journal.count = 0;
    free(d->names.items);
    d->names = d->settled;
    LIST_UNSHARE(&d->names);
}

disk *disk_after_power_cut(disk *d, uint64_t seed)
{
    disk *cut = disk_after_kill(d);
    uint64_t *random = seed == DISK_LOSE_ALL ? NULL : &seed;
    for (size_t i = 0; i < cut->nodes.count; i++)
        cut_bytes(cut, i, random);
    cut_journal(cut, random);
    return cut;
}
