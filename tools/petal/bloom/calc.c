/* bloom calc: the textbook's answer, and what each real kind would need. */
#include "bloom/common.h"
#include "cli/output.h"

#include <inttypes.h>

static void print_textbook(const petal_bloom_formula *terms)
{
    print("By the textbook formula:\n");
    print("  items   %s\n", format_count(terms->items).text);
    print("  rate    %s\n",
          terms->error_rate > 1e-300 ? format_odds(terms->error_rate).text : "below 1e-300");
    print("  size    %.2f bits per item: %s, %s (%s)\n", (double)terms->bits / (double)terms->items,
          format_counted(terms->bits, "bit").text, format_counted((terms->bits + 7) / 8, "byte").text,
          format_size((terms->bits + 7) / 8).text);
    print("  hashing %s\n", format_counted(terms->probes, "probe").text);
}

/* False if no filter of the kind can hold those items at that rate. */
static bool plan_kind(const petal_bloom_formula *terms, petal_bloom_kind kind, petal_bloom_info *info)
{
    petal_bloom_info_init(info, sizeof *info);
    const petal_bloom_options *options =
        PETAL_BLOOM(.kind = kind, .capacity = terms->items, .error_rate = terms->error_rate);
    return terms->error_rate > 0 && petal_bloom_plan(options, info, NULL) == PETAL_OK;
}

static void print_kinds(const petal_bloom_formula *terms)
{
    static const char *const merits[] = {"the smallest", "the fastest", "removes any item",
                                         "removes most items", "grows past its capacity"};
    if (terms->error_rate < PETAL_BLOOM_MIN_RATE) {
        print("\nNo real filter promises a rate below %g.\n", PETAL_BLOOM_MIN_RATE);
        return;
    }
    print("\nTo meet that rate even with bad luck:\n");
    print_styled(STYLE_BOLD, "  %-10s %13s %7s %10s", "kind", "bits per item", "probes", "size");
    print("\n");
    for (petal_bloom_kind kind = 0; kind < COUNT_OF(merits); kind++) {
        petal_bloom_info info;
        if (plan_kind(terms, kind, &info))
            print("  %-10s %13s %7" PRIu32 " %10s   %s\n", petal_bloom_kind_name(kind),
                  format_bits_per_item(&info).text, info.probes, format_size(info.bytes).text, merits[kind]);
        else
            print("  %-10s %13s %7s %10s   past this kind's limits\n", petal_bloom_kind_name(kind), "-", "-",
                  "-");
    }
}

static void print_json(const petal_bloom_formula *terms)
{
    json out = json_begin();
    json_count(&out, "items", terms->items);
    json_number(&out, "rate", terms->error_rate);
    json_count(&out, "bits", terms->bits);
    json_count(&out, "probes", terms->probes);
    json_count(&out, "bytes", (terms->bits + 7) / 8);
    json_number(&out, "bits_per_item", (double)terms->bits / (double)terms->items);
    json_open_array(&out, "kinds");
    for (petal_bloom_kind kind = 0; petal_bloom_kind_name(kind); kind++) {
        petal_bloom_info info;
        if (!plan_kind(terms, kind, &info))
            continue;
        json_open_object(&out, NULL);
        json_shape(&out, &info);
        json_close(&out);
    }
    json_end(&out);
}

static petal_status calc(const arguments *args, petal_error *error)
{
    petal_bloom_options given;
    TRY(options_from_flags(args, &given, error));
    TRY(fit_bits_to_items(args, &given, error));
    petal_bloom_formula terms = {
        .items = given.capacity, .bits = given.bits, .probes = given.probes, .error_rate = given.error_rate};
    const int count = (terms.items > 0) + (terms.bits > 0) + (terms.probes > 0) + (terms.error_rate > 0);
    if (count < 2)
        return fail_usage(
            error, "give two or three of --items, --rate, --bits and --probes, as in --items 1M --rate 1%%");
    TRY(petal_bloom_solve(&terms, error));
    if (given.capacity &&
        given.bits) { /* A given rate then only chose the probes, which may do far better. */
        terms.error_rate = 0;
        TRY(petal_bloom_solve(&terms, error));
    }
    if (flag_given(args, &json_flag)) {
        print_json(&terms);
    } else {
        print_textbook(&terms);
        print_kinds(&terms);
    }
    return PETAL_OK;
}

const verb bloom_calc_verb = {
    .name = "calc",
    .operands = "",
    .summary = "Work out a filter's size, rate, items or probes",
    .details = "Give two or three of the items, the rate, the bits and the probes, with items or bits among "
               "them. It solves the textbook formula for the rest, and lists what each kind of filter needs "
               "to hold those items at that rate.",
    .json = "By the formula: items, rate, bits, probes, bytes and bits_per_item. Each item of kinds is a "
            "shape, as for bloom info.",
    .example = "petal bloom calc --items 1M --rate 1%\npetal bloom calc --size 64KiB --rate 0.1%\n"
               "petal bloom calc --items 500M --bits-per-key 10",
    .flags = FLAGS(SIZE_FLAGS, &json_flag),
    .run = calc,
};
