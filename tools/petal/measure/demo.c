/* petal demo: one screen, on which every figure comes from a store that was built a moment before. */
#include "cli/encoding.h"
#include "cli/store.h"
#include "input/key_file.h"
#include "inspect/display_names.h"
#include "inspect/level_summary.h"
#include "inspect/lookup_trace.h"
#include "measure/hash.h"
#include "measure/measurement_output.h"
#include "measure/measurement_run.h"
#include "measure/scratch.h"
#include "verbs.h"

#include <inttypes.h>
#include <math.h>
#include <petal/bloom.h>
#include <stdlib.h>

#define GENERATED_KEYS 200000
#define MOST_KEYS 1000000
#define LOOKUPS 50000
#define BATCH_WRITES 1000
#define TOY_BITS 48
#define TOY_PROBES 3
#define TOY_KEYS 6
#define BAR_WIDTH 42
#define INDENT "   "

static const flag demo_keys_flag = {
    "keys", FLAG_PATH, "FILE", .help = "Store the keys of this file, or of stdin with -; may be repeated",
    .repeats = true};

/* ---- The store ---- */

static void generate_keys(key_list *keys)
{
    uint64_t random = 0;
    for (uint64_t i = 0; i < GENERATED_KEYS; i++)
        key_list_add(keys,
                     petal_str(phrase_of("user:%07" PRIu64, (i * 40) + random_below(&random, 40)).text));
}

static petal_status put_keys(petal_db *db, petal_batch *batch, const petal_slice *keys, size_t count,
                             petal_error *error)
{
    for (size_t i = 0; i < count; i++) {
        TRY(petal_batch_put(batch, NULL, keys[i], petal_str(phrase_of("row %zu of the demo", i).text),
                            error));
        if (petal_batch_count(batch) == BATCH_WRITES || i + 1 == count) {
            TRY(petal_write(db, NULL, batch, error));
            petal_batch_clear(batch);
        }
    }
    return petal_flush(db, error);
}

/* The shape of a store in use: most keys have been compacted, and later flushes lie above them. */
static petal_status put_runs(petal_db *db, petal_batch *batch, const petal_slice *keys, size_t count,
                             petal_error *error)
{
    static const size_t percents[] = {85, 95, 99, 100};
    size_t done = 0;
    for (size_t run = 0; run < COUNT_OF(percents); run++) {
        const size_t end = count * percents[run] / 100;
        TRY(put_keys(db, batch, keys + done, end - done, error));
        if (run == 0)
            TRY(petal_compact(db, error));
        done = end;
    }
    return PETAL_OK;
}

static petal_status build_store(const char *path, const key_list *keys, petal_error *error)
{
    petal_db *db = NULL;
    TRY(store_open(path, PETAL_OPTIONS(.create = true, .no_threads = true, .manual_compaction = true), &db,
                   error));
    size_t distinct = 0;
    petal_slice *shuffled = key_list_distinct(keys, &distinct);
    const size_t count = distinct < MOST_KEYS ? distinct : MOST_KEYS;
    if (count < distinct)
        note("the demo stores a sample of %s keys; petal load stores them all", format_count(count).text);
    uint64_t random = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t other = i + (size_t)random_below(&random, distinct - i);
        const petal_slice key = shuffled[other];
        shuffled[other] = shuffled[i];
        shuffled[i] = key;
    }
    petal_batch *batch = NULL;
    petal_status status = petal_batch_new(&batch, error);
    if (status == PETAL_OK)
        status = put_runs(db, batch, shuffled, count, error);
    petal_batch_free(batch);
    free(shuffled);
    return store_close(db, status, error);
}

/* ---- The screen ---- */

static void print_title(const char *title)
{
    print_styled(STYLE_BOLD, "%s", title);
    print("\n");
}

static void print_question(const petal_bloom *toy, petal_slice key)
{
    uint64_t positions[PETAL_BLOOM_MAX_PROBES];
    const uint32_t probes = petal_bloom_positions(toy, 0, key, positions);
    const phrase shown = format_key(key);
    const bool fits = strlen(shown.text) <= 14 && text_is_ascii(petal_str(shown.text));
    const bool maybe = petal_bloom_may_contain(toy, key);
    print(INDENT "%-16s", fits ? shown.text : maybe ? "one of them" : "another key");
    for (uint64_t bit = 0; bit < TOY_BITS; bit++) {
        bool probed = false;
        for (uint32_t i = 0; i < probes; i++)
            probed |= positions[i] == bit;
        const uint32_t value = petal_bloom_cell(toy, 0, bit, NULL);
        if (probed)
            print_styled(value ? STYLE_YELLOW : STYLE_GREEN, "%" PRIu32, value);
        else
            print(" ");
    }
    print_styled(maybe ? STYLE_YELLOW : STYLE_GREEN, "  %s", maybe ? "maybe here" : "not here");
    print("\n");
}

static petal_status show_filter(const key_list *stored, const key_list *absent, petal_error *error)
{
    petal_bloom *toy = NULL;
    TRY(petal_bloom_new(PETAL_BLOOM(.bits = TOY_BITS, .probes = TOY_PROBES), &toy, error));
    const size_t count = stored->count < TOY_KEYS ? stored->count : TOY_KEYS;
    petal_status status = PETAL_OK;
    for (size_t i = 0; i < count && status == PETAL_OK; i++)
        status = petal_bloom_add(toy, key_list_get(stored, i), NULL, error);

    print_title("1. Each key sets a few bits of a Bloom filter. One clear bit proves absence.");
    print(INDENT "%-16s", phrase_of("%s added", format_counted(count, "key").text).text);
    for (uint64_t bit = 0; bit < TOY_BITS; bit++) {
        const bool set = petal_bloom_cell(toy, 0, bit, NULL);
        print_styled(set ? STYLE_CYAN : STYLE_DIM, "%c", set ? '#' : '.');
    }
    print("\n");
    print_question(toy, key_list_get(stored, 0));
    size_t other = 0;
    while (other + 1 < absent->count && petal_bloom_may_contain(toy, key_list_get(absent, other)))
        other++;
    print_question(toy, key_list_get(absent, other));
    petal_bloom_free(toy);
    return status;
}

static void show_tree(const measurement *measured)
{
    const petal_store_stats *store = petal_stats_store(measured->stats);
    print("\n");
    print_title(phrase_of("2. Petal has just stored %s in %s. Each has a filter.",
                          format_counted(store->entries, "key").text,
                          format_counted(store->tables, "SSTable").text)
                    .text);
    text_table rows = level_summary_by_run(measured->stats);
    rows.indent = sizeof INDENT - 1;
    text_table_print(&rows);
}

static petal_status show_lookup(const measurement *measured, petal_error *error)
{
    const petal_slice key = key_list_get(&measured->absent, 0);
    lookup_trace lookup;
    const petal_status status = lookup_trace_init(&lookup, measured->db, measured->snapshot, key, error);
    if (status == PETAL_OK) {
        print("\n");
        print_styled(STYLE_BOLD, "3. A lookup of \"%s\" asks each filter before it touches the disk.",
                     format_key(key).text);
        print("\n");
        lookup_trace_print(&lookup, INDENT, TRACE_BRIEF);
    }
    lookup_trace_deinit(&lookup);
    return status;
}

static void print_bar(const char *title, style look, const pass *cost, const measurement *measured)
{
    const int length = (int)ceil(BAR_WIDTH * share_of(cost->block_reads, measured->absent_off.block_reads));
    print(INDENT "%-13s%s", title, style_code(look));
    for (int i = 0; i < BAR_WIDTH; i++)
        print("%c", i < length ? '#' : ' ');
    print("%s %7s %7s each\n", style_code(STYLE_PLAIN), format_count(cost->block_reads).text,
          format_duration(cost->seconds / (double)measured->absent.count).text);
}

static void show_reads(const measurement *measured)
{
    print("\n");
    print_title(
        phrase_of("4. Block reads for %s:", format_counted(measured->absent.count, "absent key").text).text);
    print_bar("filters off", STYLE_RED, &measured->absent_off, measured);
    print_bar("filters on", STYLE_GREEN, &measured->absent_on, measured);
    if (measured->absent_off.block_reads == 0) {
        print(INDENT "With so few keys, the key ranges rule every lookup out. Try a longer list.\n");
        return;
    }
    print(INDENT);
    print_styled(
        STYLE_GREEN, "%s saved",
        format_percent(saving_of(measured->absent_on.block_reads, measured->absent_off.block_reads)).text);
    print(", for %s of memory. The answers were the same.\n",
          format_size(petal_stats_store(measured->stats)->filter_bytes).text);
}

static petal_status show(const measurement *measured, const key_list *keys, petal_error *error)
{
    TRY(show_filter(keys, &measured->absent, error));
    show_tree(measured);
    TRY(show_lookup(measured, error));
    show_reads(measured);
    print("\n");
    print_title("Now with your own keys, from a list, a CSV file or JSON Lines:");
    print(INDENT "petal load my.db FILE\n" INDENT "petal measure my.db --bits 4,10,16\n" INDENT
                 "petal report my.db -o report.html\n");
    return PETAL_OK;
}

/* ---- The verb ---- */

static petal_status demonstrate(const arguments *args, const key_list *keys, petal_error *error)
{
    TRY(scratch_make(args, error));
    const scratch_path path = scratch_path_of("db");
    TRY(build_store(path.text, keys, error));
    measurement measured = {.path = path.text};
    petal_status status = measurement_run_on_absent(&measured, LOOKUPS, error);
    if (status == PETAL_OK)
        status = flag_given(args, &json_flag) ? measurement_print_json(&measured, NULL, error)
                                              : show(&measured, keys, error);
    return measurement_finish(&measured, status, error);
}

static petal_status demo(const arguments *args, petal_error *error)
{
    TRY(key_list_check_flags(args, &demo_keys_flag, error));
    key_list keys = {0};
    uint64_t offered = 0;
    petal_status status = PETAL_OK;
    if (flag_given(args, &demo_keys_flag))
        status = key_list_read(&keys, args, &demo_keys_flag, 0, &offered, error);
    else
        generate_keys(&keys);
    if (status == PETAL_OK)
        status = demonstrate(args, &keys, error);
    scratch_remove();
    key_list_deinit(&keys);
    return status;
}

const verb demo_verb = {
    .name = "demo",
    .summary = "See filters at work, on a throwaway store",
    .details = "Builds a store in a temporary folder, looks up absent keys with filters and without, and "
               "deletes the store.",
    .json = "As for measure.",
    .example = "petal demo\npetal demo --keys /usr/share/dict/words",
    .flags = FLAGS(&demo_keys_flag, &scratch_flag, KEY_FILE_FLAGS, &hex_flag, &json_flag),
    .run = demo,
};
