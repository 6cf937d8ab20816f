#include "compaction/levels.h"

#include "compaction/filter_budget.h"

#include <math.h>

#define LEVEL_RATIO 10
#define SMALLEST_LEVEL_MEMTABLES 4 /* No level's limit is less than this many memtables. */
#define MOST_BITS_OFF 1.5          /* A table whose filter is further off its new run's is not just moved. */
#define SMALL_SHARE 8
#define JOIN_RATIO 2
#define RANGE_STEP_SHARE 10
#define MEMTABLE_BYTES_PER_ENTRY 48 /* Beside its key and value, roughly. */
/* Tables are spread thinly if they overlap more than this many times their own bytes. */
#define THIN_RATIO 2

static bool is_small(const pt_table *table, uint64_t full_bytes)
{
    return pt_table_data_bytes(table) < full_bytes / SMALL_SHARE &&
           table->properties.filter_keys < PT_MAX_TABLE_KEYS / SMALL_SHARE;
}

bool pt_table_may_be_joined(const pt_table *table, uint64_t full_bytes, uint64_t other_bytes)
{
    return is_small(table, full_bytes) && pt_table_data_bytes(table) <= JOIN_RATIO * other_bytes;
}

static pt_span overlap_of(const pt_run *run, const pt_table *table)
{
    return pt_run_overlap(run, table->properties.smallest, table->properties.largest);
}

uint64_t pt_overlap_bytes(const pt_version *version, const pt_table *table, size_t first, size_t end)
{
    uint64_t bytes = 0;
    for (size_t r = first; r < PT_MIN(end, version->run_count); r++)
        bytes += pt_run_bytes(&version->runs[r], overlap_of(&version->runs[r], table));
    return bytes;
}

/* ---- Sizes ---- */

static uint64_t smallest_limit(const pt_settings *settings)
{
    return SMALLEST_LEVEL_MEMTABLES * settings->memtable_size;
}

/* A level's share of the store. */
static uint64_t ideal_bytes(const pt_version *version, unsigned level)
{
    const pt_run *last = &version->runs[version->run_count - 1];
    uint64_t bytes = last->level == PT_LAST_LEVEL ? last->bytes : 0;
    for (; level < PT_LAST_LEVEL; level++)
        bytes /= LEVEL_RATIO;
    return bytes;
}

/* Where level 0 empties into: the first level that the store needs, or that is too large to
 * be taken along. */
static unsigned base_level(const pt_version *version, const pt_settings *settings)
{
    unsigned level = 1;
    while (level < PT_LAST_LEVEL && ideal_bytes(version, level) < 2 * smallest_limit(settings) / LEVEL_RATIO)
        level++;
    for (size_t r = version->level0_count; r < version->run_count; r++)
        if (version->runs[r].level < level && version->runs[r].bytes > smallest_limit(settings))
            return version->runs[r].level;
    return level;
}

/* ---- Plans ---- */

/* Merges a span, and all that lies between it and a level, into that level, which may be empty. */
static pt_plan merge_into(const pt_version *version, size_t run, pt_span span, unsigned level)
{
    size_t last_run = run;
    while (last_run + 1 < version->run_count && version->runs[last_run + 1].level <= level)
        last_run++;
    return pt_plan_merge(version, run, span, last_run, level);
}

static pt_span all_of(const pt_version *version, size_t run)
{
    return (pt_span){0, version->runs[run].count};
}

/* The tables of the output level that a plan rewrites. */
static pt_span target_of(const pt_version *version, const pt_plan *plan)
{
    const bool has_target =
        plan->last_run > plan->first_run && version->runs[plan->last_run].level == plan->level;
    return has_target ? plan->last : (pt_span){0, 0};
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
                pt_overlap_bytes(version, table, r + 1, plan.last_run + 1))
                return plan;
        }
    }
    plan.action = PT_DO_MOVE;
    return plan;
}

/* Small neighbours come along. Short-lived processes that write keys in order get no other compaction. */
static void take_small_neighbours(const pt_version *version, uint64_t full_bytes, pt_plan *plan)
{
    const pt_run *run = &version->runs[plan->last_run];
    pt_span *span = &plan->last;
    for (uint64_t bytes = pt_plan_bytes(plan, version);;) {
        const pt_table *before = span->begin > 0 ? run->tables[span->begin - 1] : NULL;
        const pt_table *after = span->end < run->count ? run->tables[span->end] : NULL;
        if (before && pt_table_may_be_joined(before, full_bytes, bytes))
            bytes += pt_table_data_bytes(run->tables[--span->begin]);
        else if (after && pt_table_may_be_joined(after, full_bytes, bytes))
            bytes += pt_table_data_bytes(run->tables[span->end++]);
        else
            return;
    }
}

static bool are_crumbs(uint64_t bytes, const pt_settings *settings)
{
    return bytes < settings->memtable_size / 4;
}

/* A few crumbs, as short-lived processes and small ingests leave them, are not worth rewriting much for. Nor
 * are the newest worth rewriting the larger ones before them. To gather n crumbs in k runs, each is rewritten
 * about n^(1/(k-1)) times. The next run joins them once that has cost as much as it would.
 *
 * Returns how many runs to merge within level 0, or 0 if they should all go down for `bytes_to_go_down`. */
static size_t count_crumbs(const pt_version *version, const pt_settings *settings, uint64_t bytes_to_go_down)
{
    uint64_t bytes = version->runs[0].bytes;
    uint64_t least = bytes;
    for (size_t count = 2; count <= version->level0_count; count++) {
        bytes += version->runs[count - 1].bytes;
        least = PT_MIN(least, version->runs[count - 1].bytes);
        if (!are_crumbs(bytes, settings))
            return 0;
        const double spent =
            (double)bytes * pow((double)bytes / (double)PT_MAX(least, 1), 1 / (double)(count - 1));
        if (count < version->level0_count
                ? spent < (double)version->runs[count].bytes
                : fmax(spent, (double)bytes * LEVEL_RATIO) < (double)(bytes_to_go_down - bytes))
            return count;
    }
    return 0;
}

static pt_plan relieve_level0(const pt_version *version, const pt_settings *settings)
{
    pt_plan plan = merge_into(version, 0, all_of(version, 0), base_level(version, settings));
    if (version->runs[plan.last_run].level == plan.level)
        take_small_neighbours(version, pt_plan_table_bytes(version, settings), &plan);
    const size_t crumbs = count_crumbs(version, settings, pt_plan_bytes(&plan, version));
    return crumbs ? pt_plan_merge(version, 0, all_of(version, 0), crumbs - 1, 0)
                  : move_if_possible(version, settings, plan);
}

/* Sends down the table that has the fewest bytes beneath it for its own. */
static pt_plan relieve_level(const pt_version *version, const pt_settings *settings, size_t r)
{
    const pt_run *run = &version->runs[r];
    pt_span best = {0, 1};
    double best_cost = 0;
    for (size_t i = 0; i < run->count; i++) {
        const double cost = (double)pt_overlap_bytes(version, run->tables[i], r + 1, r + 2) /
                            (double)pt_table_data_bytes(run->tables[i]);
        if (i == 0 || cost < best_cost) {
            best = (pt_span){i, i + 1};
            best_cost = cost;
        }
    }
    const pt_plan plan = merge_into(version, r, best, run->level + 1);
    const pt_span target = target_of(version, &plan);
    if (target.end - target.begin > 2 * PT_MAX_OVERLAP)
        return pt_plan_rewrite(version, r, best); /* That splits it. */
    return move_if_possible(version, settings, plan);
}

/* Runs in level 0 are cheap because they are small, and so can have many filter bits. In a young store they
 * are not, and a merge costs little more than their own bytes. So there it comes sooner. */
static double level0_fullness(const pt_version *version, const pt_settings *settings)
{
    uint64_t bytes = 0;
    uint64_t flushed = 0; /* Bytes of memtable. A few crumbs are not worth an early merge. */
    for (size_t r = 0; r < version->level0_count; r++) {
        bytes += version->runs[r].bytes;
        const pt_table *table = version->runs[r].tables[0];
        /* A table that overlaps no older one adds no filter check to any lookup. */
        if (pt_overlap_bytes(version, table, r + 1, SIZE_MAX))
            flushed += table->properties.raw_bytes + table->properties.entries * MEMTABLE_BYTES_PER_ENTRY;
    }
    const bool is_young = 2 * bytes >= pt_version_bytes(version) && flushed >= settings->memtable_size;
    return (double)version->level0_count / (is_young ? PT_LEVEL0_COMPACT_YOUNG : PT_LEVEL0_COMPACT);
}

pt_plan pt_plan_by_size(const pt_version *version, const pt_settings *settings)
{
    size_t fullest = 0;
    double most = level0_fullness(version, settings);
    for (size_t r = version->level0_count; r < version->run_count && version->runs[r].level < PT_LAST_LEVEL;
         r++) {
        const uint64_t ideal = ideal_bytes(version, version->runs[r].level);
        const double fullness =
            (double)version->runs[r].bytes / (double)PT_MAX(ideal, smallest_limit(settings));
        if (fullness > most) {
            fullest = r;
            most = fullness;
        }
    }
    if (most < 1)
        return (pt_plan){.action = PT_DO_NOTHING};
    const bool is_level0 = version->runs[fullest].level == 0;
    pt_plan plan = is_level0 ? relieve_level0(version, settings) : relieve_level(version, settings, fullest);
    plan.reason = is_level0 ? PETAL_REASON_LEVEL0_FULL : PETAL_REASON_LEVEL_FULL;
    return plan;
}

size_t pt_level0_limit_at_close(const pt_version *version, const pt_settings *settings)
{
    uint64_t bytes = 0;
    for (size_t r = 0; r < version->level0_count; r++)
        bytes += version->runs[r].bytes;
    return are_crumbs(bytes, settings) ? PT_LEVEL0_COMPACT : 2 * PT_LEVEL0_COMPACT;
}

static bool lies_over(const pt_table *table, const pt_run *next, pt_span target)
{
    const pt_span overlap = overlap_of(next, table);
    return overlap.begin < overlap.end && overlap.begin >= target.begin && overlap.end <= target.end;
}

/* Neighbours that lie over the same tables come along, so that those are rewritten only once. */
static pt_plan widen(const pt_version *version, const pt_plan *plan)
{
    const pt_run *run = &version->runs[plan->first_run];
    const pt_run *next = &version->runs[plan->last_run];
    pt_span span = plan->first;
    while (span.begin > 0 && lies_over(run->tables[span.begin - 1], next, plan->last))
        span.begin--;
    while (span.end < run->count && lies_over(run->tables[span.end], next, plan->last))
        span.end++;
    return merge_into(version, plan->first_run, span, plan->level);
}

/* A span, and if that is in level 0, all the older runs there. */
static pt_plan push_down(const pt_version *version, const pt_settings *settings, size_t run, pt_span span)
{
    const bool from_level0 = version->runs[run].level == 0;
    const size_t next = from_level0 ? version->level0_count : run + 1;
    const unsigned level = next < version->run_count ? version->runs[next].level : PT_LAST_LEVEL;
    const pt_plan plan = merge_into(version, run, span, level);
    const pt_span target = target_of(version, &plan);
    if (target.begin == target.end)
        return move_if_possible(version, settings, plan);

    /* The pieces of level 0 wait in the empty level above the next run, if there is one. */
    pt_plan split =
        from_level0 ? merge_into(version, run, span, level - 1) : pt_plan_rewrite(version, run, span);
    split.max_overlap = 1;
    if (target.end - target.begin > 1 && split.level > 0 &&
        pt_run_bytes(&version->runs[next], target) > THIN_RATIO * pt_plan_bytes(&split, version))
        return split;
    return from_level0 ? plan : widen(version, &plan);
}

pt_plan pt_plan_push_down(const pt_version *version, const pt_settings *settings, size_t run, size_t index)
{
    return version->runs[run].level == 0 ? push_down(version, settings, 0, all_of(version, 0))
                                         : push_down(version, settings, run, (pt_span){index, index + 1});
}

pt_plan pt_plan_drain_level0(const pt_version *version, const pt_settings *settings, size_t newest,
                             size_t index)
{
    const uint64_t most = pt_version_bytes(version) / RANGE_STEP_SHARE;
    size_t run = version->level0_count - 1;
    if (version->runs[run].bytes > most) { /* An ingest's tables can go down one by one. */
        const size_t table = run == newest ? index : 0;
        return push_down(version, settings, run, (pt_span){table, table + 1});
    }
    for (uint64_t bytes = version->runs[run].bytes;
         run > newest && bytes + version->runs[run - 1].bytes <= most;)
        bytes += version->runs[--run].bytes;
    return push_down(version, settings, run, all_of(version, run));
}
