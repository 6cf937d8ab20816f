#include "measure/what_if.h"

#include "cli/number.h"
#include "cli/progress.h"
#include "inspect/display_names.h"
#include "measure/measurement_text.h"

#include <stdlib.h>

#define GOOD_WASTE 0.01 /* Block reads for each absent key. */
#define MAX_LISTED 32

const flag what_if_bits_flag = {"bits", FLAG_TEXT, "N,N...", .help = "Try filters with these bits per key"};
const flag what_if_filter_flag = {"filter", FLAG_TEXT, "KIND,KIND",
                                  .help = "Try these kinds of filter: bloom, ribbon"};
const flag what_if_budget_flag = {"filter-budget", FLAG_TEXT, "WAY,WAY",
                                  .help = "Try these budgets of bits: shared, uniform"};

/* What one flag lists. A flag that is not given lists one zero, which means "as the store has it". */
typedef struct value_list {
    double values[MAX_LISTED];
    size_t count;
} value_list;

/* One of `names`, counted from 1 as their enums are; or without names, a number of bits. */
static petal_status parse_item(const char *item, const char *names, double *value, petal_error *error)
{
    if (names) {
        uint64_t index = 0;
        TRY(parse_choice(names, item, &index, error));
        *value = (double)index + 1;
        return PETAL_OK;
    }
    TRY(parse_number(item, value, error));
    return *value >= 1 && *value <= 24 ? PETAL_OK
                                       : fail_usage(error, "bits per key run from 1 to 24, not %g", *value);
}

static petal_status parse_list(const arguments *args, const flag *which, const char *fallback,
                               const char *names, value_list *list, petal_error *error)
{
    const char *text = flag_text(args, which, fallback);
    *list = (value_list){.count = text ? 0 : 1};
    while (text) {
        if (list->count == MAX_LISTED)
            return fail_usage(error, "--%s takes up to %d values", which->name, MAX_LISTED);
        text += strspn(text, " ");
        const size_t length = strcspn(text, ",");
        const phrase item = phrase_of("%.*s", (int)length, text);
        if (parse_item(item.text, names, &list->values[list->count++], error) != PETAL_OK) {
            error_prepend(error, "--%s: ", which->name);
            return PETAL_INVALID;
        }
        text = text[length] ? text + length + 1 : NULL;
    }
    return PETAL_OK;
}

static int number_order(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

petal_status filter_choices_from_flags(const arguments *args, const char *bits, const char *filters,
                                       filter_choices *out, petal_error *error)
{
    out->count = 0;
    if (!bits && !filters && !flag_given(args, &what_if_bits_flag) &&
        !flag_given(args, &what_if_filter_flag) && !flag_given(args, &what_if_budget_flag))
        return PETAL_OK;
    value_list sizes;
    value_list kinds;
    value_list budgets;
    TRY(parse_list(args, &what_if_bits_flag, bits, NULL, &sizes, error));
    TRY(parse_list(args, &what_if_filter_flag, filters, "bloom|ribbon", &kinds, error));
    TRY(parse_list(args, &what_if_budget_flag, NULL, "shared|uniform", &budgets, error));
    if (sizes.count * kinds.count * budgets.count > MAX_CHOICES)
        return fail_usage(error, "that is more than %d filters to try; list fewer", MAX_CHOICES);
    qsort(sizes.values, sizes.count, sizeof(double), number_order);
    for (size_t k = 0; k < kinds.count; k++)
        for (size_t b = 0; b < budgets.count; b++)
            for (size_t s = 0; s < sizes.count; s++)
                out->each[out->count++] =
                    *PETAL_OPTIONS(.filter = (petal_filter_kind)kinds.values[k],
                                   .filter_budget = (petal_filter_budget)budgets.values[b],
                                   .filter_bits_per_key = sizes.values[s]);
    return PETAL_OK;
}

petal_status what_if_run(const measurement *measured, const filter_choices *list, petal_what_if **out,
                         petal_error *error)
{
    petal_options settings = *PETAL_OPTIONS(.read_only = true);
    TRY(petal_get_options(measured->db, &settings, error));
    filter_choices tried = *list;
    const petal_options *pointers[MAX_CHOICES];
    for (size_t i = 0; i < tried.count; i++) {
        /* Asked about bits, a store without filters should not answer that they change nothing. */
        if (tried.each[i].filter == PETAL_FILTER_DEFAULT && settings.filter == PETAL_FILTER_NONE)
            tried.each[i].filter = PETAL_FILTER_BLOOM;
        pointers[i] = &tried.each[i];
    }
    petal_slice *keys = key_list_slices(&measured->absent);
    ticker *clock = ticker_start("Building other filters");
    const petal_status status =
        petal_what_if_new(measured->db, tried.count, pointers, measured->absent.count, keys, out, error);
    ticker_stop(clock);
    free(keys);
    return status;
}

double what_if_saved(const petal_what_if_result *result)
{
    return share_of(result->filter_negatives,
                    result->filter_negatives + result->false_positives + result->true_positives);
}

/* An absent key meets a filter in each run, so it is the sum of their rates that costs reads. */
static double wasted_reads(const measurement *measured, const petal_what_if_result *result)
{
    return result->predicted_rate *
           share_of(result->false_positives + result->filter_negatives, measured->absent.count);
}

static bool is_better(const measurement *measured, const petal_what_if_result *one,
                      const petal_what_if_result *other)
{
    const bool both_good =
        wasted_reads(measured, one) <= GOOD_WASTE && wasted_reads(measured, other) <= GOOD_WASTE;
    if (both_good && one->filter_bits_per_key != other->filter_bits_per_key)
        return one->filter_bits_per_key < other->filter_bits_per_key;
    if (both_good && one->filter != other->filter)
        return one->filter == PETAL_FILTER_BLOOM;
    return one->predicted_rate < other->predicted_rate;
}

const petal_what_if_result *what_if_best(const measurement *measured, const petal_what_if *what_if)
{
    const petal_what_if_result *best = NULL;
    const petal_what_if_result *result = NULL;
    for (size_t i = 0; (result = petal_what_if_get(what_if, i)); i++)
        if (result->filter_negatives + result->false_positives > 0 &&
            (!best || is_better(measured, result, best)))
            best = result;
    return best;
}

bool what_if_shares_bits(const measurement *measured, const petal_what_if *what_if)
{
    bool shared = false;
    for (size_t i = 0; petal_what_if_get(what_if, i); i++)
        shared |= petal_what_if_get(what_if, i)->filter_budget == PETAL_BUDGET_SHARED;
    return shared && petal_stats_store(measured->stats)->runs > 1;
}

static const char *budget_remark(const petal_what_if_result *result)
{
    return result->filter_budget == PETAL_BUDGET_UNIFORM ? " uniform" : "";
}

text_table what_if_table(const measurement *measured, const petal_what_if *what_if)
{
    text_table rows = {.align = "<>>>>>>>"};
    text_table_header(&rows, "what if|bits|memory|block reads|saved|false pos.|95% interval|predicted");
    const petal_what_if_result *best = what_if_best(measured, what_if);
    const petal_what_if_result *result = NULL;
    for (size_t i = 0; (result = petal_what_if_get(what_if, i)); i++) {
        rows.look = result == best ? STYLE_GREEN : STYLE_PLAIN;
        text_table_cell(&rows, "%s%s", filter_name(result->filter), budget_remark(result));
        text_table_cell(&rows, "%g", result->filter_bits_per_key);
        text_table_phrase(&rows, format_size(result->filter_bytes));
        text_table_count(&rows, result->false_positives + result->true_positives);
        text_table_phrase(&rows, format_percent(what_if_saved(result)));
        measurement_add_rate(&rows, measured, result->false_positives, result->filter_negatives);
        text_table_phrase(&rows, format_rate(result->predicted_rate));
    }
    return rows;
}

/* A path for a command line; "DB" stands in for one that a shell would need quoted. */
static void append_word(buffer *out, const char *path)
{
    const phrase shown = format_brief(petal_str(path));
    const bool plain = path[0] != '-' && !strpbrk(path, " \"'`$&|;<>()*?[]{}#~!");
    buffer_printf(out, "%s", plain && strcmp(shown.text, path) == 0 ? path : "DB");
}

void what_if_recommend(const measurement *measured, const petal_what_if *what_if, buffer *out)
{
    const petal_what_if_result *best = what_if_best(measured, what_if);
    if (!best) {
        buffer_printf(out, "No recommendation: none of these keys would meet a filter.\n");
        return;
    }
    buffer_printf(out, "Recommendation: %s%s at %g bits per key, %s.\n", filter_name(best->filter),
                  budget_remark(best), best->filter_bits_per_key, format_size(best->filter_bytes).text);
    if (wasted_reads(measured, best) <= GOOD_WASTE)
        buffer_printf(out, "It is the least memory here that wastes at most 1 read per 100 absent keys.\n");
    else
        buffer_printf(out,
                      "It is the best here, but wastes over 1 read per 100 absent keys; try more bits.\n");
    if (best->filter == PETAL_FILTER_RIBBON)
        buffer_printf(out, "Ribbon filters take more CPU time than Bloom filters to build and to ask.\n");

    petal_options now = *PETAL_OPTIONS(.read_only = true);
    if (petal_get_options(measured->db, &now, NULL) == PETAL_OK && now.filter == best->filter &&
        now.filter_bits_per_key == best->filter_bits_per_key && now.filter_budget == best->filter_budget) {
        buffer_printf(out, "That is the store's setting already.\n");
        return;
    }
    buffer_printf(out, "To switch: `petal config ");
    append_word(out, measured->path);
    buffer_printf(out, " filter=%s bits=%g", filter_name(best->filter), best->filter_bits_per_key);
    if (now.filter_budget != best->filter_budget)
        buffer_printf(out, " filter-budget=%s", budget_name(best->filter_budget));
    buffer_printf(out, " && petal compact ");
    append_word(out, measured->path);
    buffer_printf(out, "`\n");
}
