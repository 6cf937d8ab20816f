/* The simulated disk's mappings, and its hints to the page cache.
 *
 * A mapping for reading, or a shared one, is the file's own memory. A mapping for writing is only a range of
 * addresses: the store call finds the file from them, and puts the bytes there as unsynced ones. Whatever
 * would raise SIGBUS on a real system fails the test. */
#include "support/disk_state.h"

#include "base/bytes.h"
#include "support/test.h"

#include <errno.h>

static int map_node(disk *d, const disk_descriptor *open, size_t offset, size_t size, pt_map_mode mode,
                    void **bytes)
{
    const disk_node *node = &d->nodes.items[open->name.node];
    EXPECT(size > 0);
    if (mode == PT_MAP_SHARED)
        EXPECT((open->mode == PT_OPEN_UPDATE || open->mode == PT_OPEN_CREATE) && offset + size <= node->size);
    else
        EXPECT(open->mode == (mode == PT_MAP_READ ? PT_OPEN_READ : PT_OPEN_CREATE));
    if (mode == PT_MAP_READ && node->size < offset + size)
        return ENXIO;
    *bytes = mode == PT_MAP_WRITE ? malloc(size) : node->bytes + offset;
    EXPECT(*bytes);
    *LIST_ADD(&d->mappings) = (disk_mapping){open->name, mode, *bytes, offset, size};
    disk_hold(d, open->name.node, true);
    d->counts.mappings++;
    return 0;
}

int disk_call_map(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode, void **bytes)
{
    disk *d = disk_lock(self);
    const disk_descriptor open = *disk_descriptor_of(d, file);
    int error = disk_enter(d, DISK_MAP, open.name.text);
    if (!error)
        error = map_node(d, &open, (size_t)offset, size, mode, bytes);
    pthread_mutex_unlock(&d->mutex);
    return error;
}

static disk_mapping *mapping_of(const disk *d, const void *bytes, size_t size)
{
    for (size_t i = 0; i < d->mappings.count; i++) {
        disk_mapping *mapping = &d->mappings.items[i];
        const uintptr_t lead = (uintptr_t)bytes - (uintptr_t)mapping->bytes;
        if (lead < mapping->size && size <= mapping->size - lead)
            return mapping;
    }
    FAIL("%zu bytes lie outside every mapping", size);
    return NULL;
}

void disk_call_unmap(const pt_vfs *self, void *bytes, size_t size)
{
    disk *d = disk_lock(self);
    disk_mapping *mapping = mapping_of(d, bytes, size);
    EXPECT(mapping->size == size);
    if (mapping->mode == PT_MAP_WRITE)
        free(mapping->bytes);
    disk_release(d, mapping->name.node, true);
    *mapping = d->mappings.items[--d->mappings.count];
    d->counts.mappings--;
    pthread_mutex_unlock(&d->mutex);
}

int disk_call_populate(const pt_vfs *self, void *bytes, size_t size)
{
    disk *d = disk_lock(self);
    const disk_mapping mapping = *mapping_of(d, bytes, size);
    EXPECT(mapping.offset + mapping.size <= d->nodes.items[mapping.name.node].size);
    const int error = disk_enter(d, DISK_POPULATE, mapping.name.text);
    pthread_mutex_unlock(&d->mutex);
    return error;
}

/* A store may overwrite only zeros, which is what a power cut puts back. */
static void put_bytes(disk_node *node, size_t offset, const uint8_t *bytes, size_t size)
{
    EXPECT(offset + size <= node->size);
    for (size_t i = 0; i < size; i++) {
        if (node->bytes[offset + i] != 0)
            FAIL("a store overwrites data at offset %zu", offset + i);
        node->bytes[offset + i] = bytes[i];
    }
    node->durable_size = PT_MAX(node->durable_size, node->synced);
    node->synced = PT_MIN(node->synced, offset);
}

void disk_call_store(const pt_vfs *self, void *to, const void *bytes, size_t size)
{
    disk *d = disk_lock(self);
    const disk_mapping mapping = *mapping_of(d, to, size);
    EXPECT(mapping.mode == PT_MAP_WRITE);
    const size_t offset = mapping.offset + (size_t)((uint8_t *)to - mapping.bytes);

    /* A copy is not atomic, and need not go forwards. The watcher runs with one half of it done. */
    const size_t starts[] = {0, size / 2};
    const size_t sizes[] = {size / 2, size - size / 2};
    const size_t first = d->counts.stores++ % 2;
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t half = first ^ turn;
        put_bytes(&d->nodes.items[mapping.name.node], offset + starts[half],
                  (const uint8_t *)bytes + starts[half], sizes[half]);
        if (turn == 0)
            (void)disk_enter(d, DISK_STORE, mapping.name.text);
    }
    pthread_mutex_unlock(&d->mutex);
}

void disk_call_prefetch(const pt_vfs *self, int file, uint64_t offset, uint64_t size)
{
    disk *d = disk_lock(self);
    const size_t node = disk_descriptor_of(d, file)->name.node;
    d->prefetched[d->counts.prefetches++ % DISK_PREFETCHES] = (disk_extent){node, offset, size};
    pthread_mutex_unlock(&d->mutex);
}

bool disk_was_prefetched(const disk *d, disk_extent read)
{
    for (size_t i = 0; i < PT_MIN(d->counts.prefetches, DISK_PREFETCHES); i++) {
        const disk_extent *hint = &d->prefetched[i];
        if (hint->node == read.node && hint->offset <= read.offset &&
            read.offset + read.size <= hint->offset + hint->size)
            return true;
    }
    return false;
}

uint64_t disk_call_stopwatch(const pt_vfs *self)
{
    disk *d = disk_lock(self);
    const uint64_t nanoseconds = d->stopwatch += d->stopwatch_step;
    pthread_mutex_unlock(&d->mutex);
    return nanoseconds;
}

void disk_advance_stopwatch(disk *d, uint64_t nanoseconds)
{
    pthread_mutex_lock(&d->mutex);
    d->stopwatch += nanoseconds;
    pthread_mutex_unlock(&d->mutex);
}

void disk_set_slow(disk *d, bool slow)
{
    pthread_mutex_lock(&d->mutex);
    d->stopwatch_step = slow ? 1000000 : 0;
    pthread_mutex_unlock(&d->mutex);
}
