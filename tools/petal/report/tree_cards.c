/* The tree as tables over key ranges, and lookups as a line down through it. */
#include "inspect/display_names.h"
#include "inspect/lookup_trace.h"
#include "measure/measurement_output.h"

#include <stdlib.h>

#define RANK_WEIGHT 0.2

/* Keys have no natural distance, so a key stands where its share of the store's bytes puts it. A little of
 * its rank among the marked keys is mixed in, which keeps two keys of one block apart. */
typedef struct mark {
    petal_slice key;
    double percent;
} mark;

typedef struct axis {
    mark *marks; /* Sorted and distinct, once placed. */
    size_t count;
} axis;

static int mark_order(const void *left, const void *right)
{
    return slice_compare(((const mark *)left)->key, ((const mark *)right)->key);
}

static void collect_marks(axis *line, const petal_stats *stats, const key_list *lookups)
{
    line->marks = allocate((2 * (size_t)petal_stats_store(stats)->tables) + lookups->count, sizeof(mark));
    size_t count = 0;
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(stats, i)) && table->run != PETAL_NO_RUN; i++) {
        line->marks[count++].key = table->smallest;
        line->marks[count++].key = table->largest;
    }
    for (size_t i = 0; i < lookups->count; i++)
        line->marks[count++].key = key_list_get(lookups, i);
    qsort(line->marks, count, sizeof(mark), mark_order);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || mark_order(&line->marks[line->count - 1], &line->marks[i]) != 0)
            line->marks[line->count++] = line->marks[i];
}

static petal_status place_marks(axis *line, petal_db *db, petal_error *error)
{
    uint64_t all = 0;
    TRY(petal_estimate_size(db, PETAL_READ(.upper = line->marks[line->count - 1].key), &all, error));
    for (size_t i = 1; i < line->count; i++) {
        uint64_t below = 0;
        TRY(petal_estimate_size(db, PETAL_READ(.upper = line->marks[i].key), &below, error));
        const double rank = share_of(i, line->count - 1);
        const double share = all ? share_of(below < all ? below : all, all) : rank;
        line->marks[i].percent = 100 * ((RANK_WEIGHT * rank) + ((1 - RANK_WEIGHT) * share));
    }
    return PETAL_OK;
}

static double percent_of(const axis *line, petal_slice key)
{
    const mark *found = bsearch(&(mark){key, 0}, line->marks, line->count, sizeof(mark), mark_order);
    return found ? found->percent : 0;
}

/* Leaves the tag open, for more attributes. */
static void start_table(buffer *page, const axis *line, const petal_table_stats *table)
{
    const double left = percent_of(line, table->smallest);
    buffer_printf(page, "<div style=\"left:%.2f%%;width:%.2f%%\"", left,
                  percent_of(line, table->largest) - left);
}

static void add_tree(buffer *page, const petal_stats *stats, const axis *line)
{
    show_card(
        page, "tree", true, "The LSM tree",
        "Each box is an SSTable, drawn over its range of keys. A lookup asks the runs from the top down.");
    const petal_run_stats *run = NULL;
    for (size_t r = 0; (run = petal_stats_run(stats, r)); r++) {
        buffer_printf(page, "<div class=\"run\"><b>%s</b><div class=\"track\">\n", run_name(stats, run).text);
        for (size_t i = 0; i < run->tables; i++) {
            const petal_table_stats *table = petal_stats_table(stats, (size_t)run->first_table + i);
            start_table(page, line, table);
            buffer_printf(page, " title=\"%s: %s, %s\"><span>", table_name(table->number).text,
                          format_counted(table->entries, "entry").text, format_size(table->file_bytes).text);
            html_key(page, table->smallest);
            buffer_printf(page, " &ndash; ");
            html_key(page, table->largest);
            buffer_printf(page, "</span></div>\n");
        }
        buffer_printf(page, "</div><span>%s, %s</span></div>\n", format_counted(run->entries, "entry").text,
                      format_size(run->table_bytes).text);
    }
}

/* A word or two: `explain` has room for the details. */
static phrase verdict_caption(const petal_step *step)
{
    switch (step->verdict) {
    case PETAL_STEP_OUT_OF_RANGE:
        return phrase_of("out of range");
    case PETAL_STEP_MISS:
        return phrase_of("%s", step_had_no_filter(step) ? "not there" : "false positive");
    case PETAL_STEP_FOUND:
    case PETAL_STEP_DELETED:
    case PETAL_STEP_EXPIRED:
        return phrase_of("%s", step_verdict(step));
    case PETAL_STEP_RANGE_DELETED:
        return phrase_of("range deleted");
    case PETAL_STEP_NOT_REACHED:
        return phrase_of("not asked");
    default:
        return step_outcome(step);
    }
}

static void add_step(buffer *page, const petal_stats *stats, const axis *line, petal_slice key,
                     const petal_step *step)
{
    const char *colour = step->verdict == PETAL_STEP_FILTER_NO ? "no"
                         : step->verdict == PETAL_STEP_MISS    ? "wasted"
                         : step_searched(step)                 ? "hit"
                                                               : "";
    const petal_run_stats *run = step->table ? petal_stats_run(stats, step->run) : NULL;
    buffer_printf(page, "<div class=\"run %s\"><b>%s</b><div class=\"track\">", colour,
                  run ? run_name(stats, run).text : "memtable");
    for (size_t i = 0; run && i < run->tables; i++) {
        const petal_table_stats *table = petal_stats_table(stats, (size_t)run->first_table + i);
        start_table(page, line, table);
        buffer_printf(page, "%s></div>", table->number == step->table && *colour ? " class=\"asked\"" : "");
    }
    if (step->verdict != PETAL_STEP_NOT_REACHED)
        buffer_printf(page, "<hr style=\"left:%.2f%%\">", percent_of(line, key));
    buffer_printf(page, "</div><span>%s</span></div>\n", verdict_caption(step).text);
}

static petal_status add_lookup(buffer *page, const measurement *measured, const axis *line, petal_slice key,
                               petal_error *error)
{
    lookup_trace lookup;
    const petal_status status = lookup_trace_init(&lookup, measured->db, measured->snapshot, key, error);
    if (status == PETAL_OK) {
        buffer_printf(page, "<article><h3>");
        html_key(page, key);
        buffer_printf(page, "</h3>\n");
        const petal_step *step = NULL;
        for (size_t i = 0; (step = petal_trace_step(lookup.trace, i)); i++)
            if (step->verdict != PETAL_STEP_EMPTY)
                add_step(page, measured->stats, line, key, step);
        buffer_printf(page, "<p>%s</p></article>\n", lookup_trace_summary(&lookup).text);
    }
    lookup_trace_deinit(&lookup);
    return status;
}

/* The first absent key that every filter rules out, or the first that one lets through. */
static void pick_absent(const measurement *measured, bool let_through, key_list *lookups)
{
    for (size_t i = 0; i < measured->absent.count; i++) {
        if (petal_may_contain(measured->db, NULL, key_list_get(&measured->absent, i)) == let_through) {
            key_list_add(lookups, key_list_get(&measured->absent, i));
            return;
        }
    }
}

/* A present key of the user's; or else the stored key that follows the last absent one. */
static petal_status pick_present(const measurement *measured, key_list *lookups, petal_error *error)
{
    if (measured->present.count) {
        key_list_add(lookups, key_list_get(&measured->present, 0));
        return PETAL_OK;
    }
    petal_iter *iter = NULL;
    TRY(petal_iter_new(measured->db, PETAL_READ(.snapshot = measured->snapshot, .keys_only = true), &iter,
                       error));
    petal_status status =
        petal_iter_seek(iter, key_list_get(&measured->absent, measured->absent.count - 1), error);
    if (status == PETAL_NOT_FOUND)
        status = petal_iter_first(iter, error);
    if (status == PETAL_OK)
        key_list_add(lookups, petal_iter_key(iter));
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status draw(buffer *page, const measurement *measured, key_list *lookups, axis *line,
                         petal_error *error)
{
    pick_absent(measured, false, lookups);
    pick_absent(measured, true, lookups);
    TRY(pick_present(measured, lookups, error));
    collect_marks(line, measured->stats, lookups);
    TRY(place_marks(line, measured->db, error));

    add_tree(page, measured->stats, line);
    show_card(page, "lookups", true, "Lookups through the tree",
              "The line is the key. A filter's &ldquo;no&rdquo; saves a block read, and a false "
              "positive wastes one.");
    buffer_printf(page, "<div class=\"lookups\">\n");
    for (size_t i = 0; i < lookups->count; i++)
        TRY(add_lookup(page, measured, line, key_list_get(lookups, i), error));
    buffer_printf(page, "</div>\n");
    return PETAL_OK;
}

petal_status add_tree_cards(buffer *page, const measurement *measured, petal_slice key, petal_error *error)
{
    key_list lookups = {0};
    axis line = {0};
    if (key.data)
        key_list_add(&lookups, key);
    const petal_status status = draw(page, measured, &lookups, &line, error);
    free(line.marks);
    key_list_deinit(&lookups);
    return status;
}
