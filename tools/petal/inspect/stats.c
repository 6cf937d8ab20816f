/* petal stats: the shape of the tree. It reads the manifest and the WALs, and no SSTable's entries. */
#include "cli/arguments.h"
#include "cli/store.h"
#include "inspect/display_names.h"
#include "inspect/level_summary.h"
#include "verbs.h"

static const flag tables_flag = {"tables", FLAG_SWITCH, .help = "List every SSTable, with its range of keys"};

static void print_tables(const petal_stats *stats)
{
    text_table rows = level_summary_by_table();
    for (size_t i = 0; petal_stats_table(stats, i); i++)
        level_summary_add_table(&rows, petal_stats_table(stats, i));
    text_table_print(&rows);
}

static void print_summary(const petal_store_stats *store)
{
    if (store->replica)
        print("Replica: %s.\n", format_position(&store->position).text);
    if (store->memtable_entries)
        print("Memtable: %s, replayed from the WAL.\n",
              format_counted(store->memtable_entries, "entry").text);
    if (store->dropped_log_bytes)
        print("The WAL ends in a torn write of %s, which was dropped.\n",
              format_size(store->dropped_log_bytes).text);
    if (store->tombstones || store->range_deletes)
        print("Waiting for compaction: %s and %s.\n", format_counted(store->tombstones, "tombstone").text,
              format_counted(store->range_deletes, "range delete").text);
    if (store->filter_bytes)
        print("Predicted block reads for 1,000 absent keys: %.0f; without filters, up to %s.\n",
              1000 * store->predicted_rate, format_count(1000 * store->runs).text);
    else if (store->runs)
        print("No SSTable has a filter: an absent key costs up to %s.\n",
              format_counted(store->runs, "block read").text);
    if (store->second_filter_bytes)
        print("Second filters of %s spare most of those, once they have paid for a place in the cache.\n",
              format_size(store->second_filter_bytes).text);
}

static petal_status print_stats(const arguments *args, petal_db *db, petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    if (petal_stats_store(stats)->tables == 0) {
        print("No SSTables yet.\n");
    } else if (flag_given(args, &tables_flag)) {
        print_tables(stats);
    } else {
        text_table rows = level_summary_by_run(stats);
        text_table_print(&rows);
    }
    print_summary(petal_stats_store(stats));
    petal_stats_free(stats);
    return PETAL_OK;
}

static petal_status print_json(petal_db *db, petal_error *error)
{
    petal_buffer text = {0};
    const petal_status status = petal_stats_json_of_files(db, &text, error);
    if (status == PETAL_OK)
        print("%s\n", (const char *)text.data);
    petal_buffer_free(&text);
    return status;
}

static petal_status run_stats(const arguments *args, petal_error *error)
{
    petal_db *db = NULL;
    TRY(store_open_to_read(args->operands[0], &db, error));
    return store_close(
        db, flag_given(args, &json_flag) ? print_json(db, error) : print_stats(args, db, error), error);
}

const verb stats_verb = {
    .name = "stats",
    .operands = "DB",
    .summary = "Show the LSM tree: its levels, SSTables and filters",
    .details = "A sorted run is one SSTable of level 0, or a whole deeper level. A lookup asks the runs from "
               "the top "
               "down, and at most one SSTable of each. Entries include old versions and tombstones. The rate "
               "of false "
               "positives is a prediction; `petal measure` gives the real one.\n"
               "It reads only the files. Counts of lookups, writes and memory belong to the handles that "
               "made them, so in JSON they are null.",
    .json = "The fields of petal_store_stats, in petal/inspect.h. Each item of by_run has those of "
            "petal_run_stats, and each of by_table those of petal_table_stats, with its key range as "
            "smallest_hex and largest_hex.",
    .example = "petal stats words.db\npetal stats words.db --tables",
    .flags = FLAGS(&tables_flag, &hex_flag, &json_flag),
    .run = run_stats,
};
