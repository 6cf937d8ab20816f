#include "store/keys.h"

#include "cli/format.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/store.h"
#include "cli/tuple_text.h"
#include "input/key_file.h"

const flag from_flag = {"from", FLAG_KEY, "KEY", .help = "Only keys from this one on"};
const flag to_flag = {"to", FLAG_KEY, "KEY", .help = "Only keys before this one"};
const flag prefix_flag = {"prefix", FLAG_KEY, "PREFIX", .help = "Only keys that start with this"};

petal_status key_to_write(const arguments *args, petal_slice *key, petal_error *error)
{
    TRY(operand_key(args, 1, key, error));
    if (key->size > PETAL_MAX_KEY_SIZE)
        return fail_usage(error, "the key is longer than the limit of %s bytes",
                          format_count(PETAL_MAX_KEY_SIZE).text);
    return PETAL_OK;
}

petal_status range_from_flags(const arguments *args, petal_read_options *options, petal_error *error)
{
    *options = *PETAL_READ(.lower = flag_data(args, &from_flag), .upper = flag_data(args, &to_flag),
                           .prefix = flag_data(args, &prefix_flag));
    if (options->upper.data && slice_compare(options->lower, options->upper) > 0)
        return fail_usage(error, "--from %s sorts after --to %s; --from is always the smaller key",
                          format_quoted(petal_str(flag_text(args, &from_flag, ""))).text,
                          format_quoted(petal_str(flag_text(args, &to_flag, ""))).text);
    return PETAL_OK;
}

static petal_status for_each_line(const arguments *args, key_visitor *visit, void *context,
                                  petal_error *error)
{
    key_file *file = NULL;
    TRY(key_file_open(args, "-", &file, error));
    key_row row;
    petal_status status = PETAL_OK;
    buffer packed = {0};
    while (status == PETAL_OK && (status = key_file_next(file, &row, error)) == PETAL_OK) {
        if (flag_given(args, &tuple_flag))
            status = parse_tuple(&row.key, &packed, error);
        if (status == PETAL_OK)
            status = visit(context, row.key, error);
    }
    buffer_deinit(&packed);
    if (status == PETAL_NOT_FOUND) {
        key_file_note(file);
        status = PETAL_OK;
    }
    key_file_close(file);
    return status;
}

petal_status for_each_key(const arguments *args, size_t first, key_visitor *visit, void *context,
                          petal_error *error)
{
    for (size_t i = first; i < args->operand_count; i++) {
        if (operand_is_stdin(args, i)) {
            TRY(for_each_line(args, visit, context, error));
            continue;
        }
        petal_slice key;
        TRY(operand_key(args, i, &key, error));
        TRY(visit(context, key, error));
    }
    return PETAL_OK;
}

static petal_status scan_entries(petal_iter *iter, range_scan *range, petal_error *error)
{
    /* Lines that scroll past on a terminal are progress enough. */
    const bool shows_progress = !range->visit || !output_is_terminal();
    progress bar = progress_start("Reading keys", 0);
    petal_status status = PETAL_OK;
    while (status == PETAL_OK && range->visited < range->limit) {
        if (range->visited == 0)
            status = range->reverse ? petal_iter_last(iter, error) : petal_iter_first(iter, error);
        else
            status = range->reverse ? petal_iter_prev(iter, error) : petal_iter_next(iter, error);
        if (status != PETAL_OK)
            break;
        range->visited++;
        if (range->visit)
            range->visit(range->context, iter);
        if (shows_progress)
            progress_update(&bar, range->visited);
        status = output_check(error);
    }
    progress_finish(&bar);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

petal_status range_scan_run(const arguments *args, range_scan *range, petal_error *error)
{
    petal_read_options options;
    TRY(range_from_flags(args, &options, error));
    options.skip_cache = true;
    options.keys_only = range->keys_only;
    petal_db *db = NULL;
    TRY(store_open_to_search(args, &db, error));
    petal_iter *iter = NULL;
    petal_status status = petal_iter_new(db, &options, &iter, error);
    if (status == PETAL_OK)
        status = scan_entries(iter, range, error);
    petal_iter_free(iter);
    return store_close(db, status, error);
}
