#include "tree/prefetch.h"

#include "table/second_filter.h"

#define MOST_SEARCHES 128

/* A table that a lookup is expected to search, and the key. */
typedef struct search {
    pt_table *table;
    petal_slice key;
} search;

typedef struct forecast {
    const pt_lookup *lookup;
    search searches[MOST_SEARCHES];
    size_t count;
} forecast;

/* Asks for the block at `depth` that may hold the key. A failure is left for the lookup to meet. */
static void prefetch_block(const pt_lookup *lookup, search expected, int depth)
{
    pt_table *table = expected.table;
    pt_table_reader reader;
    pt_handle handle;
    pt_table_reader_init(&reader, table, PT_READ_CACHED, lookup->slot);
    const petal_status status = pt_table_locate(&reader, expected.key, depth, &handle, NULL);
    pt_table_reader_deinit(&reader);
    if (status != PETAL_OK)
        return;

    pt_table_set *table_set = table->table_set;
    const bool uses_cache = depth == PT_LEAF || !lookup->skip_cache;
    if (!uses_cache || !pt_block_cache_has(table_set->blocks, (pt_block_id){table->id.number, handle.offset}))
        pt_table_prefetch(table, handle);
}

/* The index leaves first, since it takes them to find the data blocks. */
static void prefetch_all(forecast *self)
{
    for (int depth = PT_LEAF; depth <= PT_DATA; depth++)
        for (size_t i = 0; i < self->count; i++)
            prefetch_block(self->lookup, self->searches[i], depth);
    self->count = 0;
}

/* Goes the way that the key's lookup will, up to the first table whose filters say "maybe". That table nearly
 * always has the key, so to ask for blocks of older ones would only keep the device busy. */
static void add_searches(forecast *self, petal_slice key)
{
    const pt_lookup *lookup = self->lookup;
    const pt_version *version = lookup->view->version;
    const uint64_t hash = pt_hash(key);
    const bool summarised_out =
        lookup->summary && !pt_summary_filter_may_contain(lookup->summary->filter, hash);
    bool expected = pt_view_memtables_have(lookup->view, key, hash, lookup->visible);
    for (size_t r = 0; r < version->run_count && !expected; r++) {
        bool inside = false;
        pt_table *table = pt_run_find(&version->runs[r], key, &inside);
        if (!inside)
            continue;
        if (!lookup->ignore_filters && pt_table_load_filter(table, NULL) != PETAL_OK)
            return;
        const pt_filter *filter = lookup->ignore_filters ? NULL : pt_table_filter(table);
        expected = filter && pt_filter_may_contain(filter, hash) &&
                   !(summarised_out && pt_summary_covers(lookup->summary, table)) &&
                   (lookup->skip_cache || pt_second_filter_peek(table, hash) != PETAL_ANSWER_NO);
        if (expected || !filter)
            self->searches[self->count++] = (search){table, key};
        if (self->count == MOST_SEARCHES)
            prefetch_all(self);
    }
}

void pt_lookup_prefetch(const pt_lookup *lookup, const petal_slice *keys, size_t count)
{
    forecast self = {.lookup = lookup};
    for (size_t i = 0; i < count; i++)
        add_searches(&self, keys[i]);
    prefetch_all(&self);
}
