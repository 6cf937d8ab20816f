#include "tree/summary.h"

#include "base/alloc.h"
#include "os/pages.h"

/* Adding so many keys takes about as long as a filter check that misses the CPU's cache. */
#define KEYS_PER_CHECK 16

/* A new filter has room for the runs that level 0 has when it is merged, or for half as many again as it has
 * now. It takes keys until it is down to the least bits, where 3 in 100 absent keys pass. */
#define PLANNED_RUNS 7
#define PLANNED_BITS 10
#define LEAST_BITS 8

/* For each run, a filter may take one part in so many of the cache. That run then costs each lookup at most a
 * hundredth of a read more, which is about the time of the filter check that it saves. */
#define RUNS_PER_CACHE 128
#define MOST_RUNS_CHARGED 32

void pt_summary_place_deinit(pt_summary_place *place)
{
    pt_summary *summary = atomic_load_explicit(&place->summary, memory_order_relaxed);
    if (summary)
        pt_summary_filter_unref(summary->filter);
    pt_free(summary);
}

bool pt_summary_covers(const pt_summary *summary, const pt_table *table)
{
    for (size_t i = 0; summary && i < summary->table_count; i++)
        if (summary->tables[i] == table)
            return true;
    return false;
}

/* The run's table, if it can be in a summary. */
static pt_table *candidate_of(const pt_run *run)
{
    return run->level == 0 && run->count == 1 && run->tables[0]->properties.key_hashes.size ? run->tables[0]
                                                                                            : NULL;
}

/* What there is to summarise. */
typedef struct survey {
    uint64_t tables, keys;
    pt_summary_filter *filter; /* The one that the newest of them are in, or NULL. */
    uint64_t keys_outside;     /* Of the tables that are not in it. */
} survey;

static survey take_survey(const pt_run *runs, size_t run_count)
{
    survey found = {0};
    for (size_t r = 0; r < run_count; r++) {
        const pt_table *table = candidate_of(&runs[r]);
        if (!table)
            continue;
        found.tables++;
        found.keys += table->properties.filter_keys;
        if (!found.filter)
            found.filter = table->summary_filter;
        if (!found.filter || table->summary_filter != found.filter)
            found.keys_outside += table->properties.filter_keys;
    }
    return found;
}

static bool has_room(uint64_t word_count, uint64_t keys)
{
    return keys <= word_count * 64 / LEAST_BITS;
}

static pt_summary_filter *new_filter(pt_block_cache *cache, const survey *found)
{
    const uint64_t runs = PT_MAX(PLANNED_RUNS, found->tables * 3 / 2);
    const uint64_t wanted = found->keys * runs / found->tables * PLANNED_BITS / 64 + 1;
    const uint64_t allowed =
        pt_block_cache_capacity(cache) / RUNS_PER_CACHE * PT_MIN(runs, MOST_RUNS_CHARGED) / sizeof(uint64_t);
    const uint32_t word_count = (uint32_t)PT_MIN(PT_MIN(wanted, allowed), INT32_MAX / sizeof(uint64_t));
    return has_room(word_count, found->keys) ? pt_summary_filter_new(cache, word_count) : NULL;
}

/* False if the table's hashes cannot be read. Damage to them is for petal_verify to report. */
static bool take_in(pt_summary_filter *filter, pt_table *table, pt_buffer *storage)
{
    petal_slice hashes;
    if (table->summary_filter == filter)
        return true;
    if (pt_table_read_filter_frame(table, table->properties.key_hashes, PT_FRAME_KEY_HASHES, storage, &hashes,
                                   NULL) != PETAL_OK ||
        pt_short_hashes_count(hashes) != table->properties.filter_keys)
        return false;
    pt_summary_filter_add(filter, hashes);
    pt_summary_filter_unref(table->summary_filter);
    table->summary_filter = pt_summary_filter_ref(filter);
    return true;
}

/* Takes the filter. NULL if memory is short. */
static pt_summary *summary_new(pt_summary_filter *filter, const pt_run *runs, size_t run_count)
{
    pt_summary *summary = pt_alloc(sizeof *summary + run_count * (sizeof(pt_run) + sizeof(pt_table *)));
    if (!summary) {
        pt_summary_filter_unref(filter);
        return NULL;
    }
    *summary = (pt_summary){.filter = filter, .tables = (pt_table **)(void *)(summary->others + run_count)};
    pt_buffer storage = {0};
    for (size_t r = 0; r < run_count; r++) {
        pt_table *table = candidate_of(&runs[r]);
        if (table && take_in(filter, table, &storage))
            summary->tables[summary->table_count++] = table;
        else
            summary->others[summary->other_count++] = runs[r];
    }
    PT_ASSERT(summary->table_count + summary->other_count == run_count);
    pt_pages_release_buffer(&storage);
    return summary;
}

static void summarise_if_paid(pt_summary_place *place, const pt_run *runs, size_t run_count)
{
    PT_ASSERT(runs[0].tables[0]->table_set->summarising && !pt_summary_get(place));
    const survey found = take_survey(runs, run_count);
    const bool fits =
        found.filter && has_room(found.filter->word_count, found.filter->keys + found.keys_outside);
    if (found.tables < 2 || place->checks < (fits ? found.keys_outside : found.keys) / KEYS_PER_CHECK)
        return;
    place->checks = 0;
    pt_summary_filter *filter =
        fits ? pt_summary_filter_ref(found.filter) : new_filter(runs[0].tables[0]->table_set->blocks, &found);
    if (filter)
        atomic_store_explicit(&place->summary, summary_new(filter, runs, run_count), memory_order_release);
}

/* The lock guards every table's `summary_filter`, every version's `checks`, and the adding of keys. */
static bool try_lock(pt_table_set *table_set)
{
    return !atomic_exchange_explicit(&table_set->summarising, true, memory_order_acquire);
}

static void unlock(pt_table_set *table_set)
{
    atomic_store_explicit(&table_set->summarising, false, memory_order_release);
}

void pt_summary_note_checks(pt_summary_place *place, const pt_run *runs, size_t run_count, uint64_t checks)
{
    if (run_count < 2 || runs[1].level > 0 || pt_summary_get(place) ||
        !try_lock(runs[0].tables[0]->table_set))
        return;
    place->checks += checks;
    if (!pt_summary_get(place))
        summarise_if_paid(place, runs, run_count);
    unlock(runs[0].tables[0]->table_set);
}

void pt_summary_forget_table(pt_table *table)
{
    if (table->properties.key_hashes.size == 0 || !try_lock(table->table_set))
        return;
    pt_summary_filter_unref(table->summary_filter);
    table->summary_filter = NULL;
    unlock(table->table_set);
}
