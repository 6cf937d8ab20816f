#include "format/file_header.h"

#include <inttypes.h>

#define MAGIC_SIZE 8
#define CHECKED_SIZE (PT_FILE_HEADER_SIZE - 4)

static const char magics[][MAGIC_SIZE + 1] = {
    [PT_FILE_TABLE] = "petalSST", [PT_FILE_WAL] = "petalWAL", [PT_FILE_MANIFEST] = "petalMAN"};

void pt_file_header_encode(pt_file_id id, uint8_t bytes[PT_FILE_HEADER_SIZE])
{
    memcpy(bytes, magics[id.kind], MAGIC_SIZE);
    pt_store_u64(bytes + 8, id.store_id);
    pt_store_u64(bytes + 16, id.number);
    pt_store_u32(bytes + 24, PT_FORMAT_VERSION);
    pt_store_u32(bytes + CHECKED_SIZE, (uint32_t)pt_hash(pt_slice(bytes, CHECKED_SIZE)));
}

petal_status pt_file_header_decode(petal_slice bytes, pt_file_id *id, petal_error *error)
{
    pt_reader reader = pt_reader_over(bytes);
    const petal_slice magic = pt_read_bytes(&reader, MAGIC_SIZE);
    const uint64_t store_id = pt_read_u64(&reader);
    const uint64_t number = pt_read_u64(&reader);
    const uint32_t version = pt_read_u32(&reader);
    const uint32_t checksum = pt_read_u32(&reader);

    unsigned kind = 0;
    while (kind <= PT_FILE_MANIFEST && !pt_slice_equal(magic, petal_str(magics[kind])))
        kind++;
    if (kind > PT_FILE_MANIFEST)
        return pt_error_set(error, PETAL_CORRUPT, "file header at offset 0: damaged, or not a Petal file");
    if (reader.failed || checksum != (uint32_t)pt_hash(pt_slice(bytes.data, CHECKED_SIZE)))
        return pt_error_set(error, PETAL_CORRUPT, "file header at offset 0: bad checksum");
    if (version != PT_FORMAT_VERSION)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "format version %" PRIu32 " needs a later release than Petal " PETAL_VERSION,
                            version);
    *id = (pt_file_id){(pt_file_kind)kind, store_id, number};
    return PETAL_OK;
}

/* Reads as much of the file header as the file has. */
static petal_status read_start(const pt_folder *folder, const char *name, uint8_t bytes[PT_FILE_HEADER_SIZE],
                               size_t *size, petal_error *error)
{
    uint64_t file_size = 0;
    TRY(pt_folder_file_size(folder, name, &file_size, error));
    *size = (size_t)PT_MIN(file_size, PT_FILE_HEADER_SIZE);
    /* An empty file is not opened: its maker may have died before it gave anyone else access. */
    return *size ? pt_folder_read(folder, name, 0, bytes, *size, error) : PETAL_OK;
}

petal_status pt_file_header_read(const pt_folder *folder, const char *name, pt_file_id *id,
                                 petal_error *error)
{
    uint8_t bytes[PT_FILE_HEADER_SIZE];
    size_t size = 0;
    TRY(read_start(folder, name, bytes, &size, error));
    const petal_status status = pt_file_header_decode(pt_slice(bytes, size), id, error);
    return pt_error_in_file(error, status, folder, name);
}

petal_status pt_file_header_is_ours(const pt_folder *folder, pt_file_id id, bool *ours, petal_error *error)
{
    uint8_t expected[PT_FILE_HEADER_SIZE];
    uint8_t actual[PT_FILE_HEADER_SIZE];
    size_t size = 0;
    pt_file_header_encode(id, expected);
    TRY(read_start(folder, pt_file_name(id).text, actual, &size, error));
    *ours = true;
    for (size_t i = 0; i < size; i++)
        if (actual[i] != expected[i] && actual[i] != 0)
            *ours = false;
    return PETAL_OK;
}
