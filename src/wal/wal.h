/* The write-ahead log holds the writes that are so far only in a memtable. It is a file header, then records:
 *
 *   header checksum (u32) | batch checksum (u32) | batch size (u32) | unsynced (u32) | sequence (u64) | batch
 *
 * `sequence` is that of the batch's first write. `unsynced` is the sync mark: how many of the writes before
 * it were not yet known to be on the device, or 2^32 - 1 for "that many or more". The header's checksum
 * covers its other 20 bytes and is seeded with its place, so a reader can find the next record after any
 * damage.
 *
 * A mapped WAL has the same bytes, and then a tail of zeros that later records fill (wal/mapped_tail.h).
 *
 * The WAL that a full disk's deletes go to has such a tail too, and is written in place (db/state/reserve.h).
 *
 * Invariant: nothing is written after a torn record. A writer holds a lock on its WAL, so a reader can tell a
 * WAL that has met no power cut. */
#ifndef PT_WAL_WAL_H
#define PT_WAL_WAL_H

#include "base/read_window.h"
#include "format/file_header.h"
#include "wal/mapped_tail.h"

#define PT_WAL_HEADER_SIZE 24

typedef struct pt_wal_record {
    petal_slice batch;
    uint64_t sequence;
    uint64_t synced_sequence; /* Every write up to this one was durable before the record was written. */
    uint64_t offset;          /* Set by the reader. */
} pt_wal_record;

/* A zeroed one is closed. */
typedef struct pt_wal_writer {
    pt_file file;
    pt_file_id id;
    uint64_t size;     /* Without the tail. */
    uint64_t capacity; /* 0 unless it is open in place. */
    uint64_t limit;    /* For its owner: the size at which it next needs attention. 0 if it is closed. */
    pt_buffer bytes;
    pt_mapped_tail tail;
} pt_wal_writer;

PT_MUST_USE petal_status pt_wal_writer_open(pt_wal_writer *wal, const pt_folder *folder, pt_file_id id,
                                            petal_error *error);
PT_MUST_USE petal_status pt_wal_write(pt_wal_writer *wal, const pt_wal_record *record, petal_error *error);

/* Opens a WAL again, whose id and size are set. Other processes may append to it as well, in turn, if its
 * size is set before each write. */
PT_MUST_USE petal_status pt_wal_writer_join(pt_wal_writer *wal, const pt_folder *folder, petal_error *error);

/* Opens a WAL that has `capacity` bytes of room already, to go on in place after its first `size`. */
PT_MUST_USE petal_status pt_wal_writer_open_in_place(pt_wal_writer *wal, const pt_folder *folder,
                                                     pt_file_id id, uint64_t size, uint64_t capacity,
                                                     petal_error *error);

/* Whether a WAL is open in place, and has room for this batch. */
static inline bool pt_wal_fits_in_place(const pt_wal_writer *wal, size_t batch_size)
{
    return PT_MAX(wal->size, PT_FILE_HEADER_SIZE) + PT_WAL_HEADER_SIZE + batch_size <= wal->capacity;
}

/* The batch must fit. */
PT_MUST_USE petal_status pt_wal_write_in_place(pt_wal_writer *wal, const pt_wal_record *record,
                                               petal_error *error);

/* Closes only its descriptor, until it is joined again. */
void pt_wal_writer_rest(pt_wal_writer *wal);

/* It keeps its id and its size. */
void pt_wal_writer_close(pt_wal_writer *wal);

/* Has an open WAL written through a mapping. The manifest must have PT_FEATURE_ZERO_TAILS. */
static inline void pt_wal_writer_map(pt_wal_writer *wal)
{
    wal->tail.enabled = true;
}

static inline bool pt_wal_writer_is_open(const pt_wal_writer *wal)
{
    return pt_file_is_open(&wal->file);
}

typedef struct pt_wal_reader {
    pt_file file;
    pt_file_id id;
    uint64_t size;   /* Read no further, even if a writer has since added more. */
    uint64_t offset; /* Where the next record should start. */
    /* If it is set, a header of zeros ends the WAL, and reads start small. Damage may then go unnoticed. */
    uint64_t glancing_from;
    pt_read_window window;
} pt_wal_reader;

/* Does not look at the file header on disk. Close the reader even after a failure. */
PT_MUST_USE petal_status pt_wal_reader_open(pt_wal_reader *wal, const pt_folder *folder, const char *name,
                                            pt_file_id id, uint64_t size, petal_error *error);

/* The next record whose checksums pass, good until the next call; PETAL_NOT_FOUND if there is none. Damage is
 * skipped: it shows as a record that does not start where `wal->offset` stood before the call. */
PT_MUST_USE petal_status pt_wal_read(pt_wal_reader *wal, pt_wal_record *record, petal_error *error);

/* Whether a writer has the WAL open. It then saw all earlier writes whole since the last power cut, so a gap
 * before one of this WAL's records is damage. */
bool pt_wal_has_writer(const pt_wal_reader *wal);

/* Once pt_wal_read has found no more records: where the WAL's tail of zeros starts, or its size if it has
 * none. Any bytes from `wal->offset` to there are torn. */
PT_MUST_USE petal_status pt_wal_find_zero_tail(pt_wal_reader *wal, uint64_t *start, petal_error *error);
void pt_wal_reader_close(pt_wal_reader *wal);

#endif
