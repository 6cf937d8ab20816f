/* Other filters, tried on a measurement's keys, and which of them to choose. Each is measured on today's
 * tables, but chosen by its forecast: see forecast.h. */
#ifndef COMMAND_MEASURE_FILTER_STUDY_H
#define COMMAND_MEASURE_FILTER_STUDY_H

#include "measure/forecast.h"
#include "measure/what_if.h"

extern const flag target_reads_flag, filter_memory_flag, at_keys_flag;
#define SIZING_FLAGS &target_reads_flag, &filter_memory_flag, &at_keys_flag

/* One choice of filters. */
typedef struct candidate {
    const petal_what_if_result *absent, *present; /* What it did with each group of keys. */
    uint64_t absent_reads, overall_reads;         /* Block reads, after any cache. */
    forecast compacted;
    uint64_t planned_bytes; /* At the number of keys that is planned for. */
} candidate;

typedef struct filter_study {
    /* What was asked. */
    filter_choices choices;
    bool sizes_filters; /* The bits are to be worked out, not only taken from a list. */
    double target;      /* Wasted reads for each absent lookup; 0 for as few as the memory allows. */
    uint64_t memory;    /* For filters; 0 for no limit. */
    uint64_t at_keys;   /* 0 for today's. */

    /* What was found. */
    petal_options settings;
    compacted_store store;
    candidate each[MAX_CHOICES];
    size_t count;
    const candidate *best; /* NULL if no lookup could meet a filter. */
    petal_what_if *what_if;
} filter_study;

/* `bits` and `filters` stand in for flags that were not given, and may be NULL. Call filter_study_deinit also
 * after a failure. */
petal_status filter_study_init(filter_study *study, const arguments *args, const char *bits,
                               const char *filters, petal_error *error);
void filter_study_deinit(filter_study *study);

/* Does nothing if no other filter was asked for. */
petal_status filter_study_run(filter_study *study, measurement *measured, petal_error *error);

static inline bool candidate_fits(const filter_study *study, const candidate *item)
{
    return !study->memory || item->planned_bytes <= study->memory;
}

static inline bool candidate_meets_target(const filter_study *study, const candidate *item)
{
    return item->compacted.waste <= study->target;
}

filter_trials what_if_trials(const petal_what_if_result *result);

/* What a choice did with all the lookups, and the rate that theory predicts for that. */
filter_trials candidate_trials(const candidate *item);
double candidate_predicted_rate(const candidate *item);

#endif
