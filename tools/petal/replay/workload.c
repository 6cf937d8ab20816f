#include "replay/workload.h"

#include "cli/format.h"
#include "cli/progress.h"
#include "replay/key_hash.h"
#include "replay/trace_file.h"

#include <math.h>

#define ENTRY_OVERHEAD 16 /* Bytes on disk, beside an entry's key and value. */

workload workload_of(double share, const char *scratch_parent)
{
    return (workload){.share = share, .ops.folder = scratch_parent, .existing.folder = scratch_parent};
}

void workload_deinit(workload *work)
{
    spool_deinit(&work->ops);
    spool_deinit(&work->existing);
}

static void count_op(op_counts *counts, const trace_op *op)
{
    uint64_t *count = op->kind == OP_GET      ? &counts->gets
                      : op->kind == OP_PUT    ? &counts->puts
                      : op->kind == OP_DELETE ? &counts->deletes
                                              : &counts->seeks;
    *count += op->repeats;
}

static petal_status add_op(workload *work, const trace_op *op, petal_error *error)
{
    if (!key_is_sampled(op->key, work->share))
        return PETAL_OK;
    count_op(&work->counts, op);
    if (op->kind == OP_PUT)
        work->put_bytes += (double)(op->key.size + op->value_size) * op->repeats;
    if (op->value_size > work->largest_value)
        work->largest_value = op->value_size;
    return spool_append(&work->ops, op, error);
}

static petal_status read_ops(trace_file *file, workload *works, size_t count, op_counts *counts,
                             petal_error *error)
{
    progress bar = progress_start("Reading the trace", file->source.size);
    trace_op op;
    petal_status status;
    while ((status = trace_file_next(file, &op, error)) == PETAL_OK) {
        count_op(counts, &op);
        for (size_t i = 0; i < count; i++)
            TRY(add_op(&works[i], &op, error));
        progress_update(&bar, file->source.size ? file->source.position : op_counts_total(*counts));
    }
    progress_finish(&bar);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status read_file(const arguments *args, const char *path, workload *works, size_t count,
                              trace_summary *summary, petal_error *error)
{
    trace_file file;
    const uint64_t before = op_counts_total(summary->counts);
    petal_status status = trace_file_open(&file, args, path, &summary->caveats, error);
    if (status == PETAL_OK)
        status = read_ops(&file, works, count, &summary->counts, error);
    if (status == PETAL_OK && op_counts_total(summary->counts) > before) {
        if (before > 0 && file.format != summary->format)
            status = fail_usage(
                error, "%s is in the %s format, and the files before it in the %s format; replay them apart",
                file.source.name, trace_format_name(file.format), trace_format_name(summary->format));
        summary->format = file.format;
    }
    trace_file_close(&file);
    return status;
}

petal_status workloads_read(const arguments *args, workload *works, size_t count, trace_summary *summary,
                            petal_error *error)
{
    *summary = (trace_summary){0};
    for (size_t i = 0; i < args->operand_count; i++)
        TRY(read_file(args, args->operands[i], works, count, summary, error));
    const uint64_t total = op_counts_total(summary->counts);
    if (total == 0 && summary->caveats.bad_rows > 0)
        return fail_usage(error, "every row is bad; the first is %s", summary->caveats.first_bad.message);
    if (total == 0)
        return fail_usage(error, "%s holds no operations to replay",
                          args->operand_count == 1 && !operand_is_stdin(args, 0) ? args->operands[0]
                                                                                 : "the trace");
    for (workload *work = works; work < works + count; work++) {
        if (work->ops.records == 0)
            return fail_usage(error, "a sample of %s has none of the trace's %s; give a larger --sample",
                              format_percent(work->share).text, format_counted(total, "operation").text);
        TRY(key_history_find(&work->ops, &work->existing, &work->history, error));
    }
    return PETAL_OK;
}

/* A store holds its live entries and some old versions of them, and a compaction may copy all of that. Level
 * 0 and the WAL add what was written lately. Neither part can be more than all that is ever written. */
double workload_disk_bytes(const workload *work, uint64_t memtable_size)
{
    const double keys = (double)work->history.stored_keys;
    const double writes = (double)(work->counts.puts + work->counts.deletes);
    const double mean_put = work->counts.puts ? work->put_bytes / (double)work->counts.puts : 0;
    const double live = fmax(work->history.stored_bytes, keys * mean_put) + (keys * ENTRY_OVERHEAD);
    const double written = work->put_bytes + (writes * ENTRY_OVERHEAD);
    return (2 * live) + fmin(2 * written, (live / 2) + (10 * (double)memtable_size));
}
