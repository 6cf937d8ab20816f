#include "store/load_input.h"

#include "cli/format.h"
#include "cli/output.h"
#include "store/writer.h"
#include "system/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

const flag sorted_flag = {"sorted",
                          .help = "The keys are in order: write them straight to tables, all or none"};
const flag check_flag = {"check", .help = "Only check the file, and say how it would be read"};

petal_status load_input_init(load_input *input, const arguments *args, petal_error *error)
{
    *input = (load_input){.args = args,
                          .expiry = *PETAL_WRITE(.ttl_ms = 0),
                          .paths = args->operands + 1,
                          .file_count = args->operand_count - 1,
                          .files = (key_file **)allocate(args->operand_count - 1, sizeof(key_file *)),
                          .is_sorted = flag_given(args, &sorted_flag)};
    return expiry_from_flags(args, &input->expiry, error);
}

void load_input_deinit(load_input *input)
{
    buffer_deinit(&input->last_key);
    for (size_t i = 0; i < input->file_count; i++)
        key_file_close(input->files[i]);
    free((void *)input->files);
}

/* One pass over one file. Without a sink it only checks. */
typedef struct feeding {
    load_input *input;
    const char *name;
    const row_sink *sink;
    uint64_t now;
} feeding;

static petal_status take_row(void *context, const key_row *row, petal_error *error)
{
    const feeding *self = context;
    load_input *input = self->input;
    if (input->is_sorted && slice_compare(buffer_slice(&input->last_key), row->key) > 0) {
        const bool skips = flag_given(input->args, &skip_bad_flag);
        if (!skips || input->out_of_order++ == 0)
            error_format(skips ? &input->first_out_of_order : error, PETAL_INVALID,
                         "%s: line %" PRIu64 ": the key %s sorts before %s, which came earlier%s", self->name,
                         row->line, format_quoted(row->key).text,
                         format_quoted(buffer_slice(&input->last_key)).text,
                         skips ? "" : "; sort by bytes, as LC_ALL=C sort does, or leave out --sorted");
        return skips ? PETAL_OK : PETAL_INVALID;
    }
    if (input->is_sorted)
        buffer_set(&input->last_key, row->key);
    if (self->sink) {
        input->expired += row->expires_at != 0 && row->expires_at <= self->now;
        return self->sink->add(self->sink->context, &(entry){row->key, row->value, row->expires_at}, error);
    }
    input->checked++;
    input->bytes += row->text.size + 1;
    return PETAL_OK;
}

static petal_status open_file(load_input *input, size_t index, petal_error *error)
{
    const petal_status status = key_file_open(input->args, input->paths[index], &input->files[index], error);
    if (status == PETAL_OK)
        key_file_limit_rows(input->files[index], input->max_row_bytes);
    else if (index == 0 && (error->os_error == EISDIR || error->os_error == ENOENT))
        error_append(error, "; the %s comes first, and then the file",
                     strstr(input->args->verb->operands, "URL") ? "URL" : "store");
    return status;
}

/* A pipe is not opened before its turn, since whoever feeds it may be busy with an earlier one. */
static bool is_stream(const char *path)
{
    file_info info;
    const bool found =
        strcmp(path, "-") == 0 ? system_stat_open(STDIN_FILENO, &info) : system_stat(path, &info);
    return found && !info.is_plain && !info.is_folder;
}

/* Finds what can be found wrong with a file before anything is stored. With --skip-bad no row can stop the
 * load, but the end of an archive still can. With --sorted a failure stores nothing anyway. */
static petal_status check_file(load_input *input, size_t index, petal_error *error)
{
    const bool only_checks = flag_given(input->args, &check_flag);
    if (!only_checks && index > 0 && is_stream(input->paths[index]))
        return PETAL_OK;
    TRY(open_file(input, index, error));
    key_file *file = input->files[index];
    text_source *source = key_file_source(file);
    if (!only_checks && !source->seekable)
        return PETAL_OK;
    const bool can_fail_midway =
        !input->is_sorted && (!flag_given(input->args, &skip_bad_flag) || source->compression);
    if (only_checks || can_fail_midway) {
        const petal_status status =
            key_file_visit(file, "Checking", take_row, &(feeding){input, .name = source->name}, error);
        if (status != PETAL_OK) {
            error_append(error, "; nothing was stored");
            return status;
        }
    } else {
        input->bytes += source->size;
    }
    if (only_checks) {
        text_source_close(source);
        return PETAL_OK;
    }
    if (index == 0 || strcmp(input->paths[index], "-") == 0)
        return key_file_rewind(file, error);
    /* There may be more files than descriptors. */
    key_file_close(file);
    input->files[index] = NULL;
    return PETAL_OK;
}

petal_status load_input_check(load_input *input, petal_error *error)
{
    size_t dashes = 0;
    for (size_t i = 0; i < input->file_count; i++) {
        dashes += strcmp(input->paths[i], "-") == 0;
        input->has_stream |= is_stream(input->paths[i]);
    }
    if (dashes > 1)
        return fail_usage(error, "standard input can be read only once; give - once");
    for (size_t i = 0; i < input->file_count; i++)
        TRY(check_file(input, i, error));
    return PETAL_OK;
}

static petal_status feed_rows(load_input *input, size_t index, const row_sink *sink, petal_error *error)
{
    key_file *file = input->files[index];
    key_file_source(file)->on_idle = input->is_sorted ? NULL : sink->drain;
    key_file_source(file)->idle_context = sink->context;
    petal_status status =
        key_file_visit(file, "Loading", take_row,
                       &(feeding){input, key_file_source(file)->name, sink, (uint64_t)time(NULL)}, error);
    if (input->is_sorted)
        return status;
    /* After a bad row in a pipe, exactly the rows above it are stored, so that the rest can follow later. */
    petal_error draining;
    if (status == PETAL_OK)
        status = sink->drain(sink->context, error);
    else if (status == PETAL_INVALID && sink->drain(sink->context, &draining) != PETAL_OK)
        status = fail_with(error, draining.status, "%s", draining.message);
    return status;
}

petal_status load_input_feed(load_input *input, const row_sink *sink, petal_error *error)
{
    for (size_t i = 0; i < input->file_count; i++) {
        if (!input->files[i])
            TRY(open_file(input, i, error));
        TRY(feed_rows(input, i, sink, error));
        text_source_close(key_file_source(input->files[i]));
    }
    return PETAL_OK;
}

void load_input_print_files(const load_input *input)
{
    for (size_t i = 0; i < input->file_count; i++) {
        if (input->file_count > 1) {
            print("file     ");
            print_text(petal_str(input->paths[i]));
            print("\n");
        }
        key_file_print_summary(input->files[i]);
        if (input->file_count > 1)
            print("\n");
    }
}

void load_input_note_warnings(const load_input *input)
{
    for (size_t i = 0; i < input->file_count; i++)
        key_file_note_warnings(input->files[i]);
    if (input->out_of_order)
        note("skipped %s out of order, first in %s", format_counted(input->out_of_order, "row").text,
             input->first_out_of_order.message);
}

void load_input_print_total(const load_input *input, uint64_t stored)
{
    const bool only_checked = flag_given(input->args, &check_flag);
    if (input->expired > 0)
        print("expired  %s, whose time had passed\n", format_counted(input->expired, "row").text);
    print("%s  ", only_checked ? "checked" : "stored ");
    print_styled(STYLE_BOLD, "%s", format_counted(only_checked ? input->checked : stored, "row").text);
}
