#include "wal/log.h"

#include "os/small_file.h"

/* A larger batch is not copied behind its header, but follows it in a write of its own. */
#define MAX_COPIED_BATCH ((size_t)1 << 20)
#define NO_MARK UINT32_MAX
#define BATCH_SIZE_END 12 /* In a record's header. */

static uint32_t header_checksum(pt_file_id id, uint64_t offset, const uint8_t *header)
{
    return (uint32_t)pt_hash_seeded(pt_slice(header + 4, PT_LOG_HEADER_SIZE - 4),
                                    pt_checksum_seed(id, offset));
}

static inline void encode_header(pt_file_id id, uint64_t offset, const pt_log_record *record, uint8_t *header)
{
    pt_store_u32(header + 4, (uint32_t)pt_hash(record->batch));
    pt_store_u32(header + 8, (uint32_t)record->batch.size);
    pt_store_u32(header + 12, (uint32_t)PT_MIN(record->sequence - 1 - record->synced_sequence, NO_MARK));
    pt_store_u64(header + 16, record->sequence);
    pt_store_u32(header, header_checksum(id, offset, header));
}

/* All but the batch's bytes. False if no record starts here. */
static bool decode_header(const pt_log_reader *log, const uint8_t *header, pt_log_record *record,
                          uint32_t *batch_checksum)
{
    pt_reader reader = pt_reader_over(pt_slice(header, PT_LOG_HEADER_SIZE));
    const uint32_t checksum = pt_read_u32(&reader);
    *batch_checksum = pt_read_u32(&reader);
    record->batch.size = pt_read_u32(&reader);
    const uint32_t unsynced = pt_read_u32(&reader);
    record->sequence = pt_read_u64(&reader);
    record->synced_sequence = unsynced == NO_MARK ? 0 : record->sequence - 1 - unsynced;
    return record->batch.size > 0 && record->batch.size <= log->size - record->offset - PT_LOG_HEADER_SIZE &&
           record->synced_sequence < record->sequence &&
           checksum == header_checksum(log->id, record->offset, header);
}

static petal_status open_writer(pt_log_writer *log, const pt_folder *folder, pt_open_mode mode,
                                petal_error *error)
{
    TRY(pt_file_open(&log->file, folder, pt_file_name(log->id).text, mode, error));
    pt_ignore(pt_file_lock(&log->file, PT_LOCK_TRY_EXCLUSIVE, NULL)); /* Readers only know less without it. */
    return PETAL_OK;
}

petal_status pt_log_writer_open(pt_log_writer *log, const pt_folder *folder, pt_file_id id,
                                petal_error *error)
{
    *log = (pt_log_writer){.id = id};
    return open_writer(log, folder, PT_OPEN_CREATE, error);
}

petal_status pt_log_writer_open_in_place(pt_log_writer *log, const pt_folder *folder, pt_file_id id,
                                         uint64_t size, uint64_t capacity, petal_error *error)
{
    *log = (pt_log_writer){.id = id, .size = size};
    TRY(open_writer(log, folder, PT_OPEN_UPDATE, error));
    TRY(pt_file_write_zeros(&log->file, size, capacity, error));
    log->capacity = capacity;
    return PETAL_OK;
}

/* Puts a record's header in `log->bytes`, and with `copied` its batch. The file header goes out with the
 * first record. Returns the size of the headers, or 0 if memory is short. */
__attribute__((always_inline)) static inline size_t encode(pt_log_writer *log, const pt_log_record *record,
                                                           bool copied)
{
    const size_t file_header_size = log->size == 0 ? PT_FILE_HEADER_SIZE : 0;
    const size_t lead = file_header_size + PT_LOG_HEADER_SIZE;
    if (!pt_buffer_reserve(&log->bytes, lead + (copied ? record->batch.size : 0)))
        return 0;
    if (file_header_size)
        pt_file_header_encode(log->id, log->bytes.data);
    encode_header(log->id, log->size + file_header_size, record, log->bytes.data + file_header_size);
    if (copied)
        pt_store_bytes(log->bytes.data + lead, record->batch);
    return lead;
}

petal_status pt_log_write(pt_log_writer *log, const pt_log_record *record, petal_error *error)
{
    const bool copied = record->batch.size <= MAX_COPIED_BATCH;
    const size_t lead = encode(log, record, copied);
    if (!lead)
        return pt_error_no_memory(error);
    const size_t size = lead + (copied ? record->batch.size : 0);
    TRY(pt_mapped_tail_append(&log->tail, &log->file, log->size, pt_slice(log->bytes.data, size), error));
    if (!copied)
        TRY(pt_mapped_tail_append(&log->tail, &log->file, log->size + lead, record->batch, error));
    log->size += lead + record->batch.size;
    return PETAL_OK;
}

petal_status pt_log_write_in_place(pt_log_writer *log, const pt_log_record *record, petal_error *error)
{
    const size_t lead = encode(log, record, true);
    if (!lead)
        return pt_error_no_memory(error);
    TRY(pt_file_write(&log->file, log->size, pt_slice(log->bytes.data, lead + record->batch.size), error));
    log->size += lead + record->batch.size;
    return PETAL_OK;
}

void pt_log_writer_close(pt_log_writer *log)
{
    pt_mapped_tail_close(&log->tail);
    pt_file_close(&log->file);
    pt_buffer_deinit(&log->bytes);
    log->capacity = log->limit = 0;
}

petal_status pt_log_reader_open(pt_log_reader *log, const pt_folder *folder, const char *name, pt_file_id id,
                                uint64_t size, petal_error *error)
{
    *log = (pt_log_reader){.id = id, .size = size, .offset = PT_FILE_HEADER_SIZE};
    return pt_file_open(&log->file, folder, name, PT_OPEN_READ, error);
}

static petal_status read_file(void *file, uint64_t offset, void *bytes, size_t size, petal_error *error)
{
    return pt_file_read(file, offset, bytes, size, error);
}

static petal_status bytes_at(pt_log_reader *log, uint64_t offset, size_t size, const uint8_t **bytes,
                             petal_error *error)
{
    return pt_read_window_get(&log->window, offset, size, log->size, read_file, &log->file, bytes, error);
}

/* The first byte from `offset` on that is not zero, or the log's size. */
static petal_status skip_zeros(pt_log_reader *log, uint64_t offset, uint64_t *found, petal_error *error)
{
    for (*found = offset; *found < log->size;) {
        const uint8_t *bytes = NULL;
        TRY(bytes_at(log, *found, 1, &bytes, error));
        const size_t held = (size_t)(log->window.offset + log->window.bytes.size - *found);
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

/* Tries each offset from `log->offset` on. */
static petal_status find_record(pt_log_reader *log, pt_log_record *record, petal_error *error)
{
    for (record->offset = log->offset; record->offset + PT_LOG_HEADER_SIZE < log->size; record->offset++) {
        const uint8_t *bytes = NULL;
        uint32_t batch_checksum = 0;
        TRY(bytes_at(log, record->offset, PT_LOG_HEADER_SIZE, &bytes, error));
        if (decode_header(log, bytes, record, &batch_checksum)) {
            TRY(bytes_at(log, record->offset + PT_LOG_HEADER_SIZE, record->batch.size, &bytes, error));
            record->batch.data = bytes;
            if (batch_checksum == (uint32_t)pt_hash(record->batch))
                return PETAL_OK;
        } else if (record->batch.size == 0) {
            /* No header has a size of zero, so go on with the first whose size reaches past these zeros. */
            uint64_t nonzero = 0;
            TRY(skip_zeros(log, record->offset + BATCH_SIZE_END, &nonzero, error));
            record->offset = nonzero - BATCH_SIZE_END;
        }
    }
    return PETAL_NOT_FOUND;
}

/* On a full disk, a writer cuts a torn record off its log. */
static bool has_shrunk(pt_log_reader *log)
{
    uint64_t size = 0;
    if (pt_folder_file_size(log->file.folder, log->file.name.text, &size, NULL) != PETAL_OK ||
        size >= log->size)
        return false;
    log->size = size;
    return true;
}

bool pt_log_has_writer(const pt_log_reader *log)
{
    const bool is_locked = pt_file_lock(&log->file, PT_LOCK_TRY_SHARED, NULL) == PETAL_BUSY;
    pt_ignore(pt_file_lock(&log->file, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    return is_locked;
}

petal_status pt_log_read(pt_log_reader *log, pt_log_record *record, petal_error *error)
{
    petal_status status = find_record(log, record, error);
    if (status == PETAL_CORRUPT && has_shrunk(log))
        status = find_record(log, record, error);
    if (status == PETAL_OK && record->offset > log->offset) {
        /* The gap may be part of a mapped log's tail, which a writer has filled since we read it. Records are
         * written in order, so now that a later one is whole, reading the gap again settles it. */
        pt_buffer_clear(&log->window.bytes);
        status = find_record(log, record, error);
    }
    if (status == PETAL_OK)
        log->offset = record->offset + PT_LOG_HEADER_SIZE + record->batch.size;
    return status;
}

petal_status pt_log_find_zero_tail(pt_log_reader *log, uint64_t *start, petal_error *error)
{
    *start = log->offset;
    for (;;) {
        uint64_t nonzero = 0;
        TRY(skip_zeros(log, *start, &nonzero, error));
        if (nonzero >= log->size)
            break;
        *start = nonzero + 1;
    }
    /* A few zeros after torn bytes are more likely part of the same record. */
    if (*start > log->size || (*start > log->offset && log->size - *start < PT_LOG_HEADER_SIZE))
        *start = log->size;
    return PETAL_OK;
}

void pt_log_reader_close(pt_log_reader *log)
{
    pt_file_close(&log->file);
    pt_buffer_deinit(&log->window.bytes);
}
