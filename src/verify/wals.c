#include "verify/wals.h"
#include "entry/batch.h"

#include <inttypes.h>

typedef struct gap {
    pt_file_id wal;
    pt_handle place;        /* Of no size if whole records are missing. */
    uint64_t sequence;      /* Of the write that was due there. */
    uint64_t writes_before; /* How many the WALs hold before it. */
} gap;

typedef struct history {
    pt_verifier *verifier;
    pt_buffer gaps;
    gap next;    /* Where the next record is due, and its sequence. */
    bool in_gap; /* Since the last record. */
    uint64_t writes;
} history;

static void add_gap(history *self, pt_file_id wal, uint64_t offset, uint64_t size)
{
    const gap found = {wal, {offset, size}, self->next.sequence, self->writes};
    PT_ARRAY_PUSH(&self->gaps, gap, &found);
    self->in_gap = self->in_gap || offset > 0;
}

static petal_status take_record(history *self, const pt_wal_reader *wal, const pt_wal_record *record,
                                petal_error *error)
{
    pt_verifier *verifier = self->verifier;
    if (verifier->has_manifest && verifier->manifest.state.closed_cleanly &&
        self->next.wal.number != wal->id.number)
        pt_verifier_damage(verifier, wal->id, record->offset, PT_LEFTOVER_WAL);
    if (record->sequence != self->next.sequence && verifier->has_manifest && !self->in_gap) {
        const bool first = self->next.wal.number == 0;
        add_gap(self, first ? wal->id : self->next.wal, first ? record->offset : self->next.place.offset, 0);
    }
    uint64_t count = 0;
    const petal_status status = pt_batch_check(record->batch, &count, error);
    if (status == PETAL_CORRUPT)
        pt_verifier_damage(verifier, wal->id, record->offset, "a record's batch is malformed");
    else
        TRY(pt_error_in_file(error, status, &verifier->folder, wal->file.name.text));
    const bool saw_it_whole = self->in_gap && pt_wal_has_writer(wal);
    verifier->whole_sequence =
        PT_MAX(verifier->whole_sequence, saw_it_whole ? record->sequence - 1 : record->synced_sequence);
    self->writes += count;
    self->next = (gap){wal->id, {wal->offset, 0}, PT_MAX(self->next.sequence, record->sequence + count), 0};
    self->in_gap = status != PETAL_OK;
    return PETAL_OK;
}

static petal_status read_wal(void *context, pt_wal_reader *wal, petal_error *error)
{
    history *self = context;
    pt_file_id on_disk = {0};
    petal_status status = pt_file_header_read(&self->verifier->folder, wal->file.name.text, &on_disk, error);
    if (status != PETAL_CORRUPT)
        TRY(status);
    if (on_disk.store_id != wal->id.store_id || pt_file_id_compare(&on_disk, &wal->id) != 0)
        add_gap(self, wal->id, 0, PT_MIN(wal->size, PT_FILE_HEADER_SIZE));

    for (;;) {
        const uint64_t due = wal->offset;
        pt_wal_record record;
        status = pt_wal_read(wal, &record, error);
        if (status != PETAL_NOT_FOUND)
            TRY(status);
        uint64_t found = status == PETAL_OK ? record.offset : wal->size;
        if (status == PETAL_NOT_FOUND && ((self->verifier->manifest.state.features & PT_FEATURE_ZERO_TAILS) ||
                                          !self->verifier->has_manifest))
            TRY(pt_wal_find_zero_tail(wal, &found, error));
        if (found > due)
            add_gap(self, wal->id, due, found - due);
        if (status == PETAL_NOT_FOUND)
            return PETAL_OK;
        TRY(take_record(self, wal, &record, error));
    }
}

static void evaluate(const history *self, const gap *found)
{
    pt_verifier *verifier = self->verifier;
    const pt_handle place = found->place;
    const uint64_t dropped = self->writes - found->writes_before;
    const bool is_torn = found->sequence > verifier->whole_sequence;
    if (is_torn && place.offset == 0)
        pt_verifier_note(verifier, found->wal, 0, "the file header is torn, which loses no write");
    else if (is_torn && dropped)
        pt_verifier_note(verifier, found->wal, place.offset,
                         "a torn tail: what follows write %" PRIu64
                         " was not yet synced, and is not whole; recovery drops the %" PRIu64
                         " whole write%s after it",
                         found->sequence - 1, dropped, dropped == 1 ? "" : "s");
    else if (is_torn)
        pt_verifier_note(verifier, found->wal, place.offset,
                         "a torn tail: what follows write %" PRIu64 " was not yet synced, and is not whole",
                         found->sequence - 1);
    else if (place.offset == 0)
        pt_verifier_damage(verifier, found->wal, 0, "the file header is damaged");
    else if (place.size == 0)
        pt_verifier_damage(verifier, found->wal, place.offset,
                           "records are missing, though they had been written whole");
    else
        pt_verifier_damage(verifier, found->wal, place.offset,
                           "%" PRIu64 " bytes of records are damaged, though they had been written whole",
                           place.size);
}

/* Where the WALs end too soon, and nothing in them shows it. */
static void check_end(history *self)
{
    const pt_synced synced = self->verifier->synced;
    if (self->next.sequence > synced.sequence || self->in_gap)
        return;
    if (self->next.wal.number >= synced.wal)
        add_gap(self, self->next.wal, self->next.place.offset, 0);
    else
        add_gap(self, pt_verifier_file_id(self->verifier, PT_FILE_WAL, synced.wal), PT_FILE_HEADER_SIZE, 0);
}

petal_status pt_verifier_visit_wals(const pt_verifier *verifier, pt_wal_visitor *read, void *context,
                                    petal_error *error)
{
    petal_status status = PETAL_OK;
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&verifier->wals, pt_wal_file); i++) {
        const pt_wal_file wal_file = PT_ARRAY(&verifier->wals, const pt_wal_file)[i];
        const pt_file_id id = pt_verifier_file_id(verifier, PT_FILE_WAL, wal_file.number);
        pt_wal_reader wal;
        status = pt_wal_reader_open(&wal, &verifier->folder, pt_file_name(id).text, id, wal_file.size, error);
        if (status == PETAL_OK)
            status = read(context, &wal, error);
        pt_wal_reader_close(&wal);
    }
    return status;
}

petal_status pt_verify_wals(pt_verifier *verifier, petal_error *error)
{
    history self = {.verifier = verifier, .next.sequence = verifier->manifest.sequence + 1};
    verifier->whole_sequence = verifier->synced.sequence;
    petal_status status = pt_verifier_visit_wals(verifier, read_wal, &self, error);
    check_end(&self);
    if (status == PETAL_OK)
        status = pt_buffer_check(&self.gaps, error);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&self.gaps, gap); i++)
        evaluate(&self, &PT_ARRAY(&self.gaps, const gap)[i]);
    pt_buffer_deinit(&self.gaps);
    return status;
}
