#include "cli/json.h"
#include "cli/output.h"
#include "cli/store.h"
#include "store/settings.h"
#include "verbs.h"

static void print_json(const petal_options *options)
{
    json out = {0};
    settings_json(&out, NULL, options);
    json_deinit(&out);
}

static petal_status config(const arguments *args, petal_error *error)
{
    const bool changes = args->operand_count > 1 || flag_given_among(args, FLAGS(SETTING_FLAGS));
    petal_options *options = PETAL_OPTIONS(.read_only = !changes, .no_threads = true,
                                           .manual_compaction = true, .on_event = store_print_loss);
    TRY(settings_from_flags(args, options, error));
    for (size_t i = 1; i < args->operand_count; i++)
        TRY(setting_assign(args->operands[i], options, error));

    options->replica = changes && store_is_replica(args->operands[0]);
    petal_db *db = NULL;
    const char *path = args->operands[0];
    TRY(changes ? store_explain_open(path, store_try_to_join(args, options, &db, error), error)
                : store_open(path, options, &db, error));
    TRY(store_close(db, petal_get_options(db, options, error), error));

    if (flag_given(args, &json_flag))
        print_json(options);
    else
        for (setting which = 0; which < SETTINGS; which++)
            print("%s=%s\n", setting_flags[which].name, setting_text(which, options).text);
    if (changes)
        note("New SSTables follow these settings; \"petal compact\" rewrites the others now.");
    return PETAL_OK;
}

const verb config_verb = {
    .name = "config",
    .operands = "DB [NAME=VALUE...]",
    .summary = "Show or change the settings that a store keeps",
    .details =
        "The settings are filter (bloom, ribbon or none), bits (per key, 1 to 24), filter-budget "
        "(shared or uniform), prefix-length (bytes, or none), prefix-delimiter (one byte, or none), "
        "memtable-size, block-size and compression (lz4, zstd or none). put and load take the same names as "
        "flags when they make a store.\n"
        "A change applies to the SSTables that are written from then on; `petal compact` rewrites the "
        "others. A larger memtable lowers write amplification, and takes more memory.",
    .json = "filter, bits, filter_budget, prefix_length, prefix_delimiter, memtable_size, block_size and "
            "compression.",
    .example = "petal config words.db\n"
               "petal config words.db filter=ribbon bits=12",
    .flags = FLAGS(&json_flag, &wait_flag, SETTING_FLAGS),
    .run = config,
};
