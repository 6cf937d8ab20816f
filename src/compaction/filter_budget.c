#include "compaction/filter_budget.h"

#include "filter/budget.h"

#include <math.h>

/* While writes go on, the largest run gives level 0 at most so many of its bits, and this share of them. */
#define MOST_BITS_GIVEN_UP 0.4
#define MOST_SHARE_GIVEN_UP 0.1

/* Tables are rewritten once the mean is off by this share more than level 0 can explain, and each only if
 * that brings it nearer by as much. */
#define TOLERANCE 0.03

/* The runs that level 0 has on average, as it fills and is merged. */
#define USUAL_LEVEL0_RUNS (PT_LEVEL0_COMPACT / 2)

/* Only held-back compaction makes more runs than this. The newest, and smallest, then count as one. */
#define MAX_RUNS 40

/* The tree as a plan will leave it. Run 0 is the output's. */
typedef struct filter_totals {
    uint64_t run_keys[1 + MAX_RUNS + USUAL_LEVEL0_RUNS];
    size_t run_count;
    double new_keys;             /* In the output. */
    double kept_keys, kept_bits; /* In the filters that stay. */
} filter_totals;

static filter_totals add_up_filters(const pt_version *version, const pt_plan *plan, uint64_t new_keys)
{
    filter_totals result = {.run_keys = {new_keys},
                            .run_count = 1 + PT_MIN(version->run_count, MAX_RUNS),
                            .new_keys = (double)new_keys};
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        const pt_span inputs = plan ? pt_plan_span(plan, version, r) : (pt_span){0, 0};
        const bool is_output = plan && plan->level > 0 && run->level == plan->level;
        /* A flush need not pay for the generous filters of tables that are already due to be merged. */
        const bool is_leaving = !plan && run->level == 0 && version->level0_count >= PT_LEVEL0_COMPACT &&
                                r + PT_LEVEL0_COMPACT >= version->level0_count;
        for (size_t i = 0; i < run->count; i++) {
            const pt_properties *properties = &run->tables[i]->properties;
            const bool is_input = i >= inputs.begin && i < inputs.end;
            result.run_keys[is_input || is_output ? 0 : PT_MIN(version->run_count - r, MAX_RUNS)] +=
                properties->filter_keys;
            if (is_input) {
                result.new_keys += (double)properties->filter_keys;
            } else if (pt_table_has_filter(run->tables[i]) && !is_leaving) {
                result.kept_keys += (double)properties->filter_keys;
                result.kept_bits += (double)properties->filter_keys * properties->filter_bits;
            }
        }
    }
    return result;
}

/* While writes go on, adds runs like those of level 0 until it has its usual number. */
static void add_runs_to_come(const pt_version *version, const pt_plan *plan, uint64_t new_keys,
                             filter_totals *tree)
{
    uint64_t level0_keys = new_keys;
    size_t runs = !plan || plan->level == 0;
    for (size_t r = 0; r < version->level0_count; r++) {
        const pt_span inputs = plan ? pt_plan_span(plan, version, r) : (pt_span){0, 0};
        level0_keys += version->runs[r].filter_keys;
        runs += inputs.begin == inputs.end;
    }
    if (level0_keys == 0 || (runs == 0 && !plan->expects_flushes))
        return;
    /* In a young store level 0 is merged once it is as large as the rest, so it averages a third of all. */
    const uint64_t run_keys = level0_keys / (version->level0_count + !plan) + 1;
    const double young_runs = (tree->kept_keys + tree->new_keys) / 3 / (double)run_keys;
    for (; runs < USUAL_LEVEL0_RUNS && (double)runs + 1 <= young_runs; runs++)
        tree->run_keys[tree->run_count++] = run_keys;
}

static double most_given_up(double budget)
{
    return fmin(MOST_BITS_GIVEN_UP, MOST_SHARE_GIVEN_UP * budget);
}

double pt_filter_bits_for_output(const pt_version *version, const pt_settings *settings, const pt_plan *plan,
                                 uint64_t new_keys)
{
    const double budget = settings->bits_per_key;
    if (settings->filter == PETAL_FILTER_NONE || settings->budget == PETAL_BUDGET_UNIFORM)
        return budget;
    filter_totals tree = add_up_filters(version, plan, new_keys);
    if (tree.new_keys == 0)
        return budget;
    add_runs_to_come(version, plan, new_keys, &tree);
    const double ideal =
        pt_budget_bits((petal_filter_kind)settings->filter, budget, tree.run_keys, tree.run_count, 0);
    const double affordable =
        (budget * (1 + PT_FILTER_BITS_SWING) * (tree.kept_keys + tree.new_keys) - tree.kept_bits) /
        tree.new_keys;
    /* The floor is for the largest run, which is the only one just after a merge. */
    return PT_MAX(PT_MIN(ideal, PT_MAX(affordable, budget)), budget - most_given_up(budget));
}

/* 1 if the filters of the runs from `first_run` on have too many bits, -1 if too few, and else 0. */
static double excess_of(const pt_version *version, const pt_settings *settings, size_t first_run)
{
    double keys = 0;
    double bits = 0;
    for (size_t i = pt_version_first_index(version, first_run); i < version->table_count; i++) {
        const pt_properties *properties = &version->tables[i]->properties;
        const double filtered = pt_table_has_filter(version->tables[i]) ? (double)properties->filter_keys : 0;
        keys += filtered;
        bits += filtered * properties->filter_bits;
    }
    const double budget = settings->bits_per_key;
    const bool is_shared = settings->budget == PETAL_BUDGET_SHARED;
    const bool swings = is_shared && version->run_count > 1 && version->runs[first_run].level == 0;
    const double most = budget * (1 + TOLERANCE + (swings ? PT_FILTER_BITS_SWING : 0));
    /* Safely below what a merge may have given up, so that its output is never rewritten. */
    const double least = budget - fmax(budget * TOLERANCE, is_shared ? 1.25 * most_given_up(budget) : 0);
    return (bits > most * keys) - (bits < least * keys);
}

pt_plan pt_filter_bits_rebalance(const pt_version *version, const pt_settings *settings)
{
    pt_plan best = {.action = PT_DO_NOTHING};
    if (settings->filter == PETAL_FILTER_NONE || version->run_count == 0)
        return best;
    /* The levels below level 0 do not swing, so they may be off though the whole store is not. */
    size_t first_run = 0;
    double direction = excess_of(version, settings, 0);
    if (direction == 0 && version->level0_count < version->run_count) {
        first_run = version->level0_count;
        direction = excess_of(version, settings, first_run);
    }

    /* Each run offers its table that is furthest out. A rewrite must bring a real gain, so this ends. */
    double best_gain = settings->bits_per_key * TOLERANCE;
    for (size_t r = first_run; direction != 0 && r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        const pt_table *worst = NULL;
        pt_span span = {0, 0};
        for (size_t i = 0; i < run->count; i++) {
            const pt_table *table = run->tables[i];
            if (pt_table_has_filter(table) &&
                (!worst || direction * (table->properties.filter_bits - worst->properties.filter_bits) > 0)) {
                worst = table;
                span = (pt_span){i, i + 1};
            }
        }
        if (!worst)
            continue;
        const pt_plan plan = pt_plan_rewrite(version, r, span);
        const double gain = direction * (worst->properties.filter_bits -
                                         pt_filter_bits_for_output(version, settings, &plan, 0));
        if (gain > best_gain) {
            best_gain = gain;
            best = plan;
            best.reason = PETAL_REASON_FILTER_BUDGET;
        }
    }
    return best;
}
