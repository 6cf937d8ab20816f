/* Logs, through the recovery of a real store. The input is a series of pieces, which get good checksums here:
 *
 *   what (u8) | sequence (varint) | synced sequence (varint) | bytes (length-prefixed) */
#include "fuzz/samples.h"

#include "wal/wal.h"

enum { RECORD, RECORD_IN_NEW_LOG, RAW_BYTES, PIECE_KINDS };

static void write_logs(const pt_folder *folder, pt_file_id id, petal_slice input)
{
    pt_wal_writer log;
    EXPECT_OK(pt_wal_writer_open(&log, folder, id, &error));
    for (pt_reader reader = pt_reader_over(input); reader.left;) {
        const unsigned what = pt_read_u8(&reader) % PIECE_KINDS;
        pt_wal_record record = {.sequence = pt_read_varint(&reader)};
        record.synced_sequence = pt_read_varint(&reader);
        record.batch = pt_read_length_prefixed(&reader);
        if (what == RECORD_IN_NEW_LOG && id.number < 110) {
            pt_wal_writer_close(&log);
            id.number++;
            EXPECT_OK(pt_wal_writer_open(&log, folder, id, &error));
        }
        if (what == RAW_BYTES) {
            EXPECT_OK(pt_file_append(&log.file, record.batch, &error));
            log.size += record.batch.size;
        } else {
            EXPECT_OK(pt_wal_write(&log, &record, &error));
        }
    }
    pt_wal_writer_close(&log);
}

bool fuzz_one(petal_slice input)
{
    store s = store_new(TINY_OPTIONS(.cache_size = PETAL_NO_CACHE, .replica = input.size % 2));
    store_kill(&s);
    pt_file_id manifest = {0};
    pt_folder folder;
    EXPECT_OK(pt_folder_open(&folder, disk_vfs(s.disk), STORE_PATH, false, &error));
    EXPECT_OK(pt_file_header_read(&folder, PT_MANIFEST_NAME, &manifest, &error));
    write_logs(&folder, (pt_file_id){PT_FILE_WAL, manifest.store_id, 100}, input);
    pt_folder_close(&folder);
    return fuzz_use_store(s.disk, true);
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    pt_buffer batch = {0};
    size_t sequence = 1;
    for (size_t records = 1 + test_below(random, 8); records; records--) {
        pt_buffer_clear(&batch);
        pt_buffer_append_u8(out, test_below(random, 4) ? RECORD : RECORD_IN_NEW_LOG);
        pt_buffer_append_varint(out, sequence);
        pt_buffer_append_varint(out, test_below(random, sequence));
        sequence += fuzz_sample_batch(random, &batch);
        pt_buffer_append_length_prefixed(out, pt_buffer_slice(&batch));
    }
    pt_buffer_deinit(&batch);
}
