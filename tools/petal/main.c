/* petal: the table of its verbs, and what its man page says besides them. */
#include "cli/program.h"
#include "manual/manual.h"
#include "verbs.h"

static const manual_text manual = {
    .description =
        "A store is a log-structured merge (LSM) tree in a folder: a write-ahead log (WAL), and sorted files "
        "called SSTables. Each SSTable has a Bloom or ribbon filter, so a lookup of an absent key rarely "
        "reads "
        "the disk. Keys and values are any bytes. Verbs that read never write, never make a store, and "
        "work while another process has it open. Verbs that write run beside each other, and beside programs "
        "that open the store shared.",
    .exit_meanings =
        {
            [EXIT_DONE] = "Done.",
            [EXIT_ABSENT] =
                "A key or item is absent, or the condition of --if-absent or --if-value does not hold.",
            [EXIT_USAGE] = "Wrong usage or bad input, a store that is not there included.",
            [EXIT_IO] = "An I/O error, or a full disk.",
            [EXIT_DAMAGED] = "The store or file is damaged.",
            [EXIT_LOCKED] = "Another process still had the store after --wait.",
        },
};

static const verb manual_verb = MANUAL_VERB("petal");
static const verb completion_verb = COMPLETION_VERB("petal");

static const verb_group making_verbs = {
    "Making a filter", VERBS(&bloom_calc_verb, &bloom_new_verb, &bloom_export_verb, &bloom_merge_verb)};
static const verb_group using_verbs = {
    "Using it", VERBS(&bloom_add_verb, &bloom_check_verb, &bloom_remove_verb, &bloom_dedupe_verb)};
static const verb_group looking_verbs = {"Looking inside", VERBS(&bloom_info_verb, &bloom_show_verb)};

static const verb bloom_verb = {
    .name = "bloom",
    .summary = "Size, make and use Bloom filters, with no store",
    .details = "A filter remembers a set of items in a few bits each. It answers \"no\", which is certain, "
               "or \"maybe\", which it also says to a small share of absent items: its rate.",
    .example = "petal bloom new fruit.bloom --items 1000 --rate 1%\npetal bloom add fruit.bloom apple "
               "banana\npetal bloom check fruit.bloom apple cherry",
    .groups = GROUPS(&making_verbs, &using_verbs, &looking_verbs),
};

/* The groups in which --help and the man page list the verbs. */
static const verb_group data_verbs = {
    "Keys and values",
    VERBS(&put_verb, &get_verb, &delete_verb, &add_verb, &scan_verb, &size_verb, &load_verb, &dump_verb)};
static const verb_group inspect_verbs = {
    "Looking inside",
    VERBS(&demo_verb, &stats_verb, &explain_verb, &measure_verb, &replay_verb, &inspect_verb, &report_verb)};
static const verb_group maintenance_verbs = {"Maintenance", VERBS(&config_verb, &flush_verb, &compact_verb,
                                                                  &verify_verb, &repair_verb, &backup_verb,
                                                                  &clone_verb, &detach_verb, &destroy_verb)};
static const verb_group bloom_verbs = {"Standalone filters", VERBS(&bloom_verb)};
static const verb_group manual_verbs = {"The command itself", VERBS(&completion_verb, &manual_verb)};

static const verb petal = {
    .name = "petal",
    .summary = "An embedded key-value store that answers \"not here\" without reading the disk",
    .example = "petal demo\n"
               "petal load words.db /usr/share/dict/words\n"
               "petal measure words.db --absent 100k",
    .groups = GROUPS(&data_verbs, &inspect_verbs, &maintenance_verbs, &bloom_verbs, &manual_verbs),
    .manual = &manual,
};

int main(int argc, char **argv)
{
    return program_run(&petal, argc, argv);
}
