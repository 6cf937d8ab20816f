#include "compaction/picker.h"

#include "compaction/filter_budget.h"
#include "compaction/levels.h"

/* The price list: how many bytes it is worth rewriting to be rid of each kind of waste.
 *
 * At 6, a store's tables are at most a sixth dead. Under heavy writes ordinary compactions will soon meet the
 * dead bytes anyway, so they are worth less; but below 4, a small store that is overwritten would at times
 * pass three times its size. Visits are then worth half, since new runs take the place of those merged away.
 *
 * The prices of reads are their time over that of rewriting a byte. A job therefore runs once readers have
 * lost as much time as it takes, which is never more than twice the best that foresight could do. A higher
 * price would make seeks beside a writer faster, but the store would then write more than LevelDB does. */
#define DEAD_BYTE 6
#define DEAD_BYTE_UNDER_HEAVY_WRITES 4
#define FILTER_CHECK 8
#define SEEK 256
#define SKIPPED_TOMBSTONE 8

/* Readers must have wasted this many bytes' worth before they pay for any job, since each job has its syncs.
 * So must a memtable. */
#define JOB_OVERHEAD (UINT64_C(512) << 10)
#define OVERHEADS_PER_MEMTABLE 64 /* In a store with tiny memtables it is less. */

#define NEW_TABLE_BYTES 512 /* What a table takes beside its entries, which a flush must first make good. */

#define SMALL_TABLES 4 /* So many small neighbours are joined. */

static const pt_plan nothing = {.action = PT_DO_NOTHING};

static pt_span one(size_t index)
{
    return (pt_span){index, index + 1};
}

/* ---- What must be done ---- */

pt_plan pt_pick_deletion(const pt_version *version, pt_range_indexes ranges, uint64_t oldest_snapshot)
{
    pt_plan plan = {.action = PT_DO_DELETE, .reason = PETAL_REASON_RANGE_DELETED};
    for (size_t r = 0; r < version->run_count && ranges.count; r++) {
        const pt_run *run = &version->runs[r];
        for (size_t begin = 0; begin < run->count; begin++) {
            size_t end = begin;
            while (end < run->count && pt_table_is_wholly_hidden(run->tables[end], ranges, oldest_snapshot))
                end++;
            if (end > begin) {
                plan.first_run = plan.last_run = r;
                plan.first = (pt_span){begin, end};
                plan.level = run->level;
                return plan;
            }
        }
    }
    for (size_t i = 0; i < version->ranges.count; i++)
        if (!pt_plan_keeps_range_table(&plan, version, pt_version_range_table(version, i), oldest_snapshot))
            return plan;
    return nothing;
}

pt_plan pt_pick_required(const pt_version *version, const pt_picker_state *state)
{
    pt_plan plan = pt_pick_deletion(version, version->ranges, pt_horizon_oldest(state->horizon));
    if (plan.action == PT_DO_NOTHING)
        plan = pt_plan_by_size(version, state->settings);
    plan.expects_flushes = state->memtables_fill;
    return plan;
}

/* ---- What pays ---- */

typedef struct picker {
    const pt_version *version;
    const pt_picker_state *state;
    uint64_t dead_byte, overhead; /* Prices. */
    pt_plan best;
    double best_ratio;
} picker;

/* What a job would save, priced. */
typedef struct savings {
    uint64_t space, time;
} savings;

static bool is_allowed(const picker *self, const pt_plan *plan)
{
    return !self->state->avoids_damage || !pt_plan_risks_damage(plan, self->version);
}

static void offer(picker *self, pt_plan plan, petal_event_reason reason, uint64_t saved, uint64_t cost)
{
    const double ratio = (double)saved / (double)PT_MAX(cost, 1);
    if (ratio >= 1 && ratio > self->best_ratio && is_allowed(self, &plan)) {
        self->best = plan;
        self->best.reason = reason;
        self->best_ratio = ratio;
    }
}

static void offer_savings(picker *self, pt_plan plan, savings saved)
{
    const uint64_t time = saved.time >= self->overhead ? saved.time : 0;
    offer(self, plan, time > saved.space ? PETAL_REASON_READS : PETAL_REASON_DEAD_DATA, saved.space + time,
          pt_plan_bytes(&plan, self->version));
}

/* Whether a table would be worth rewriting, if all that hides its entries were at hand. */
static bool is_worth_cleaning(const picker *self, size_t index, uint64_t further_dead_bytes)
{
    const pt_waste *waste = &self->state->waste[index];
    return (waste->dead_bytes + waste->hidden_bytes + further_dead_bytes) * self->dead_byte >=
           pt_table_data_bytes(self->version->tables[index]);
}

static uint64_t price_of_visits(const picker *self, size_t index)
{
    const pt_waste *waste = &self->state->waste[index];
    return (waste->checks * FILTER_CHECK + waste->seeks * SEEK) / (self->state->writes_are_light ? 1 : 2);
}

/* Adds what taking a table down would save: its own tombstones, the readers' visits, and what it hides in
 * other tables. */
static void add_savings(const picker *self, size_t run, size_t i, savings *saved)
{
    const pt_version *version = self->version;
    const size_t index = pt_version_first_index(version, run) + i;
    const pt_properties *properties = &version->tables[index]->properties;
    const pt_waste *waste = &self->state->waste[index];
    saved->space += waste->tombstone_bytes * self->dead_byte;
    saved->time += waste->skipped_tombstones * SKIPPED_TOMBSTONE + price_of_visits(self, index);

    for (size_t r = run + 1; r < version->run_count; r++) {
        const pt_span span = pt_run_overlap(&version->runs[r], properties->smallest, properties->largest);
        for (size_t older = span.begin; older < span.end; older++) {
            const size_t older_index = pt_version_first_index(version, r) + older;
            const pt_waste *theirs = &self->state->waste[older_index];
            if (theirs->hidden_bytes && theirs->hidden_by == index && is_worth_cleaning(self, older_index, 0))
                saved->space += (theirs->dead_bytes + theirs->hidden_bytes) * self->dead_byte;
        }
    }
}

static void offer_push_down(picker *self, size_t run, size_t index)
{
    const pt_version *version = self->version;
    const pt_plan plan = pt_plan_push_down(version, self->state->settings, run, index);
    const size_t end = version->runs[run].level == 0 ? version->level0_count : run + 1;
    savings saved = {0, 0};
    for (size_t r = run; r < end; r++) {
        const pt_span span = pt_plan_span(&plan, version, r);
        for (size_t i = span.begin; i < span.end; i++)
            add_savings(self, r, i, &saved);
    }
    offer_savings(self, plan, saved);
}

/* Making one run of level 0 saves the visits to all but one, and leaves the larger levels alone. */
static void offer_level0_merge(picker *self)
{
    const pt_version *version = self->version;
    uint64_t all = 0;
    uint64_t most = 0;
    for (size_t r = 0; r < version->level0_count; r++) {
        uint64_t visits = 0;
        for (size_t i = 0; i < version->runs[r].count; i++)
            visits += price_of_visits(self, pt_version_first_index(version, r) + i);
        all += visits;
        most = PT_MAX(most, visits);
    }
    const pt_plan plan =
        pt_plan_merge(version, 0, (pt_span){0, version->runs[0].count}, version->level0_count - 1, 0);
    /* Only if going down does not pay, since that would otherwise rewrite the same bytes again. */
    if (self->best.action == PT_DO_NOTHING)
        offer_savings(self, plan, (savings){.time = all - most});
}

static void offer_rewrite(picker *self, size_t run, size_t i)
{
    const pt_table *table = self->version->runs[run].tables[i];
    const pt_waste *waste = &self->state->waste[pt_version_first_index(self->version, run) + i];
    const pt_plan plan = pt_plan_rewrite(self->version, run, one(i));
    offer_savings(self, plan, (savings){.space = (waste->dead_bytes + waste->range_bytes) * self->dead_byte});

    /* A quarter of the table has expired, which the table itself knows more exactly than its sample does. */
    const uint64_t due = pt_properties_expiry_due(&table->properties);
    if (due && due <= pt_timeline_at(&self->state->horizon->time, table->properties.largest_sequence))
        offer(self, plan, PETAL_REASON_EXPIRED,
              PT_MAX(waste->dead_bytes * self->dead_byte, pt_table_data_bytes(table)) + 1,
              pt_table_data_bytes(table));
}

/* Tables that lie over different ones may have been split on purpose. */
static bool may_join(const pt_version *version, size_t r, pt_span span)
{
    if (r + 1 == version->run_count)
        return true;
    const pt_run *run = &version->runs[r];
    const pt_span beneath = pt_run_overlap(run + 1, run->tables[span.begin]->properties.smallest,
                                           run->tables[span.end - 1]->properties.largest);
    return beneath.end - beneath.begin <= 1;
}

static bool are_alike_and_small(const pt_run *run, pt_span span, uint64_t full)
{
    const uint64_t bytes = pt_run_bytes(run, span);
    for (size_t i = span.begin; i < span.end; i++)
        if (!pt_table_may_be_joined(run->tables[i], full, bytes - pt_table_data_bytes(run->tables[i])))
            return false;
    return true;
}

/* Joining two tables saves the properties of one, in its file and in the manifest, and the keys that its
 * index repeats. That counts where keys are long. Each table also costs a file and memory, so joining several
 * small ones always pays, if barely. */
static void offer_joins(picker *self, size_t r)
{
    const pt_version *version = self->version;
    const pt_run *run = &version->runs[r];
    const uint64_t full = pt_plan_table_bytes(version, self->state->settings);
    for (size_t end = 1; end <= run->count; end++) {
        const pt_table *table = run->tables[end - 1];
        const pt_span small = {end - SMALL_TABLES, end};
        if (end >= SMALL_TABLES && are_alike_and_small(run, small, full) && may_join(version, r, small))
            offer(self, pt_plan_rewrite(version, r, small), PETAL_REASON_SMALL_TABLES, 1, 1);

        const pt_span pair = {end - 2, end};
        const uint64_t overhead = 2 * (table->property_bytes.size + table->properties.largest.size);
        if (end >= 2 && pt_run_bytes(run, pair) < full && may_join(version, r, pair))
            offer(self, pt_plan_rewrite(version, r, pair), PETAL_REASON_SMALL_TABLES,
                  overhead * self->dead_byte, pt_run_bytes(run, pair));
    }
}

static void offer_flush(picker *self)
{
    uint64_t dead = self->state->writes_are_light ? self->state->memtable_dead_bytes : 0;
    for (size_t i = 0; i < self->version->table_count; i++)
        if (is_worth_cleaning(self, i, self->state->waste[i].hidden_after_flush))
            dead += self->state->waste[i].hidden_after_flush;
    dead -= PT_MIN(dead, NEW_TABLE_BYTES);
    /* Under heavy writes it will soon be flushed anyway, and only more than its own size is worth a hurry. */
    if (self->state->writes_are_light || dead > self->state->settings->memtable_size)
        offer(self, (pt_plan){.action = PT_DO_FLUSH}, PETAL_REASON_DEAD_DATA, dead * self->dead_byte,
              self->state->memtable_bytes + self->overhead);
}

pt_plan pt_pick_profitable(const pt_version *version, const pt_picker_state *state)
{
    picker self = {.version = version,
                   .state = state,
                   .dead_byte = state->writes_are_light ? DEAD_BYTE : DEAD_BYTE_UNDER_HEAVY_WRITES,
                   .overhead = PT_MIN(JOB_OVERHEAD, state->settings->memtable_size / OVERHEADS_PER_MEMTABLE),
                   .best = nothing};
    if (state->memtable_bytes)
        offer_flush(&self);
    if (self.best.action == PT_DO_FLUSH)
        return self.best; /* First, so that no table is rewritten once before it and again after. */

    if (version->level0_count)
        offer_push_down(&self, 0, 0);
    if (version->level0_count > 1)
        offer_level0_merge(&self);
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        for (size_t i = 0; i < run->count; i++) {
            offer_rewrite(&self, r, i);
            if (run->level > 0)
                offer_push_down(&self, r, i);
        }
        if (run->level > 0)
            offer_joins(&self, r);
    }
    if (self.best.action != PT_DO_NOTHING || !state->writes_are_light)
        return self.best;
    const pt_plan rebalance = pt_filter_bits_rebalance(version, state->settings);
    return is_allowed(&self, &rebalance) ? rebalance : nothing;
}

/* ---- What a caller asks for ---- */

/* The first table of a run that has still to be taken down or rewritten, or the run's count. */
static size_t find_unfinished(const pt_run *run, const pt_compaction_range *range)
{
    const pt_span span = pt_run_within(run, &range->bounds);
    for (size_t i = span.begin; i < span.end; i++) {
        const pt_table *table = run->tables[i];
        const bool is_done =
            (range->in_place || run->level == PT_LAST_LEVEL) && table->id.number >= range->first_number;
        if (!is_done && table->properties.smallest_sequence <= range->sequence)
            return i;
    }
    return run->count;
}

/* The middle levels first, so that what leaves level 0 never piles up there. The last level comes last, since
 * most of it will have been rewritten by then. */
pt_plan pt_pick_in_range(const pt_version *version, const pt_settings *settings,
                         const pt_compaction_range *range)
{
    const size_t level0 = version->level0_count;
    pt_plan plan = nothing;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        const size_t index = find_unfinished(run, range);
        if (index == run->count)
            continue;
        /* In place the oldest run goes first, so that the bits which it gives up are there for the rest. */
        if (range->in_place)
            plan = pt_plan_rewrite(version, r, one(index));
        else if (r >= level0 && (run->level < PT_LAST_LEVEL || plan.action == PT_DO_NOTHING))
            return pt_plan_push_down(version, settings, r, index);
        if (plan.action == PT_DO_NOTHING)
            plan = pt_plan_drain_level0(version, settings, r, index);
    }
    return plan;
}
