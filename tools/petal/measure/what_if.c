#include "measure/what_if.h"

#include "cli/format.h"
#include "cli/number.h"
#include "measure/filter_counts.h"

#include <stdlib.h>

#define MAX_LISTED 32

const flag what_if_bits_flag = {"bits", FLAG_TEXT, "N,N...", .help = "Try filters with these bits per key"};
const flag what_if_filter_flag = {"filter", FLAG_TEXT, "KIND,KIND",
                                  .help = "Try these kinds of filter: bloom, ribbon; in replay also none"};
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
    text = text == fallback && text && !*text ? NULL : text;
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
    TRY(parse_list(args, &what_if_filter_flag, filters, bits && !*bits ? "bloom|ribbon|none" : "bloom|ribbon",
                   &kinds, error));
    TRY(parse_list(args, &what_if_budget_flag, NULL, "shared|uniform", &budgets, error));
    if (sizes.count * kinds.count * budgets.count > MAX_CHOICES)
        return fail_usage(error, "that is more than %d filters to try; list fewer", MAX_CHOICES);
    qsort(sizes.values, sizes.count, sizeof(double), number_order);
    for (size_t k = 0; k < kinds.count; k++)
        for (size_t b = 0; b < budgets.count; b++)
            for (size_t s = 0; s < sizes.count && (int)kinds.values[k] != PETAL_FILTER_NONE; s++)
                out->each[out->count++] =
                    *PETAL_OPTIONS(.filter = (petal_filter_kind)kinds.values[k],
                                   .filter_budget = (petal_filter_budget)budgets.values[b],
                                   .filter_bits_per_key = sizes.values[s]);
    return PETAL_OK;
}
