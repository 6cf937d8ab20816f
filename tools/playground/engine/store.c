/* The life of the playground's store: making it, crashing it, and bringing it back. */
#include "engine/playground.h"

#include "cli/store.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define CRASH_FOLDER "crashed.db"
#define BACKUP_FOLDER "backup.db"
#define LOG_HEADER_SIZE 32 /* A tear stops short of it. */

/* For each of two handles. Emscripten has room for 4,096 descriptors, though it reports no limit. */
#ifdef __EMSCRIPTEN__
#define OPEN_FILES 1900
#else
#define OPEN_FILES 0
#endif

petal_status open_reader(const session *self, petal_db **out, petal_error *error)
{
    flips_toggle(self);
    const petal_status status =
        petal_open(STORE_FOLDER, PETAL_OPTIONS(.read_only = true, .max_open_files = OPEN_FILES), out, error);
    flips_toggle(self);
    return status;
}

/* A failure does not matter here: the handle is freed all the same, and the WAL has its writes. */
static void close_store(session *self)
{
    petal_stats *stats = NULL;
    if (self->db && petal_stats_new(self->db, &stats, NULL) == PETAL_OK) {
        self->earlier_user_bytes += petal_stats_store(stats)->user_bytes;
        self->earlier_log_bytes += petal_stats_store(stats)->log_bytes;
    }
    petal_stats_free(stats);
    petal_snapshot_free(self->snapshot);
    self->snapshot = NULL;
    petal_db *db = self->db;
    self->db = NULL;
    petal_close(db, NULL);
    flips_forget(self, false);
}

/* For a store whose files are about to go: what the close does to them is no part of its story. */
static void abandon_store(session *self)
{
    self->ignore_events = true;
    close_store(self);
    self->ignore_events = false;
}

petal_status answer_new(const page_request *asked, petal_error *error)
{
    session *self = asked->session;
    abandon_store(self);
    TRY(folder_remove(STORE_FOLDER, error));
    *self = (session){0};
    self->options =
        *PETAL_OPTIONS(.memtable_size = word_number(asked, 0), .block_size = (uint32_t)word_number(asked, 1),
                       .filter = word_is(asked, 2, "ribbon") ? PETAL_FILTER_RIBBON
                                 : word_is(asked, 2, "none") ? PETAL_FILTER_NONE
                                                             : PETAL_FILTER_BLOOM,
                       .filter_bits_per_key = (double)word_number(asked, 3),
                       .filter_budget =
                           word_is(asked, 4, "uniform") ? PETAL_BUDGET_UNIFORM : PETAL_BUDGET_SHARED,
                       .manual_compaction = word_is(asked, 5, "off"),
                       .compression =
                           word_is(asked, 6, "lz4") ? PETAL_COMPRESSION_LZ4 : PETAL_COMPRESSION_NONE,
                       .max_open_files = OPEN_FILES, .create = true, .no_threads = true,
                       .on_event = print_event, .event_context = self);
    return petal_open(STORE_FOLDER, &self->options, &self->db, error);
}

static petal_status tear_log(void *context, const char *path, const char *name, petal_error *error)
{
    const uint64_t torn = *(const uint64_t *)context;
    const uint64_t size = file_size(path);
    if (!name_is_log(name) || size <= LOG_HEADER_SIZE)
        return PETAL_OK;
    const uint64_t kept = torn < size - LOG_HEADER_SIZE ? size - torn : LOG_HEADER_SIZE;
    return truncate(path, (off_t)kept) == 0 ? PETAL_OK : fail_os(error, errno, "cannot cut %s", path);
}

/* A crash leaves the files as they are at this moment. So they are set aside while the handle is got rid of,
 * and then put back. A power cut also loses the end of the WAL, which was never synced. */
petal_status answer_crash(const page_request *asked, petal_error *error)
{
    uint64_t torn = word_number(asked, 0);
    petal_store_stats totals;
    TRY(store_totals(asked->session->db, &totals, error));
    json_count(asked->out, "memtable_entries", totals.memtable_entries);
    TRY(folder_remove(CRASH_FOLDER, error));
    TRY(folder_copy(STORE_FOLDER, CRASH_FOLDER, error));
    abandon_store(asked->session);
    TRY(folder_remove(STORE_FOLDER, error));
    if (rename(CRASH_FOLDER, STORE_FOLDER) != 0)
        return fail_os(error, errno, "cannot put the store's files back");
    return folder_visit(STORE_FOLDER, tear_log, &torn, error);
}

petal_status answer_recover(const page_request *asked, petal_error *error)
{
    session *self = asked->session;
    if (self->db)
        return fail_usage(error, "the store is open already");
    flips_forget(self, false);
    self->dropped_writes = 0;
    TRY(petal_open(STORE_FOLDER, &self->options, &self->db, error));
    petal_store_stats totals;
    TRY(store_totals(self->db, &totals, error));
    json_count(asked->out, "recovered_writes", totals.recovered_writes);
    json_count(asked->out, "dropped_log_bytes", totals.dropped_log_bytes);
    json_count(asked->out, "dropped_writes", self->dropped_writes);
    json_count(asked->out, "sequence", totals.sequence);
    return PETAL_OK;
}

/* Takes the findings. */
static void json_findings(json *out, petal_findings *findings)
{
    static const char *const kinds[] = {"damage", "repaired", "at_risk", "note"};
    json_open_array(out, "findings");
    const petal_finding *finding = NULL;
    for (size_t i = 0; findings && (finding = petal_findings_get(findings, i)); i++) {
        json_open_object(out, NULL);
        json_text(out, "kind", (size_t)finding->kind < COUNT_OF(kinds) ? kinds[finding->kind] : "note");
        json_text(out, "file", finding->file);
        json_text(out, "message", finding->message);
        if (finding->smallest.data)
            json_data(out, "smallest", finding->smallest);
        if (finding->largest.data)
            json_data(out, "largest", finding->largest);
        json_close(out);
    }
    json_close(out);
    petal_findings_free(findings);
}

petal_status answer_verify(const page_request *asked, petal_error *error)
{
    petal_findings *findings = NULL;
    const petal_status status = petal_verify(STORE_FOLDER, NULL, &findings, error);
    json_findings(asked->out, findings);
    return status == PETAL_CORRUPT ? PETAL_OK : status;
}

petal_status answer_repair(const page_request *asked, petal_error *error)
{
    session *self = asked->session;
    close_store(self);
    petal_findings *findings = NULL;
    TRY(petal_repair(STORE_FOLDER, &self->options, &findings, error));
    json_findings(asked->out, findings);
    return petal_open(STORE_FOLDER, &self->options, &self->db, error);
}

petal_status answer_backup(const page_request *asked, petal_error *error)
{
    TRY(folder_remove(BACKUP_FOLDER, error));
    json_text(asked->out, "folder", BACKUP_FOLDER);
    return petal_backup(asked->reader, BACKUP_FOLDER, error);
}
