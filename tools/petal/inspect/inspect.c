/* petal inspect: what one of a store's files holds, byte by byte. */
#include "cli/arguments.h"
#include "inspect/layout_print.h"
#include "system/system.h"
#include "verbs.h"

#include <errno.h>
#include <inttypes.h>

static const flag blocks_flag = {"blocks", FLAG_SWITCH, .help = "List every block or record"};
static const flag index_flag = {"index", FLAG_SWITCH, .help = "List the entries of an SSTable's index"};
static const flag entries_flag = {"entries", FLAG_SWITCH, .help = "List every put and delete"};
static const flag bits_flag = {"bits", FLAG_SWITCH, .help = "Draw all of the filter's bits"};

static petal_status inspect_file(const arguments *args, const char *path, petal_error *error)
{
    inspect_request request = {.path = path,
                               .blocks = flag_given(args, &blocks_flag),
                               .index = flag_given(args, &index_flag),
                               .entries = flag_given(args, &entries_flag),
                               .all_bits = flag_given(args, &bits_flag)};
    TRY(layout_summary_read(&request.summary, path, error));
    TRY(flag_given(args, &json_flag) ? layout_print_json(&request, error) : layout_print(&request, error));
    const part_total *damage = &request.summary.totals[PETAL_PART_DAMAGE];
    if (damage->count == 0)
        return PETAL_OK;
    return fail_with(error, PETAL_CORRUPT,
                     "%s is damaged at offset %" PRIu64 "; petal repair salvages what is readable", path,
                     damage->first_offset);
}

/* A store's folder stands for its manifest. */
static petal_status inspect_operand(const arguments *args, const char *operand, petal_error *error)
{
    file_info info;
    if (!system_stat(operand, &info))
        return fail_os(error, errno, "cannot open %s", *operand ? operand : "\"\"");
    if (!info.is_folder)
        return inspect_file(args, operand, error);
    buffer path = {0};
    buffer_printf(&path, "%s%sMANIFEST", operand,
                  strchr(PATH_SEPARATORS, operand[strlen(operand) - 1]) ? "" : "/");
    petal_status status;
    if (!system_stat(buffer_text(&path), &info) && errno == ENOENT)
        status = fail_usage(error, "%s has no MANIFEST; name a store, an SSTable or a WAL", operand);
    else
        status = inspect_file(args, buffer_text(&path), error);
    buffer_deinit(&path);
    return status;
}

/* Damage in one file does not hide the others. The first is reported at the end. */
static petal_status inspect(const arguments *args, petal_error *error)
{
    petal_error damage = {.status = PETAL_OK};
    for (size_t i = 0; i < args->operand_count; i++) {
        if (i > 0 && !flag_given(args, &json_flag))
            print("\n");
        const petal_status status = inspect_operand(args, args->operands[i], error);
        if (status != PETAL_OK && status != PETAL_CORRUPT)
            return status;
        if (status == PETAL_CORRUPT && damage.status == PETAL_OK)
            damage = *error;
    }
    *error = damage;
    return damage.status;
}

const verb inspect_verb = {
    .name = "inspect",
    .operands = "FILE...",
    .summary = "Show what an SSTable, a WAL or the manifest holds",
    .details =
        "For an SSTable: a map of its bytes, its properties and its filter. For a write-ahead log (WAL): its "
        "records. For "
        "a manifest, or a store's folder: the settings and the live SSTables. The file may lie outside "
        "any store. Of a damaged file it shows all that is readable, and exits with status 4.",
    .json = "One line for each file: file, kind, number, size, store_id, format_version, damaged and "
            "parts.\n"
            "A part has offset, size and kind: label (the file header), data, large_value, index_leaf, "
            "top_index, filter, second_filter, key_hashes, range_deletes, properties, footer, record, "
            "manifest, torn_tail, unused (the zeros that end a mapped WAL), damage or unknown. By its "
            "kind, it also has fields of petal_part, petal_filter_layout, petal_table_stats or "
            "petal_manifest_layout, in petal/inspect.h; first_key, last_key and compressed; or settings, "
            "as from config.\n"
            "--entries and --index add contents, with the fields of petal_entry, and upper for a range "
            "delete. --bits adds bits_hex.",
    .example = "petal inspect words.db\npetal inspect words.db/000003.sst --index --entries",
    .flags = FLAGS(&blocks_flag, &index_flag, &entries_flag, &bits_flag, &hex_flag, &json_flag),
    .run = inspect,
};
