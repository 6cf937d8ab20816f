/* The write-ahead log holds the writes that are so far only in a memtable. It is a file header, then records:
 *
 *   header checksum (u32) | batch checksum (u32) | batch size (u32) | unsynced (u32) | sequence (u64) | batch
 *
 * `sequence` is that of the batch's first write. `unsynced` is the sync mark: how many of the writes before
 * it were not yet known to be on the device, or 2^32 - 1 for "that many or more". The header's checksum
 * covers its other 20 bytes and is seeded with its place, so a reader can find the next record after any
 * damage.
 *
 * A mapped log has the same bytes, and then a tail of zeros that later records fill (wal/mapped_tail.h).
 *
 * The log that a full disk's deletes go to has such a tail too, and is written in place (db/reserve.c).
 *
 * Invariant: nothing is written after a torn record. A writer holds a lock on its log, so a reader can tell a
 * log that has met no power cut. */
#ifndef PT_WAL_LOG_H
#define PT_WAL_LOG_H

#include "base/read_window.h"
#include "format/file_header.h"
#include "wal/mapped_tail.h"

#define PT_LOG_HEADER_SIZE 24

typedef struct pt_log_record {
    petal_slice batch;
    uint64_t sequence;
    uint64_t synced_sequence; /* Every write up to this one was durable before the record was written. */
    uint64_t offset;          /* Set by the reader. */
} pt_log_record;

/* A zeroed one is closed. */
typedef struct pt_log_writer {
    pt_file file;
    pt_file_id id;
    uint64_t size;     /* Without the tail. */
    uint64_t capacity; /* 0 unless it is open in place. */
    uint64_t limit;    /* For its owner: the size at which it next needs attention. 0 if it is closed. */
    pt_buffer bytes;
    pt_mapped_tail tail;
} pt_log_writer;

PT_MUST_USE petal_status pt_log_writer_open(pt_log_writer *log, const pt_folder *folder, pt_file_id id,
                                            petal_error *error);
PT_MUST_USE petal_status pt_log_write(pt_log_writer *log, const pt_log_record *record, petal_error *error);

/* Opens a log that has `capacity` bytes of room already, to go on in place after its first `size`. */
PT_MUST_USE petal_status pt_log_writer_open_in_place(pt_log_writer *log, const pt_folder *folder,
                                                     pt_file_id id, uint64_t size, uint64_t capacity,
                                                     petal_error *error);

/* Whether a log is open in place, and has room for this batch. */
static inline bool pt_log_fits_in_place(const pt_log_writer *log, size_t batch_size)
{
    return PT_MAX(log->size, PT_FILE_HEADER_SIZE) + PT_LOG_HEADER_SIZE + batch_size <= log->capacity;
}

/* The batch must fit. */
PT_MUST_USE petal_status pt_log_write_in_place(pt_log_writer *log, const pt_log_record *record,
                                               petal_error *error);

/* It keeps its id and its size. */
void pt_log_writer_close(pt_log_writer *log);

/* Has an open log written through a mapping. The manifest must have PT_FEATURE_ZERO_TAILS. */
static inline void pt_log_writer_map(pt_log_writer *log)
{
    log->tail.enabled = true;
}

static inline bool pt_log_writer_is_open(const pt_log_writer *log)
{
    return log->file.folder != NULL;
}

typedef struct pt_log_reader {
    pt_file file;
    pt_file_id id;
    uint64_t size;   /* Read no further, even if a writer has since added more. */
    uint64_t offset; /* Where the next record should start. */
    pt_read_window window;
} pt_log_reader;

/* Does not look at the file header on disk. Close the reader even after a failure. */
PT_MUST_USE petal_status pt_log_reader_open(pt_log_reader *log, const pt_folder *folder, const char *name,
                                            pt_file_id id, uint64_t size, petal_error *error);

/* The next record whose checksums pass, good until the next call; PETAL_NOT_FOUND if there is none. Damage is
 * skipped: it shows as a record that does not start where `log->offset` stood before the call. */
PT_MUST_USE petal_status pt_log_read(pt_log_reader *log, pt_log_record *record, petal_error *error);

/* Whether a writer has the log open. It then saw all earlier writes whole since the last power cut, so a gap
 * before one of this log's records is damage. */
bool pt_log_has_writer(const pt_log_reader *log);

/* Once pt_log_read has found no more records: where the log's tail of zeros starts, or its size if it has
 * none. Any bytes from `log->offset` to there are torn. */
PT_MUST_USE petal_status pt_log_find_zero_tail(pt_log_reader *log, uint64_t *start, petal_error *error);
void pt_log_reader_close(pt_log_reader *log);

#endif
