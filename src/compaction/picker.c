#include "compaction/picker.h"

#include "compaction/filter_budget.h"

#define LEVEL_RATIO 10
#define SMALLEST_LEVEL_MEMTABLES 4 /* No level's limit is less than this many memtables. */
#define MOST_BITS_OFF 1.5          /* A table whose filter is further off its new run's is not just moved. */

/* Dead entries are worth a rewrite at one part in this many; while writes go on, tombstones must be denser,
 * since ordinary merges will soon meet them anyway. */
#define DEAD_SHARE 8
#define BUSY_DEAD_SHARE 2
#define LEAST_STEPS 4096

#define SMALL_SHARE 8
#define SMALL_TABLES 4

/* One needless probe costs about as much as merging this many entries: a cache miss, and once in a hundred
 * times a read from the device. */
#define ENTRIES_PER_PROBE 4

static const pt_plan nothing = {.action = PT_DO_NOTHING};

static pt_span one(size_t index)
{
    return (pt_span){index, index + 1};
}

static pt_plan rewrite(const pt_version *version, size_t run, pt_span span)
{
    return pt_plan_merge(version, run, span, run, version->runs[run].level);
}

typedef struct amount {
    uint64_t bytes, entries;
} amount;

static amount amount_of(const pt_run *run, pt_span span)
{
    amount total = {0, 0};
    for (size_t i = span.begin; i < span.end; i++) {
        total.bytes += run->tables[i]->file_size;
        total.entries += run->tables[i]->properties.entries;
    }
    return total;
}

/* What overlaps a table in the runs first <= r < end. */
static amount beneath(const pt_version *version, const pt_table *table, size_t first, size_t end)
{
    amount total = {0, 0};
    for (size_t r = first; r < PT_MIN(end, version->run_count); r++) {
        const pt_run *run = &version->runs[r];
        const amount part =
            amount_of(run, pt_run_overlap(run, table->properties.smallest, table->properties.largest));
        total = (amount){total.bytes + part.bytes, total.entries + part.entries};
    }
    return total;
}

/* ---- Sizes ---- */

/* The bytes that a level between the first and the last may hold; 0 if the store is too small to need it. */
static uint64_t level_limit(const pt_version *version, const pt_settings *settings, unsigned level)
{
    const pt_run *last = &version->runs[version->run_count - 1];
    const uint64_t least = SMALLEST_LEVEL_MEMTABLES * settings->memtable_size;
    uint64_t limit = last->level == PT_LAST_LEVEL ? last->bytes : 0;
    for (; level < PT_LAST_LEVEL; level++)
        limit /= LEVEL_RATIO;
    return limit < 2 * least / LEVEL_RATIO ? 0 : PT_MAX(limit, least);
}

/* Where level 0 empties into: the first level that is needed, or is in use. */
static unsigned base_level(const pt_version *version, const pt_settings *settings)
{
    const unsigned in_use = version->level0_count < version->run_count
                                ? version->runs[version->level0_count].level
                                : PT_LAST_LEVEL;
    unsigned level = 1;
    while (level < in_use && level_limit(version, settings, level) == 0)
        level++;
    return level;
}

/* Merges a span, and the runs after it up to `last_run`, into a level, which may be empty. */
static pt_plan merge_into(const pt_version *version, size_t run, pt_span span, size_t last_run,
                          unsigned level)
{
    const bool in_use = last_run + 1 < version->run_count && version->runs[last_run + 1].level == level;
    return pt_plan_merge(version, run, span, last_run + in_use, level);
}

static bool is_small(const pt_table *table, uint64_t full_bytes)
{
    return table->file_size < full_bytes / SMALL_SHARE &&
           table->properties.filter_keys < PT_MAX_TABLE_KEYS / SMALL_SHARE;
}

static pt_plan empty_level0(const pt_version *version, const pt_settings *settings)
{
    pt_plan plan = merge_into(version, 0, one(0), version->level0_count - 1, base_level(version, settings));
    if (plan.last_run < version->level0_count)
        return plan;
    /* Small neighbours come along. Short-lived processes that write keys in order get no other merge. */
    const pt_run *base = &version->runs[plan.last_run];
    const uint64_t full = pt_plan_table_bytes(version, settings);
    while (plan.last.begin > 0 && is_small(base->tables[plan.last.begin - 1], full))
        plan.last.begin--;
    while (plan.last.end < base->count && is_small(base->tables[plan.last.end], full))
        plan.last.end++;
    return plan;
}

/* Tables that overlap nothing need not be read, as when keys arrive in order. But small ones are better
 * joined. */
static pt_plan move_if_possible(const pt_version *version, const pt_settings *settings, pt_plan plan)
{
    const double bits = pt_filter_bits_for_output(version, settings, &plan, 0);
    const uint64_t full = pt_plan_table_bytes(version, settings);
    for (size_t r = plan.first_run; r <= plan.last_run; r++) {
        const pt_span span = pt_plan_span(&plan, version, r);
        for (size_t i = span.begin; i < span.end; i++) {
            const pt_table *table = version->runs[r].tables[i];
            const double off = pt_table_has_filter(table) ? table->properties.filter_bits - bits : 0;
            if (version->runs[r].level == plan.level || off > MOST_BITS_OFF || off < -MOST_BITS_OFF ||
                (version->runs[r].level == 0 && is_small(table, full)) ||
                beneath(version, table, r + 1, plan.last_run + 1).entries)
                return plan;
        }
    }
    plan.action = PT_DO_MOVE;
    return plan;
}

static pt_plan relieve_level0(const pt_version *version, const pt_settings *settings)
{
    const pt_plan plan = empty_level0(version, settings);
    uint64_t bytes = 0;
    for (size_t r = 0; r < version->level0_count; r++)
        bytes += version->runs[r].bytes;
    /* A few crumbs, as short-lived processes leave them, are not worth rewriting a large level for. */
    if (plan.last_run >= version->level0_count && bytes < settings->memtable_size / 4 &&
        bytes * LEVEL_RATIO < amount_of(&version->runs[plan.last_run], plan.last).bytes)
        return pt_plan_merge(version, 0, one(0), version->level0_count - 1, 0);
    return move_if_possible(version, settings, plan);
}

/* Sends down the table that has the fewest bytes beneath it for its own. */
static pt_plan relieve_level(const pt_version *version, const pt_settings *settings, size_t r)
{
    const pt_run *run = &version->runs[r];
    size_t best = 0;
    double best_cost = 0;
    for (size_t i = 0; i < run->count; i++) {
        const double cost =
            (double)beneath(version, run->tables[i], r + 1, r + 2).bytes / (double)run->tables[i]->file_size;
        if (i == 0 || cost < best_cost) {
            best = i;
            best_cost = cost;
        }
    }
    return move_if_possible(version, settings, merge_into(version, r, one(best), r, run->level + 1));
}

static pt_plan pick_by_size(const pt_version *version, const pt_settings *settings)
{
    size_t fullest = 0;
    double most = (double)version->level0_count / PT_LEVEL0_COMPACT;
    for (size_t r = version->level0_count; r < version->run_count && version->runs[r].level < PT_LAST_LEVEL;
         r++) {
        const uint64_t limit = level_limit(version, settings, version->runs[r].level);
        const double fullness = limit ? (double)version->runs[r].bytes / (double)limit : 1;
        if (fullness > most) {
            fullest = r;
            most = fullness;
        }
    }
    if (most < 1)
        return nothing;
    return version->runs[fullest].level == 0 ? relieve_level0(version, settings)
                                             : relieve_level(version, settings, fullest);
}

/* ---- Dead entries ---- */

static bool wholly_hidden(const pt_version *version, const pt_table *table, uint64_t oldest)
{
    const pt_properties *properties = &table->properties;
    const pt_range_query query = pt_range_query_for(
        &(pt_entry){.key = properties->smallest, .sequence = properties->largest_sequence}, oldest);
    pt_range_tombstone range;
    return pt_range_indexes_find(version->ranges, &query, &range) &&
           pt_bounds_contain(&range.bounds, properties->largest);
}

static pt_plan pick_hidden(const pt_version *version, uint64_t oldest)
{
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        for (size_t begin = 0; begin < run->count; begin++) {
            size_t end = begin;
            while (end < run->count && wholly_hidden(version, run->tables[end], oldest))
                end++;
            if (end > begin)
                return (pt_plan){PT_DO_DELETE, r, r, {begin, end}, {0, 0}, run->level};
        }
    }
    return nothing;
}

/* Tombstones die only when they meet what they hide, so they go down a run at a time. */
static pt_plan sink_tombstones(const pt_version *version, const pt_settings *settings, size_t r, size_t i)
{
    if (beneath(version, version->runs[r].tables[i], r + 1, SIZE_MAX).entries == 0)
        return rewrite(version, r, one(i));
    if (version->runs[r].level == 0)
        return empty_level0(version, settings);
    return pt_plan_merge(version, r, one(i), r + 1, version->runs[r + 1].level);
}

/* `store_is_dense` stands in for tables that are each small beside what they overlap, though all together
 * they hide much of it. */
static pt_plan clean_table(const pt_version *version, const pt_picker_state *state, size_t r, size_t i,
                           uint64_t share, bool store_is_dense)
{
    const pt_table *table = version->runs[r].tables[i];
    const pt_properties *properties = &table->properties;
    if ((properties->expiry_due &&
         properties->expiry_due <= pt_timeline_at(&state->horizon.time, properties->largest_sequence)) ||
        table->coverage.covered_bytes * DEAD_SHARE >= table->file_size ||
        table->coverage.ranges * 1024 >= table->file_size)
        return rewrite(version, r, one(i));
    if (properties->largest_sequence > pt_horizon_oldest(&state->horizon))
        return nothing; /* A snapshot may still need what looks dead. */

    /* Renting and buying: clean up once stepping over the dead has cost as much as cleaning up would. */
    const uint64_t steps = pt_counter_get(&table->skipped_tombstones);
    const uint64_t worth = PT_MAX(properties->tombstones * share, steps >= LEAST_STEPS ? steps : 0);
    if (properties->tombstones &&
        (store_is_dense || (worth >= properties->entries &&
                            worth >= properties->entries + beneath(version, table, r + 1, SIZE_MAX).entries)))
        return sink_tombstones(version, state->settings, r, i);
    if (properties->shadowed * DEAD_SHARE >= properties->entries ||
        (!properties->tombstones && worth >= properties->entries))
        return rewrite(version, r, one(i));
    return nothing;
}

static pt_plan pick_dead(const pt_version *version, const pt_picker_state *state)
{
    const uint64_t share = state->writes_paused ? DEAD_SHARE : BUSY_DEAD_SHARE;
    uint64_t entries = 0;
    uint64_t tombstones = 0;
    for (size_t r = 0; r < version->run_count; r++) {
        entries += version->runs[r].entries;
        tombstones += version->runs[r].tombstones;
    }
    for (size_t r = 0; r < version->run_count; r++) {
        for (size_t i = 0; i < version->runs[r].count; i++) {
            const pt_plan plan = clean_table(version, state, r, i, share, tombstones * share >= entries);
            if (plan.action != PT_DO_NOTHING)
                return plan;
        }
    }
    return nothing;
}

bool pt_pick_flush(const pt_memtable *memtable, const pt_version *version, uint64_t now)
{
    uint64_t entries = pt_counter_get(&memtable->entries);
    uint64_t tombstones = pt_counter_get(&memtable->tombstones);
    const bool deletes = tombstones > 0;
    for (size_t r = 0; r < version->run_count; r++) {
        entries += version->runs[r].entries;
        tombstones += version->runs[r].tombstones;
    }
    const uint64_t expiring = pt_counter_get(&memtable->expiring_bytes);
    return pt_counter_get(&memtable->range_deletes) > 0 || (deletes && tombstones * DEAD_SHARE >= entries) ||
           (pt_counter_get(&memtable->last_expiry) <= now &&
            expiring * DEAD_SHARE >= pt_memtable_written_bytes(memtable) && expiring > 0);
}

/* ---- Small tables, and wasted probes ---- */

static pt_plan pick_small(const pt_version *version, const pt_settings *settings)
{
    const uint64_t full = pt_plan_table_bytes(version, settings);
    for (size_t r = version->level0_count; r < version->run_count; r++) {
        size_t in_a_row = 0;
        for (size_t i = 0; i < version->runs[r].count; i++) {
            in_a_row = is_small(version->runs[r].tables[i], full) ? in_a_row + 1 : 0;
            if (in_a_row == SMALL_TABLES)
                return rewrite(version, r, (pt_span){i + 1 - SMALL_TABLES, i + 1});
        }
    }
    return nothing;
}

/* Merges as many of the newest runs as the probes that it would have saved can pay for. */
static pt_plan pick_by_probes(const pt_version *version, const pt_picker_state *state)
{
    size_t last = 0;
    uint64_t entries = version->runs[0].entries;
    for (size_t r = 1; r < version->run_count; r++) {
        entries += version->runs[r].entries;
        const uint64_t saved = state->extra_probes / (version->run_count - 1) * r;
        if (saved >= LEAST_STEPS && saved * ENTRIES_PER_PROBE >= entries)
            last = r;
    }
    if (last == 0)
        return nothing;
    return pt_plan_merge(version, 0, (pt_span){0, version->runs[0].count}, last, version->runs[last].level);
}

pt_plan pt_pick_compaction(const pt_version *version, const pt_picker_state *state, bool *spent)
{
    *spent = false;
    if (version->run_count == 0)
        return nothing;
    pt_plan plan = pick_hidden(version, pt_horizon_oldest(&state->horizon));
    if (plan.action == PT_DO_NOTHING)
        plan = pick_by_size(version, state->settings);
    if (plan.action == PT_DO_NOTHING)
        plan = pick_dead(version, state);
    if (plan.action == PT_DO_NOTHING)
        plan = pick_small(version, state->settings);
    if (plan.action != PT_DO_NOTHING || !state->writes_paused)
        return plan;
    plan = pick_by_probes(version, state);
    *spent = plan.action != PT_DO_NOTHING;
    return *spent ? plan : pt_filter_bits_rebalance(version, state->settings);
}
