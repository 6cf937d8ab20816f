/* petal flush, compact, backup, clone, detach and destroy: the verbs that act on a whole, healthy store. */
#include "cli/format.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/store.h"
#include "store/keys.h"
#include "store/writer.h"
#include "verbs.h"

static void print_totals(const petal_store_stats *totals)
{
    print("%s, %s, %s", format_counted(totals->tables, "SSTable").text,
          format_counted(totals->entries, "entry").text, format_size(totals->table_bytes).text);
}

static void json_totals(json *out, const petal_store_stats *totals)
{
    json_count(out, "tables", totals->tables);
    json_count(out, "entries", totals->entries);
    json_count(out, "table_bytes", totals->table_bytes);
}

/* The open has flushed the WAL already, unless the disk is full or other writers have the store. */
static petal_status flush(const arguments *args, petal_error *error)
{
    petal_db *db = NULL;
    TRY(writer_open(args, (writer_mode){.keeps_contents = true}, &db, error));
    petal_store_stats totals = {0};
    const petal_status status = store_totals(db, &totals, error);
    TRY(writer_close(args, db, status == PETAL_OK ? petal_flush(db, error) : status, error));
    const uint64_t flushed = totals.recovered_writes ? totals.recovered_writes : totals.memtable_entries;
    if (flag_given(args, &json_flag)) {
        json out = json_begin();
        json_count(&out, "flushed_writes", flushed);
        json_count(&out, "dropped_log_bytes", totals.dropped_log_bytes);
        json_end(&out);
        return PETAL_OK;
    }
    if (flushed > 0)
        print("Flushed %s from the WAL.\n", format_counted(flushed, "write").text);
    else
        print("Nothing to flush: every write is in an SSTable.\n");
    if (totals.dropped_log_bytes > 0)
        print("Dropped %s at the WAL's end: a write that a crash cut short.\n",
              format_counted(totals.dropped_log_bytes, "byte").text);
    return PETAL_OK;
}

const verb flush_verb = {
    .name = "flush",
    .operands = "DB",
    .summary = "Move the writes in the write-ahead log (WAL) into an SSTable",
    .details = "Closing a store does the same, so there is only something to flush after a crash, after "
               "--no-close, or while other processes write.",
    .json = "flushed_writes and dropped_log_bytes.",
    .example = "petal flush words.db",
    .flags = FLAGS(&no_compaction_flag, &no_threads_flag, &wait_flag, &verbose_flag, &json_flag),
    .run = flush,
};

static const flag in_place_flag = {"in-place",
                                   .help = "Rewrite each SSTable where it lies, and merge no runs"};

static petal_status compact_between(const arguments *args, petal_db *db, const petal_read_options *range,
                                    petal_store_stats *before, petal_store_stats *after, petal_error *error)
{
    TRY(store_totals(db, before, error));
    ticker_start("Compacting");
    const bool has_bounds = range->lower.data || range->upper.data || range->prefix.data;
    const petal_status status =
        ticker_stop(has_bounds                         ? petal_compact_range(db, range, error)
                    : flag_given(args, &in_place_flag) ? petal_rewrite_tables(db, error)
                                                       : petal_compact(db, error));
    return status == PETAL_OK ? store_totals(db, after, error) : status;
}

static petal_status compact(const arguments *args, petal_error *error)
{
    TRY(flags_exclude(args, &in_place_flag, FLAGS(RANGE_FLAGS), error));
    petal_read_options range;
    TRY(range_from_flags(args, &range, error));
    petal_db *db = NULL;
    TRY(writer_open(args, (writer_mode){.keeps_contents = true}, &db, error));
    petal_store_stats before = {0};
    petal_store_stats after = {0};
    TRY(writer_close(args, db, compact_between(args, db, &range, &before, &after, error), error));
    if (flag_given(args, &json_flag)) {
        json out = json_begin();
        json_totals(&out, &after);
        json_open_object(&out, "before");
        json_totals(&out, &before);
        json_end(&out);
        return PETAL_OK;
    }
    print("before  ");
    print_totals(&before);
    print("\nafter   ");
    print_totals(&after);
    print("\n");
    return PETAL_OK;
}

const verb compact_verb = {
    .name = "compact",
    .operands = "DB",
    .summary = "Compact all SSTables into one sorted run, or only some keys",
    .details =
        "It rewrites every SSTable under the current settings, and drops old values, tombstones and "
        "expired keys. It needs disk space for a second copy of the store.\n"
        "With --from, --to or --prefix it rewrites only the SSTables that hold those keys, a few at a time.",
    .json = "tables, entries and table_bytes, and the same under before.",
    .example = "petal compact words.db\npetal compact words.db --prefix un --verbose",
    .flags = FLAGS(RANGE_FLAGS, &in_place_flag, KEY_FORM_FLAGS, &no_threads_flag, &wait_flag, &verbose_flag,
                   &json_flag),
    .run = compact,
};

static const flag update_flag = {
    "update", FLAG_SWITCH, .help = "Bring an earlier backup in DEST up to date, copying only what it lacks"};

static petal_status copy_store(const arguments *args, petal_db *db, petal_store_stats *totals,
                               petal_backup_summary *summary, petal_error *error)
{
    const char *path = args->operands[1];
    const bool update = flag_given(args, &update_flag);
    TRY(store_totals(db, totals, error));
    ticker_start("Copying");
    const petal_status status = ticker_stop(args->verb == &clone_verb ? petal_clone(db, path, error)
                                            : update ? petal_backup_update(db, path, summary, error)
                                                     : petal_backup(db, path, error));
    if (status == PETAL_EXISTS && args->verb == &backup_verb && !update)
        error_append(error, "; if that is an earlier backup, --update brings it up to date");
    return status == PETAL_BUSY ? status : store_explain(path, status, error);
}

static void json_update(json *out, const petal_backup_summary *summary)
{
    json_count(out, "added_tables", summary->added_tables);
    json_count(out, "added_bytes", summary->added_bytes);
    json_count(out, "kept_tables", summary->kept_tables);
    json_count(out, "kept_bytes", summary->kept_bytes);
    json_count(out, "removed_tables", summary->removed_tables);
}

static petal_status backup_or_clone(const arguments *args, petal_error *error)
{
    petal_db *db = NULL;
    TRY(store_open_to_read(args->operands[0], &db, error));
    const bool update = flag_given(args, &update_flag);
    petal_store_stats totals = {0};
    petal_backup_summary summary = {0};
    TRY(store_close(db, copy_store(args, db, &totals, &summary, error), error));
    if (flag_given(args, &json_flag)) {
        json out = json_begin();
        json_totals(&out, &totals);
        json_count(&out, "log_entries", totals.memtable_entries);
        if (update)
            json_update(&out, &summary);
        json_end(&out);
        return PETAL_OK;
    }
    if (update) {
        print("Added %s (%s), kept %s (%s), and removed %s.\n",
              format_counted(summary.added_tables, "SSTable").text, format_size(summary.added_bytes).text,
              format_count(summary.kept_tables).text, format_size(summary.kept_bytes).text,
              format_count(summary.removed_tables).text);
        return PETAL_OK;
    }
    print("%s ", args->verb == &clone_verb ? "Cloned" : "Copied");
    print_totals(&totals);
    if (totals.memtable_entries > 0)
        print(", and %s from the WAL", format_counted(totals.memtable_entries, "write").text);
    print(".\n");
    return PETAL_OK;
}

const verb backup_verb = {
    .name = "backup",
    .operands = "DB DEST",
    .summary = "Copy a store, even while it is being written",
    .details =
        "DEST, a new or empty folder, becomes a store as DB was at one moment. It shares no file with DB. "
        "For a copy that outlives the disk, name a folder on another.\n"
        "With --update, DEST may hold an earlier backup of DB. A crash leaves that one or the new one, "
        "whole. A DEST that is another store's, or that may hold a write which DB lacks, is refused.\n"
        "To restore, move the store aside, and back the backup up into its place.",
    .json = "tables, entries, table_bytes and log_entries. With --update, also added_tables, added_bytes, "
            "kept_tables, kept_bytes and removed_tables.",
    .example = "petal backup words.db words-monday.db\npetal backup words.db words-latest.db --update",
    .flags = FLAGS(&update_flag, &json_flag),
    .run = backup_or_clone,
};

const verb clone_verb = {
    .name = "clone",
    .operands = "DB DEST",
    .summary = "Copy a store at once, by sharing its SSTables",
    .details = "DEST, a new or empty folder, becomes a store as DB was at one moment, even while DB is being "
               "written. "
               "Later writes to either do not reach the other.\n"
               "On the same file system its SSTables are hard links. They take no space, but damage to one "
               "is damage to both stores, "
               "so a clone is no backup. On another file system they are copied.",
    .json = "tables, entries, table_bytes and log_entries.",
    .example = "petal clone words.db words-trial.db",
    .flags = FLAGS(&json_flag),
    .run = backup_or_clone,
};

static petal_status detach(const arguments *args, petal_error *error)
{
    const char *path = args->operands[0];
    const bool was_replica = store_is_replica(path);
    petal_status status = petal_detach(path, error);
    for (uint64_t waited = 0; store_should_retry(args, status, &waited);)
        status = petal_detach(path, error);
    TRY(store_explain_open(path, status, error));
    note(was_replica ? "%s is now a plain store." : "%s is not a replica, so nothing has changed.", path);
    return PETAL_OK;
}

const verb detach_verb = {
    .name = "detach",
    .operands = "DB",
    .summary = "Make a replica a plain store, which takes writes",
    .details =
        "A replica takes writes only from its log. This makes it a plain store with the same keys, and "
        "forgets its position, so it can never follow that log again. Stop whatever is applying the log "
        "first. To keep the replica, back it up and detach the backup.\n"
        "Verbs that only read need none of this, and nor do flush, compact and config.",
    .example = "petal detach words.db",
    .flags = FLAGS(&wait_flag),
    .run = detach,
};

static petal_status destroy(const arguments *args, petal_error *error)
{
    const char *path = args->operands[0];
    petal_findings *left = NULL;
    petal_status status = petal_destroy_with_findings(path, &left, error);
    for (uint64_t waited = 0; store_should_retry(args, status, &waited);)
        status = petal_destroy_with_findings(path, &left, error);
    TRY(store_explain(path, status, error));
    for (size_t i = 0; i < petal_findings_count(left); i++)
        note("Left %s/%s: %s.", path, petal_findings_get(left, i)->file,
             petal_findings_get(left, i)->message);
    petal_findings_free(left);
    return PETAL_OK;
}

const verb destroy_verb = {
    .name = "destroy",
    .operands = "DB",
    .summary = "Delete a store",
    .details = "It deletes the store's own files, and the folder if that leaves it empty. It names whatever "
               "it leaves. It refuses a store "
               "that stays open. There is no undoing it.",
    .example = "petal destroy words.db",
    .flags = FLAGS(&wait_flag),
    .run = destroy,
};
