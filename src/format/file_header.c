#include "format/file_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAGIC_SIZE 8
#define CHECKED_SIZE (PT_LABEL_SIZE - 4)
#define MAX_DIGITS 18

static const char magics[][MAGIC_SIZE + 1] = {
    [PT_FILE_TABLE] = "petalSST", [PT_FILE_LOG] = "petalWAL", [PT_FILE_MANIFEST] = "petalMAN"};

void pt_label_encode(pt_label label, uint8_t bytes[PT_LABEL_SIZE])
{
    memcpy(bytes, magics[label.kind], MAGIC_SIZE);
    pt_store_u64(bytes + 8, label.store_id);
    pt_store_u64(bytes + 16, label.number);
    pt_store_u32(bytes + 24, PT_FORMAT_VERSION);
    pt_store_u32(bytes + CHECKED_SIZE, (uint32_t)pt_hash(pt_slice(bytes, CHECKED_SIZE)));
}

petal_status pt_label_decode(petal_slice bytes, pt_label *label, petal_error *error)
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
        return pt_error_set(error, PETAL_CORRUPT, "label at offset 0: damaged, or not a Petal file");
    if (reader.failed || checksum != (uint32_t)pt_hash(pt_slice(bytes.data, CHECKED_SIZE)))
        return pt_error_set(error, PETAL_CORRUPT, "label at offset 0: bad checksum");
    if (version != PT_FORMAT_VERSION)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "format version %" PRIu32 " needs a later release than Petal " PETAL_VERSION,
                            version);
    *label = (pt_label){(pt_file_kind)kind, store_id, number};
    return PETAL_OK;
}

pt_name pt_label_name(pt_label label)
{
    pt_name name = {PT_MANIFEST_NAME};
    if (label.kind != PT_FILE_MANIFEST)
        (void)snprintf(name.text, sizeof name.text, "%06" PRIu64 ".%s", label.number,
                       label.kind == PT_FILE_LOG ? "wal" : "sst");
    return name;
}

bool pt_label_parse_name(const char *name, pt_label *label)
{
    const size_t digits = strspn(name, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS)
        return false;
    label->number = strtoull(name, NULL, 10);
    label->kind = strcmp(name + digits, ".wal") == 0 ? PT_FILE_LOG : PT_FILE_TABLE;
    return strcmp(name, pt_label_name(*label).text) == 0;
}

static void collect(void *labels, const char *name)
{
    pt_label label = {0};
    if (pt_label_parse_name(name, &label))
        PT_ARRAY_PUSH(labels, pt_label, &label);
}

int pt_label_order(const void *left, const void *right)
{
    const pt_label *a = left;
    const pt_label *b = right;
    return a->number == b->number ? (int)a->kind - (int)b->kind : a->number < b->number ? -1 : 1;
}

petal_status pt_label_list(const pt_folder *folder, uint64_t store_id, pt_buffer *labels, petal_error *error)
{
    TRY(pt_folder_list(folder, collect, labels, error));
    TRY(pt_buffer_check(labels, error));
    pt_label *all = PT_ARRAY(labels, pt_label);
    const size_t count = PT_ARRAY_COUNT(labels, pt_label);
    if (count)
        qsort(all, count, sizeof *all, pt_label_order);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        all[i].store_id = store_id;
        if (distinct == 0 || pt_label_order(&all[distinct - 1], &all[i]) != 0)
            all[distinct++] = all[i];
    }
    labels->size = distinct * sizeof *all;
    return PETAL_OK;
}

/* Reads as much of the label as the file has. */
static petal_status read_start(const pt_folder *folder, const char *name, uint8_t bytes[PT_LABEL_SIZE],
                               size_t *size, petal_error *error)
{
    uint64_t file_size = 0;
    TRY(pt_folder_file_size(folder, name, &file_size, error));
    *size = (size_t)PT_MIN(file_size, PT_LABEL_SIZE);
    return pt_folder_read(folder, name, 0, bytes, *size, error);
}

petal_status pt_label_read(const pt_folder *folder, const char *name, pt_label *label, petal_error *error)
{
    uint8_t bytes[PT_LABEL_SIZE];
    size_t size = 0;
    TRY(read_start(folder, name, bytes, &size, error));
    const petal_status status = pt_label_decode(pt_slice(bytes, size), label, error);
    return pt_error_in_file(error, status, folder, name);
}

petal_status pt_label_is_ours(const pt_folder *folder, pt_label label, bool *ours, petal_error *error)
{
    uint8_t expected[PT_LABEL_SIZE];
    uint8_t actual[PT_LABEL_SIZE];
    size_t size = 0;
    pt_label_encode(label, expected);
    TRY(read_start(folder, pt_label_name(label).text, actual, &size, error));
    *ours = true;
    for (size_t i = 0; i < size; i++)
        if (actual[i] != expected[i] && actual[i] != 0)
            *ours = false;
    return PETAL_OK;
}
