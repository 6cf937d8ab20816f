/* The audit of the logs. Where replay stops at the first gap, this notes them all, and judges them once every
 * sync mark is known: a gap below a mark is damage, and any other is what a crash or a live writer leaves. */
#include "verify/verifier.h"
#include "entry/batch.h"

#include <inttypes.h>

typedef struct gap {
    pt_label log;
    pt_handle place;   /* Of no size if whole records are missing. */
    uint64_t sequence; /* Of the write that was due there. */
} gap;

typedef struct history {
    pt_audit *audit;
    pt_buffer gaps;
    gap next;    /* Where the next record is due, and its sequence. */
    bool in_gap; /* Since the last record. */
} history;

static void add_gap(history *self, pt_label log, uint64_t offset, uint64_t size)
{
    const gap found = {log, {offset, size}, self->next.sequence};
    PT_ARRAY_PUSH(&self->gaps, gap, &found);
    self->in_gap = self->in_gap || offset > 0;
}

static petal_status take_record(history *self, const pt_log_reader *log, const pt_log_record *record,
                                petal_error *error)
{
    pt_audit *audit = self->audit;
    if (record->sequence != self->next.sequence && audit->has_manifest && !self->in_gap) {
        const bool first = self->next.log.number == 0;
        add_gap(self, first ? log->label : self->next.log, first ? record->offset : self->next.place.offset,
                0);
    }
    uint64_t count = 0;
    const petal_status status = pt_batch_check(record->batch, &count, error);
    if (status == PETAL_CORRUPT)
        pt_audit_damage(audit, log->label, record->offset, "a record's batch is malformed");
    else
        TRY(pt_error_in_file(error, status, &audit->folder, log->file.name.text));
    audit->synced_sequence = PT_MAX(audit->synced_sequence, record->synced_sequence);
    self->next = (gap){log->label, {log->offset, 0}, PT_MAX(self->next.sequence, record->sequence + count)};
    self->in_gap = status != PETAL_OK;
    return PETAL_OK;
}

static petal_status read_log(void *context, pt_log_reader *log, petal_error *error)
{
    history *self = context;
    pt_label on_disk = {0};
    petal_status status = pt_label_read(&self->audit->folder, log->file.name.text, &on_disk, error);
    if (status != PETAL_CORRUPT)
        TRY(status);
    if (on_disk.store_id != log->label.store_id || pt_label_order(&on_disk, &log->label) != 0)
        add_gap(self, log->label, 0, PT_MIN(log->size, PT_LABEL_SIZE));

    for (;;) {
        const uint64_t due = log->offset;
        pt_log_record record;
        status = pt_log_read(log, &record, error);
        if (status != PETAL_NOT_FOUND)
            TRY(status);
        const uint64_t found = status == PETAL_OK ? record.offset : log->size;
        if (found > due)
            add_gap(self, log->label, due, found - due);
        if (status == PETAL_NOT_FOUND)
            return PETAL_OK;
        TRY(take_record(self, log, &record, error));
    }
}

static void judge(pt_audit *audit, const gap *found)
{
    const pt_handle place = found->place;
    if (found->sequence > audit->synced_sequence && place.offset == 0)
        pt_audit_note(audit, found->log, 0, "the label is torn, which loses no write");
    else if (found->sequence > audit->synced_sequence)
        pt_audit_note(audit, found->log, place.offset,
                      "a torn tail: what follows write %" PRIu64 " was not yet synced, and is not whole",
                      found->sequence - 1);
    else if (place.offset == 0)
        pt_audit_damage(audit, found->log, 0, "the label is damaged");
    else if (place.size == 0)
        pt_audit_damage(audit, found->log, place.offset, "records are missing, though they had been synced");
    else
        pt_audit_damage(audit, found->log, place.offset, "%" PRIu64 " bytes of synced records are damaged",
                        place.size);
}

petal_status pt_audit_visit_logs(const pt_audit *audit, pt_log_visitor *read, void *context,
                                 petal_error *error)
{
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&audit->logs, pt_log_extent); i++) {
        const pt_log_extent extent = PT_ARRAY(&audit->logs, const pt_log_extent)[i];
        const pt_label label = pt_audit_label(audit, PT_FILE_LOG, extent.number);
        pt_log_reader log;
        status =
            pt_log_reader_open(&log, &audit->folder, pt_label_name(label).text, label, extent.size, error);
        if (status == PETAL_OK)
            status = read(context, &log, error);
        pt_log_reader_close(&log);
    }
    return status;
}

petal_status pt_audit_logs(pt_audit *audit, petal_error *error)
{
    history self = {.audit = audit, .next.sequence = audit->manifest.sequence + 1};
    petal_status status = pt_audit_visit_logs(audit, read_log, &self, error);
    if (status == PETAL_OK)
        status = pt_buffer_check(&self.gaps, error);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&self.gaps, gap); i++)
        judge(audit, &PT_ARRAY(&self.gaps, const gap)[i]);
    pt_buffer_deinit(&self.gaps);
    return status;
}
