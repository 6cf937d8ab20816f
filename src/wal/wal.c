#include "wal/wal.h"

#include "os/small_file.h"

/* A larger batch is not copied behind its header, but follows it in a write of its own. */
#define MAX_COPIED_BATCH ((size_t)1 << 20)
#define FIRST_GLANCE 512
#define NO_SYNC_MARK UINT32_MAX
#define BATCH_SIZE_END 12 /* In a record's header. */

static uint32_t header_checksum(pt_file_id id, uint64_t offset, const uint8_t *header)
{
    return (uint32_t)pt_hash_seeded(pt_slice(header + 4, PT_WAL_HEADER_SIZE - 4),
                                    pt_checksum_seed(id, offset));
}

static inline void encode_header(pt_file_id id, uint64_t offset, const pt_wal_record *record, uint8_t *header)
{
    pt_store_u32(header + 4, (uint32_t)pt_hash(record->batch));
    pt_store_u32(header + 8, (uint32_t)record->batch.size);
    pt_store_u32(header + 12, (uint32_t)PT_MIN(record->sequence - 1 - record->synced_sequence, NO_SYNC_MARK));
    pt_store_u64(header + 16, record->sequence);
    pt_store_u32(header, header_checksum(id, offset, header));
}

/* All but the batch's bytes. False if no record starts here. */
static bool decode_header(const pt_wal_reader *wal, const uint8_t *header, pt_wal_record *record,
                          uint32_t *batch_checksum)
{
    pt_reader reader = pt_reader_over(pt_slice(header, PT_WAL_HEADER_SIZE));
    const uint32_t checksum = pt_read_u32(&reader);
    *batch_checksum = pt_read_u32(&reader);
    record->batch.size = pt_read_u32(&reader);
    const uint32_t unsynced = pt_read_u32(&reader);
    record->sequence = pt_read_u64(&reader);
    record->synced_sequence = unsynced == NO_SYNC_MARK ? 0 : record->sequence - 1 - unsynced;
    return record->batch.size > 0 && record->batch.size <= wal->size - record->offset - PT_WAL_HEADER_SIZE &&
           record->synced_sequence < record->sequence &&
           checksum == header_checksum(wal->id, record->offset, header);
}

static petal_status open_writer(pt_wal_writer *wal, const pt_folder *folder, pt_open_mode mode,
                                petal_error *error)
{
    TRY(pt_file_open(&wal->file, folder, pt_file_name(wal->id).text, mode, error));
    pt_ignore(pt_file_lock(&wal->file, PT_LOCK_TRY_EXCLUSIVE, NULL)); /* Readers only know less without it. */
    return PETAL_OK;
}

petal_status pt_wal_writer_open(pt_wal_writer *wal, const pt_folder *folder, pt_file_id id,
                                petal_error *error)
{
    *wal = (pt_wal_writer){.id = id};
    return open_writer(wal, folder, PT_OPEN_CREATE, error);
}

petal_status pt_wal_writer_join(pt_wal_writer *wal, const pt_folder *folder, petal_error *error)
{
    pt_file_close(&wal->file);
    return open_writer(wal, folder, PT_OPEN_APPEND, error);
}

petal_status pt_wal_writer_open_in_place(pt_wal_writer *wal, const pt_folder *folder, pt_file_id id,
                                         uint64_t size, uint64_t capacity, petal_error *error)
{
    *wal = (pt_wal_writer){.id = id, .size = size};
    TRY(open_writer(wal, folder, PT_OPEN_UPDATE, error));
    TRY(pt_file_write_zeros(&wal->file, size, capacity, error));
    wal->capacity = capacity;
    return PETAL_OK;
}

/* Puts a record's header in `wal->bytes`, and with `copied` its batch. The file header goes out with the
 * first record. Returns the size of the headers, or 0 if memory is short. */
PT_ALWAYS_INLINE static inline size_t encode(pt_wal_writer *wal, const pt_wal_record *record, bool copied)
{
    const size_t file_header_size = wal->size == 0 ? PT_FILE_HEADER_SIZE : 0;
    const size_t lead = file_header_size + PT_WAL_HEADER_SIZE;
    if (!pt_buffer_reserve(&wal->bytes, lead + (copied ? record->batch.size : 0)))
        return 0;
    if (file_header_size)
        pt_file_header_encode(wal->id, wal->bytes.data);
    encode_header(wal->id, wal->size + file_header_size, record, wal->bytes.data + file_header_size);
    if (copied)
        pt_store_bytes(wal->bytes.data + lead, record->batch);
    return lead;
}

petal_status pt_wal_write(pt_wal_writer *wal, const pt_wal_record *record, petal_error *error)
{
    PT_ASSERT(pt_wal_writer_is_open(wal) && wal->capacity == 0);
    const bool copied = record->batch.size <= MAX_COPIED_BATCH;
    const size_t lead = encode(wal, record, copied);
    if (!lead)
        return pt_error_no_memory(error);
    const size_t size = lead + (copied ? record->batch.size : 0);
    TRY(pt_mapped_tail_append(&wal->tail, &wal->file, wal->size, pt_slice(wal->bytes.data, size), error));
    if (!copied)
        TRY(pt_mapped_tail_append(&wal->tail, &wal->file, wal->size + lead, record->batch, error));
    wal->size += lead + record->batch.size;
    return PETAL_OK;
}

petal_status pt_wal_write_in_place(pt_wal_writer *wal, const pt_wal_record *record, petal_error *error)
{
    PT_ASSERT(pt_wal_fits_in_place(wal, record->batch.size));
    const size_t lead = encode(wal, record, true);
    if (!lead)
        return pt_error_no_memory(error);
    TRY(pt_file_write(&wal->file, wal->size, pt_slice(wal->bytes.data, lead + record->batch.size), error));
    wal->size += lead + record->batch.size;
    return PETAL_OK;
}

void pt_wal_writer_rest(pt_wal_writer *wal)
{
    /* Or a mapping would keep it from the next open. */
    pt_ignore(pt_file_lock(&wal->file, PT_LOCK_RELEASE, NULL));
    pt_file_close(&wal->file);
    wal->limit = 0;
}

void pt_wal_writer_close(pt_wal_writer *wal)
{
    pt_mapped_tail_close(&wal->tail);
    pt_file_close(&wal->file);
    pt_buffer_deinit(&wal->bytes);
    wal->capacity = wal->limit = 0;
}

petal_status pt_wal_reader_open(pt_wal_reader *wal, const pt_folder *folder, const char *name, pt_file_id id,
                                uint64_t size, petal_error *error)
{
    *wal = (pt_wal_reader){.id = id, .size = size, .offset = PT_FILE_HEADER_SIZE};
    return pt_file_open(&wal->file, folder, name, PT_OPEN_READ, error);
}

static petal_status read_file(void *file, uint64_t offset, void *bytes, size_t size, petal_error *error)
{
    return pt_file_read(file, offset, bytes, size, error);
}

static petal_status bytes_at(pt_wal_reader *wal, uint64_t offset, size_t size, const uint8_t **bytes,
                             petal_error *error)
{
    const uint64_t end = wal->glancing_from
                             ? PT_MIN(wal->size, offset + size + FIRST_GLANCE + (offset - wal->glancing_from))
                             : wal->size;
    return pt_read_window_get(&wal->window, offset, size, end, read_file, &wal->file, bytes, error);
}

/* The first byte from `offset` on that is not zero, or the WAL's size. */
static petal_status skip_zeros(pt_wal_reader *wal, uint64_t offset, uint64_t *found, petal_error *error)
{
    for (*found = offset; *found < wal->size;) {
        const uint8_t *bytes = NULL;
        TRY(bytes_at(wal, *found, 1, &bytes, error));
        const size_t held = (size_t)(wal->window.offset + wal->window.bytes.size - *found);
        size_t zeros = 0;
        while (zeros + 8 <= held && pt_load_u64(bytes + zeros) == 0)
            zeros += 8;
        while (zeros < held && bytes[zeros] == 0)
            zeros++;
        *found += zeros;
        if (zeros < held)
            break;
    }
    return PETAL_OK;
}

/* Tries each offset from `wal->offset` on. */
static petal_status find_record(pt_wal_reader *wal, pt_wal_record *record, petal_error *error)
{
    for (record->offset = wal->offset; record->offset + PT_WAL_HEADER_SIZE < wal->size; record->offset++) {
        const uint8_t *bytes = NULL;
        uint32_t batch_checksum = 0;
        TRY(bytes_at(wal, record->offset, PT_WAL_HEADER_SIZE, &bytes, error));
        if (decode_header(wal, bytes, record, &batch_checksum)) {
            TRY(bytes_at(wal, record->offset + PT_WAL_HEADER_SIZE, record->batch.size, &bytes, error));
            record->batch.data = bytes;
            if (batch_checksum == (uint32_t)pt_hash(record->batch))
                return PETAL_OK;
        } else if (wal->glancing_from && pt_load_u64(bytes) == 0 && record->batch.size == 0) {
            break;
        } else if (record->batch.size == 0) {
            /* No header has a size of zero, so go on with the first whose size reaches past these zeros. */
            uint64_t nonzero = 0;
            TRY(skip_zeros(wal, record->offset + BATCH_SIZE_END, &nonzero, error));
            record->offset = nonzero - BATCH_SIZE_END;
        }
    }
    return PETAL_NOT_FOUND;
}

/* On a full disk, a writer cuts a torn record off its WAL. */
static bool has_shrunk(pt_wal_reader *wal)
{
    uint64_t size = 0;
    if (pt_folder_file_size(wal->file.folder, wal->file.name.text, &size, NULL) != PETAL_OK ||
        size >= wal->size)
        return false;
    wal->size = size;
    return true;
}

bool pt_wal_has_writer(const pt_wal_reader *wal)
{
    const bool is_locked = pt_file_lock(&wal->file, PT_LOCK_TRY_SHARED, NULL) == PETAL_BUSY;
    pt_ignore(pt_file_lock(&wal->file, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    return is_locked;
}

petal_status pt_wal_read(pt_wal_reader *wal, pt_wal_record *record, petal_error *error)
{
    petal_status status = find_record(wal, record, error);
    if (status == PETAL_CORRUPT && has_shrunk(wal))
        status = find_record(wal, record, error);
    if (status == PETAL_OK && record->offset > wal->offset) {
        /* The gap may be part of a mapped WAL's tail, which a writer has filled since we read it. Records are
         * written in order, so now that a later one is whole, reading the gap again decides it. */
        pt_buffer_clear(&wal->window.bytes);
        status = find_record(wal, record, error);
    }
    if (status == PETAL_OK)
        wal->offset = record->offset + PT_WAL_HEADER_SIZE + record->batch.size;
    return status;
}

petal_status pt_wal_find_zero_tail(pt_wal_reader *wal, uint64_t *start, petal_error *error)
{
    *start = wal->offset;
    for (;;) {
        uint64_t nonzero = 0;
        TRY(skip_zeros(wal, *start, &nonzero, error));
        if (nonzero >= wal->size)
            break;
        *start = nonzero + 1;
    }
    /* A few zeros after torn bytes are more likely part of the same record. */
    if (*start > wal->size || (*start > wal->offset && wal->size - *start < PT_WAL_HEADER_SIZE))
        *start = wal->size;
    return PETAL_OK;
}

void pt_wal_reader_close(pt_wal_reader *wal)
{
    pt_file_close(&wal->file);
    pt_buffer_deinit(&wal->window.bytes);
}
