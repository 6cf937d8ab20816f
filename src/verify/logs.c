#include "verify/logs.h"
#include "entry/batch.h"

#include <inttypes.h>

typedef struct gap {
    pt_file_id log;
    pt_handle place;        /* Of no size if whole records are missing. */
    uint64_t sequence;      /* Of the write that was due there. */
    uint64_t writes_before; /* How many the logs hold before it. */
} gap;

typedef struct history {
    pt_verifier *verifier;
    pt_buffer gaps;
    gap next;    /* Where the next record is due, and its sequence. */
    bool in_gap; /* Since the last record. */
    uint64_t writes;
} history;

static void add_gap(history *self, pt_file_id log, uint64_t offset, uint64_t size)
{
    const gap found = {log, {offset, size}, self->next.sequence, self->writes};
    PT_ARRAY_PUSH(&self->gaps, gap, &found);
    self->in_gap = self->in_gap || offset > 0;
}

static petal_status take_record(history *self, const pt_log_reader *log, const pt_log_record *record,
                                petal_error *error)
{
    pt_verifier *verifier = self->verifier;
    if (verifier->has_manifest && verifier->manifest.state.closed_cleanly &&
        self->next.log.number != log->id.number)
        pt_verifier_damage(verifier, log->id, record->offset, PT_LEFTOVER_LOG);
    if (record->sequence != self->next.sequence && verifier->has_manifest && !self->in_gap) {
        const bool first = self->next.log.number == 0;
        add_gap(self, first ? log->id : self->next.log, first ? record->offset : self->next.place.offset, 0);
    }
    uint64_t count = 0;
    const petal_status status = pt_batch_check(record->batch, &count, error);
    if (status == PETAL_CORRUPT)
        pt_verifier_damage(verifier, log->id, record->offset, "a record's batch is malformed");
    else
        TRY(pt_error_in_file(error, status, &verifier->folder, log->file.name.text));
    const bool saw_it_whole = self->in_gap && pt_log_has_writer(log);
    verifier->whole_sequence =
        PT_MAX(verifier->whole_sequence, saw_it_whole ? record->sequence - 1 : record->synced_sequence);
    self->writes += count;
    self->next = (gap){log->id, {log->offset, 0}, PT_MAX(self->next.sequence, record->sequence + count), 0};
    self->in_gap = status != PETAL_OK;
    return PETAL_OK;
}

static petal_status read_log(void *context, pt_log_reader *log, petal_error *error)
{
    history *self = context;
    pt_file_id on_disk = {0};
    petal_status status = pt_file_header_read(&self->verifier->folder, log->file.name.text, &on_disk, error);
    if (status != PETAL_CORRUPT)
        TRY(status);
    if (on_disk.store_id != log->id.store_id || pt_file_id_compare(&on_disk, &log->id) != 0)
        add_gap(self, log->id, 0, PT_MIN(log->size, PT_FILE_HEADER_SIZE));

    for (;;) {
        const uint64_t due = log->offset;
        pt_log_record record;
        status = pt_log_read(log, &record, error);
        if (status != PETAL_NOT_FOUND)
            TRY(status);
        uint64_t found = status == PETAL_OK ? record.offset : log->size;
        if (status == PETAL_NOT_FOUND && ((self->verifier->manifest.state.features & PT_FEATURE_ZERO_TAILS) ||
                                          !self->verifier->has_manifest))
            TRY(pt_log_find_zero_tail(log, &found, error));
        if (found > due)
            add_gap(self, log->id, due, found - due);
        if (status == PETAL_NOT_FOUND)
            return PETAL_OK;
        TRY(take_record(self, log, &record, error));
    }
}

static void judge(const history *self, const gap *found)
{
    pt_verifier *verifier = self->verifier;
    const pt_handle place = found->place;
    const uint64_t dropped = self->writes - found->writes_before;
    const bool is_torn = found->sequence > verifier->whole_sequence;
    if (is_torn && place.offset == 0)
        pt_verifier_note(verifier, found->log, 0, "the file header is torn, which loses no write");
    else if (is_torn && dropped)
        pt_verifier_note(verifier, found->log, place.offset,
                         "a torn tail: what follows write %" PRIu64
                         " was not yet synced, and is not whole; recovery drops the %" PRIu64
                         " whole write%s after it",
                         found->sequence - 1, dropped, dropped == 1 ? "" : "s");
    else if (is_torn)
        pt_verifier_note(verifier, found->log, place.offset,
                         "a torn tail: what follows write %" PRIu64 " was not yet synced, and is not whole",
                         found->sequence - 1);
    else if (place.offset == 0)
        pt_verifier_damage(verifier, found->log, 0, "the file header is damaged");
    else if (place.size == 0)
        pt_verifier_damage(verifier, found->log, place.offset,
                           "records are missing, though they had been written whole");
    else
        pt_verifier_damage(verifier, found->log, place.offset,
                           "%" PRIu64 " bytes of records are damaged, though they had been written whole",
                           place.size);
}

/* Where the logs end too soon, and nothing in them shows it. */
static void check_end(history *self)
{
    const pt_synced synced = self->verifier->synced;
    if (self->next.sequence > synced.sequence || self->in_gap)
        return;
    if (self->next.log.number >= synced.log)
        add_gap(self, self->next.log, self->next.place.offset, 0);
    else
        add_gap(self, pt_verifier_file_id(self->verifier, PT_FILE_LOG, synced.log), PT_FILE_HEADER_SIZE, 0);
}

petal_status pt_verifier_visit_logs(const pt_verifier *verifier, pt_log_visitor *read, void *context,
                                    petal_error *error)
{
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&verifier->logs, pt_log_file); i++) {
        const pt_log_file log_file = PT_ARRAY(&verifier->logs, const pt_log_file)[i];
        const pt_file_id id = pt_verifier_file_id(verifier, PT_FILE_LOG, log_file.number);
        pt_log_reader log;
        status = pt_log_reader_open(&log, &verifier->folder, pt_file_name(id).text, id, log_file.size, error);
        if (status == PETAL_OK)
            status = read(context, &log, error);
        pt_log_reader_close(&log);
    }
    return status;
}

petal_status pt_verify_logs(pt_verifier *verifier, petal_error *error)
{
    history self = {.verifier = verifier, .next.sequence = verifier->manifest.sequence + 1};
    verifier->whole_sequence = verifier->synced.sequence;
    petal_status status = pt_verifier_visit_logs(verifier, read_log, &self, error);
    check_end(&self);
    if (status == PETAL_OK)
        status = pt_buffer_check(&self.gaps, error);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&self.gaps, gap); i++)
        judge(&self, &PT_ARRAY(&self.gaps, const gap)[i]);
    pt_buffer_deinit(&self.gaps);
    return status;
}
