#include "wal/replay.h"

#include "entry/batch.h"

#include <inttypes.h>

/* Finds the WALs numbered up to `*newest`, and then lowers that to the newest one found. */
static petal_status list_wals(const pt_folder *folder, uint64_t *newest, pt_buffer *wal_files,
                              petal_error *error)
{
    pt_buffer ids = {0};
    const petal_status status = pt_list_files(folder, 0, &ids, error);
    const uint64_t limit = *newest;
    *newest = 0;
    pt_buffer_clear(wal_files);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&ids, pt_file_id)[i];
        if (id.kind == PT_FILE_WAL && id.number <= limit) {
            const pt_wal_file wal_file = {id.number, 0};
            PT_ARRAY_PUSH(wal_files, pt_wal_file, &wal_file);
            *newest = id.number;
        }
    }
    pt_buffer_deinit(&ids);
    return status == PETAL_OK ? pt_buffer_check(wal_files, error) : status;
}

/* Newest first: once a WAL has a successor, its own size is final. */
static petal_status size_wals(const pt_folder *folder, pt_buffer *wal_files, petal_error *error)
{
    for (size_t i = PT_ARRAY_COUNT(wal_files, pt_wal_file); i-- > 0;) {
        pt_wal_file *wal_file = &PT_ARRAY(wal_files, pt_wal_file)[i];
        const pt_name name = pt_file_name((pt_file_id){PT_FILE_WAL, 0, wal_file->number});
        const petal_status status = pt_folder_file_size(folder, name.text, &wal_file->size, error);
        if (status != PETAL_NOT_FOUND) /* One that is gone was already in tables, and stays at size 0. */
            TRY(status);
    }
    return PETAL_OK;
}

petal_status pt_wal_find_all(const pt_folder *folder, pt_buffer *wal_files, petal_error *error)
{
    /* A listing may miss a file that is made while it runs and yet show a later one. The second cannot miss
     * any up to the first one's newest. */
    uint64_t newest = UINT64_MAX;
    TRY(list_wals(folder, &newest, wal_files, error));
    if (newest)
        TRY(list_wals(folder, &newest, wal_files, error));
    return size_wals(folder, wal_files, error);
}

static void add_wal_to_digest(void *digest, const char *name)
{
    pt_file_id id;
    if (pt_file_name_parse(name, &id) && id.kind == PT_FILE_WAL)
        *(uint64_t *)digest += pt_mix(id.number + 1);
}

petal_status pt_wal_find_again(const pt_folder *folder, const pt_buffer *before, pt_buffer *wal_files,
                               petal_error *error)
{
    uint64_t digest = 0;
    TRY(pt_folder_list(folder, add_wal_to_digest, &digest, error));
    pt_buffer_clear(wal_files);
    for (size_t i = 0; i < PT_ARRAY_COUNT(before, pt_wal_file); i++) {
        const pt_wal_file wal_file = {.number = PT_ARRAY(before, const pt_wal_file)[i].number};
        digest -= pt_mix(wal_file.number + 1);
        PT_ARRAY_PUSH(wal_files, pt_wal_file, &wal_file);
    }
    TRY(pt_buffer_check(wal_files, error));
    return digest == 0 ? size_wals(folder, wal_files, error) : pt_wal_find_all(folder, wal_files, error);
}

static petal_status sync_wal(const pt_folder *folder, uint64_t number, petal_error *error)
{
    pt_file file;
    petal_status status = pt_file_open(&file, folder, pt_file_name((pt_file_id){PT_FILE_WAL, 0, number}).text,
                                       PT_OPEN_READ, error);
    if (status == PETAL_CORRUPT)
        return PETAL_OK; /* A writer has deleted it, so its writes are in a durable table. */
    if (status == PETAL_OK)
        status = pt_file_sync(&file, error);
    pt_file_close(&file);
    return status;
}

petal_status pt_wal_sync_all(const pt_folder *folder, uint64_t first_wal, petal_error *error)
{
    pt_buffer wal_files = {0};
    petal_status status = pt_wal_find_all(folder, &wal_files, error);
    for (size_t i = 0; status == PETAL_OK && i < PT_ARRAY_COUNT(&wal_files, pt_wal_file); i++) {
        const pt_wal_file wal_file = PT_ARRAY(&wal_files, const pt_wal_file)[i];
        if (wal_file.number >= first_wal)
            status = sync_wal(folder, wal_file.number, error);
    }
    pt_buffer_deinit(&wal_files);
    return status == PETAL_OK ? pt_folder_sync(folder, error) : status;
}

static petal_status report_gap(const pt_replay *replay, const char *evidence, petal_error *error)
{
    const pt_name name = pt_file_name((pt_file_id){PT_FILE_WAL, 0, replay->gap_wal});
    return pt_error_set(error, PETAL_CORRUPT,
                        "%s/%s: record at offset %" PRIu64 ": damaged or missing, though %s",
                        replay->folder->path, name.text, replay->gap_offset, evidence);
}

static petal_status drop_record(pt_replay *replay, const pt_wal_reader *wal, const pt_wal_record *record,
                                petal_error *error)
{
    if (record->synced_sequence > replay->sequence)
        return report_gap(replay, "it had been synced", error);
    if (pt_wal_has_writer(wal))
        return report_gap(replay, "its writer is alive and has gone on", error);
    uint64_t count = 0;
    pt_ignore(pt_batch_check(record->batch, &count, NULL)); /* It counts as far as it gets. */
    replay->dropped_writes += count;
    return PETAL_OK;
}

static petal_status check_end(pt_replay *replay, petal_error *error)
{
    if (replay->sequence >= PT_MAX(replay->synced.sequence, replay->limit))
        return PETAL_OK;
    if (!replay->stopped && replay->gap_wal < replay->synced.wal) {
        replay->gap_wal = replay->synced.wal;
        replay->gap_offset = PT_FILE_HEADER_SIZE;
    }
    return report_gap(replay, replay->limit ? "another handle had committed it" : "it had been synced",
                      error);
}

static petal_status replay_record(pt_replay *replay, const pt_wal_reader *wal, const pt_wal_record *record,
                                  petal_error *error)
{
    if (replay->closed)
        return pt_error_set(error, PETAL_CORRUPT, "%s/%s: record at offset %" PRIu64 ": " PT_LEFTOVER_WAL,
                            replay->folder->path, wal->file.name.text, record->offset);
    if (!replay->stopped && record->sequence != replay->sequence + 1) {
        /* A gap before a WAL's first byte lies at the end of the WAL before; any other lies in this one. */
        if (replay->gap_wal == 0 ||
            (replay->gap_wal != wal->id.number && record->offset > PT_FILE_HEADER_SIZE)) {
            replay->gap_wal = wal->id.number;
            replay->gap_offset = PT_FILE_HEADER_SIZE;
        }
        replay->stopped = true;
    }
    if (replay->stopped)
        return drop_record(replay, wal, record, error);

    uint64_t count = 0;
    petal_status status = pt_batch_check(record->batch, &count, error);
    if (status == PETAL_OK && count > PT_MAX_SEQUENCE - replay->sequence)
        status = pt_error_set(error, PETAL_CORRUPT, "sequence out of range");
    TRY(pt_error_wrap(error, status, "%s/%s: record at offset %" PRIu64, replay->folder->path,
                      wal->file.name.text, record->offset));
    TRY(replay->apply(replay->context, record, count, error));
    replay->sequence += count;
    replay->used_bytes += PT_WAL_HEADER_SIZE + record->batch.size;
    replay->gap_wal = replay->resume_wal = wal->id.number;
    replay->gap_offset = replay->resume_offset = wal->offset;
    return PETAL_OK;
}

static bool is_at_limit(const pt_replay *replay)
{
    return replay->limit && replay->sequence >= replay->limit;
}

petal_status pt_replay_records(pt_replay *replay, pt_wal_reader *wal, petal_error *error)
{
    if (wal->id.number == replay->resume_wal)
        wal->offset = replay->resume_offset;
    wal->glancing_from = replay->glances ? wal->offset : 0;
    petal_status status = PETAL_OK;
    pt_wal_record record;
    while (status == PETAL_OK && !is_at_limit(replay) &&
           (status = pt_wal_read(wal, &record, error)) == PETAL_OK)
        status = replay_record(replay, wal, &record, error);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status replay_wal(pt_replay *replay, pt_wal_file wal_file, petal_error *error)
{
    const pt_file_id id = {PT_FILE_WAL, replay->store_id, wal_file.number};
    const pt_name name = pt_file_name(id);

    /* A torn file header does not matter, since each record proves its own place. A whole one may rule
     * the WAL out. */
    pt_file_id on_disk = id;
    petal_error failure;
    petal_status status = pt_file_header_read(replay->folder, name.text, &on_disk, &failure);
    if (status != PETAL_OK && status != PETAL_CORRUPT)
        return pt_error_copy(error, &failure);
    if (on_disk.store_id != id.store_id)
        return PETAL_OK;

    bool ours = status == PETAL_OK;
    if (!ours && pt_file_number_is_near(id.number, replay->first_wal))
        TRY(pt_file_header_is_ours(replay->folder, id, &ours, error));

    pt_wal_reader wal;
    status = pt_wal_reader_open(&wal, replay->folder, name.text, id, wal_file.size, error);
    if (status == PETAL_OK)
        status = pt_replay_records(replay, &wal, error);
    uint64_t end = replay->glances ? wal.offset : wal.size;
    if (status == PETAL_OK && replay->mapped && !replay->glances)
        status = pt_wal_find_zero_tail(&wal, &end, error);
    /* With neither our file header nor a record it is a foreign file, which the store leaves alone. */
    if (ours || wal.offset > PT_FILE_HEADER_SIZE)
        replay->found_bytes += end - PT_MIN(end, PT_FILE_HEADER_SIZE);
    if (!replay->stopped && wal.offset < end) {
        replay->gap_wal = wal_file.number;
        replay->gap_offset = wal.offset;
    }
    pt_wal_reader_close(&wal);
    return status;
}

petal_status pt_replay_wals(pt_replay *replay, const pt_buffer *wal_files, petal_error *error)
{
    replay->stopped = false;
    replay->dropped_writes = 0;
    for (size_t i = 0; i < PT_ARRAY_COUNT(wal_files, pt_wal_file) && !is_at_limit(replay); i++) {
        const pt_wal_file wal_file = PT_ARRAY(wal_files, const pt_wal_file)[i];
        if (wal_file.number >= PT_MAX(replay->first_wal, replay->resume_wal) && wal_file.size > 0)
            TRY(replay_wal(replay, wal_file, error));
    }
    return check_end(replay, error);
}

petal_status pt_replay_folder(pt_replay *replay, petal_error *error)
{
    pt_buffer wal_files = {0};
    petal_status status = pt_wal_find_all(replay->folder, &wal_files, error);
    if (status == PETAL_OK)
        status = pt_replay_wals(replay, &wal_files, error);
    pt_buffer_deinit(&wal_files);
    return status;
}

/* A mapped WAL is filled in place, so its size says nothing. Looks at where its next record would start. */
static petal_status peek(const pt_replay *replay, pt_wal_file wal_file, bool *written, petal_error *error)
{
    static const uint8_t zeros[PT_WAL_HEADER_SIZE];
    uint8_t header[PT_WAL_HEADER_SIZE];
    const uint64_t offset =
        wal_file.number == replay->resume_wal ? replay->resume_offset : PT_FILE_HEADER_SIZE;
    if (wal_file.number < PT_MAX(replay->first_wal, replay->resume_wal) ||
        offset + sizeof header > wal_file.size)
        return PETAL_OK;
    const pt_name name = pt_file_name((pt_file_id){PT_FILE_WAL, 0, wal_file.number});
    TRY(pt_folder_read(replay->folder, name.text, offset, header, sizeof header, error));
    *written = memcmp(header, zeros, sizeof header) != 0;
    return PETAL_OK;
}

petal_status pt_replay_new_records(pt_replay *replay, const pt_buffer *before, const pt_buffer *wal_files,
                                   petal_error *error)
{
    if (!pt_slice_equal(pt_buffer_slice(before), pt_buffer_slice(wal_files)))
        return pt_replay_wals(replay, wal_files, error);
    bool written = false;
    for (size_t i = 0; replay->mapped && !written && i < PT_ARRAY_COUNT(wal_files, pt_wal_file); i++)
        TRY(peek(replay, PT_ARRAY(wal_files, const pt_wal_file)[i], &written, error));
    if (!written)
        return check_end(replay, error);
    /* The tail of zeros is searched only each time that the file has grown. */
    replay->glances = true;
    const petal_status status = pt_replay_wals(replay, wal_files, error);
    replay->glances = false;
    return status;
}
