/* petal: the table of its verbs, and what its man page says besides them. */
#include "bloom/bloom_verbs.h"
#include "cli/program.h"
#include "inspect/inspect_verbs.h"
#include "manual/manual.h"
#include "measure/measure_verbs.h"
#include "replay/replay_verbs.h"
#include "report/report_verbs.h"
#include "store/store_verbs.h"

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
