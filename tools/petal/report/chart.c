/* False positives against bits per key, on a logarithmic scale, where the theory is a straight line. */
#include "inspect/display_names.h"
#include "measure/measurement_output.h"

#include <math.h>

/* The plot's edges within the picture. */
#define LEFT 64.0
#define RIGHT 450.0
#define TOP 10.0
#define BOTTOM 232.0
#define MOST_DECADES 6

typedef struct scale {
    int bits;    /* At the right edge. */
    int decades; /* From 100% down to the bottom edge. */
} scale;

static double x_of(scale axes, double bits)
{
    return LEFT + ((RIGHT - LEFT) * fmin(bits / axes.bits, 1));
}

static double y_of(scale axes, double rate)
{
    return TOP + ((BOTTOM - TOP) * (rate > 0 ? fmin(-log10(rate) / axes.decades, 1) : 1));
}

static scale fit_scale(const measurement *measured, const filter_study *study)
{
    double bits = fmin(petal_stats_store(measured->stats)->bits_per_key, 24);
    double lowest = 0.1;
    for (size_t i = 0; i < study->count; i++) {
        bits = fmax(bits, study->each[i].absent->filter_bits_per_key);
        lowest = fmin(lowest, candidate_predicted_rate(&study->each[i]));
    }
    return (scale){4 * (int)ceil(bits / 4), (int)fmin(ceil(-log10(lowest)), MOST_DECADES)};
}

static void add_axes(buffer *page, scale axes)
{
    for (int decade = 0; decade <= axes.decades; decade++) {
        const double y = y_of(axes, pow(10, -decade));
        buffer_printf(page,
                      "<path class=\"rule\" d=\"M%g %.1fH%g\"/><text x=\"%g\" y=\"%.1f\" "
                      "text-anchor=\"end\">%g%%</text>\n",
                      LEFT, y, RIGHT, LEFT - 6, y + 4, pow(10, 2 - decade));
    }
    for (int bits = 0; bits <= axes.bits; bits += axes.bits > 16 ? 4 : 2)
        buffer_printf(page, "<text x=\"%.1f\" y=\"%g\" text-anchor=\"middle\">%d</text>\n", x_of(axes, bits),
                      BOTTOM + 18, bits);
    buffer_printf(page, "<text x=\"%g\" y=\"%g\" text-anchor=\"middle\">bits per key</text>\n",
                  (LEFT + RIGHT) / 2, BOTTOM + 34);
}

/* With the best number of probes, a classic Bloom filter's rate is e^(-bits (ln 2)^2). */
static void add_textbook(buffer *page, scale axes)
{
    const double per_bit = log(2) * log(2);
    const double end = fmin(axes.bits, axes.decades * log(10) / per_bit);
    buffer_printf(page, "<g class=\"textbook\"><polyline points=\"%g,%g %.1f,%.1f\"/></g>\n", LEFT, TOP,
                  x_of(axes, end), y_of(axes, exp(-end * per_bit)));
}

/* With no false positive there is no dot, and the interval shows how high the rate could still be. */
static void add_point(buffer *page, scale axes, const candidate *item)
{
    const petal_what_if_result *result = item->absent;
    const estimate found = estimate_rate(candidate_trials(item));
    const double x = x_of(axes, result->filter_bits_per_key);
    buffer_printf(page, "<path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>", x, y_of(axes, found.high),
                  y_of(axes, found.low));
    if (found.value > 0)
        buffer_printf(page,
                      "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"><title>%s at %g bits: %s</title></circle>\n",
                      x, y_of(axes, found.value), filter_name(result->filter), result->filter_bits_per_key,
                      format_percent(found.value).text);
}

/* A series is the choices from `start` that differ only in their bits. Returns where the next begins. */
static size_t add_series(buffer *page, scale axes, const filter_study *study, size_t start)
{
    const candidate *each = study->each;
    const petal_what_if_result *first = each[start].absent;
    buffer_printf(page, "<g class=\"%s\"><polyline points=\"", filter_name(first->filter));
    size_t end = start;
    for (; end < study->count && each[end].absent->filter == first->filter &&
           each[end].absent->filter_budget == first->filter_budget;
         end++)
        buffer_printf(page, "%.1f,%.1f ", x_of(axes, each[end].absent->filter_bits_per_key),
                      y_of(axes, candidate_predicted_rate(&each[end])));
    buffer_printf(page, "\"/>\n");
    for (size_t i = start; i < end; i++)
        add_point(page, axes, &each[i]);
    buffer_printf(page, "</g>\n");
    return end;
}

void add_chart_card(buffer *page, const measurement *measured, const filter_study *study)
{
    const scale axes = fit_scale(measured, study);
    show_card(page, "rates", false, "False positives against bits per key",
              "Lines are theory; dots are real filters, with 95% intervals.");
    buffer_printf(page, "<svg viewBox=\"0 0 464 272\" role=\"img\" aria-label=\"The rate of false positives "
                        "falls as bits are added. The table of other filters has the figures.\">\n");
    add_axes(page, axes);
    add_textbook(page, axes);
    for (size_t start = 0; start < study->count;)
        start = add_series(page, axes, study, start);

    const filter_trials now = measurement_overall_counts(measured).trials;
    if (now.false_positives)
        buffer_printf(page, "<circle class=\"ring\" cx=\"%.1f\" cy=\"%.1f\" r=\"8\"/>\n",
                      x_of(axes, petal_stats_store(measured->stats)->bits_per_key),
                      y_of(axes, estimate_rate(now).value));
    buffer_printf(page,
                  "</svg>\n<div class=\"legend\"><span><i class=\"bloom\">&#9679;</i> Bloom</span>"
                  "<span><i class=\"ribbon\">&#9679;</i> ribbon</span>"
                  "<span><i class=\"textbook\">- -</i> textbook Bloom</span>%s</div>\n",
                  now.false_positives ? "<span>&#9711; this store</span>" : "");
    if (filter_study_shares_bits(measured, study))
        buffer_printf(page, "<p class=\"caption\">Bits are the store's mean. Small runs get more, which is "
                            "how a filter can beat the textbook.</p>\n");
}
