#include "db/directory/file_numbers.h"

#include "wal/wal.h"

static petal_status find_a_record(const pt_folder *folder, pt_file_id id, petal_error *error)
{
    const pt_name name = pt_file_name(id);
    uint64_t size = 0;
    TRY(pt_folder_file_size(folder, name.text, &size, error));
    if (size <= PT_FILE_HEADER_SIZE)
        return PETAL_NOT_FOUND;
    pt_wal_reader wal;
    pt_wal_record record;
    petal_status status = pt_wal_reader_open(&wal, folder, name.text, id, size, error);
    if (status == PETAL_OK)
        status = pt_wal_read(&wal, &record, error);
    pt_wal_reader_close(&wal);
    return status;
}

petal_status pt_file_prove_ours(const pt_folder *folder, pt_file_id id, bool is_near, petal_error *error)
{
    bool has_part_of_header = false;
    if (is_near)
        TRY(pt_file_header_is_ours(folder, id, &has_part_of_header, error));
    if (has_part_of_header)
        return PETAL_OK;
    pt_file_id found;
    const petal_status status = pt_file_header_read(folder, pt_file_name(id).text, &found, error);
    if (status == PETAL_OK && found.store_id == id.store_id && pt_file_id_compare(&found, &id) == 0)
        return PETAL_OK;
    if (status != PETAL_CORRUPT)
        TRY(status);
    return id.kind == PT_FILE_WAL ? find_a_record(folder, id, error) : PETAL_NOT_FOUND;
}

static petal_status pass_numbers(const pt_folder *folder, const pt_buffer *ids, uint64_t *next_number,
                                 pt_buffer *foreign, petal_error *error)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(ids, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(ids, const pt_file_id)[i];
        if (!pt_file_number_in_reach(id.number, *next_number))
            break;
        const petal_status status = pt_file_number_is_near(id.number, *next_number)
                                        ? PETAL_OK
                                        : pt_file_prove_ours(folder, id, false, error);
        if (status == PETAL_NOT_FOUND) {
            PT_ARRAY_PUSH(foreign, pt_file_id, &id);
            continue;
        }
        TRY(status);
        *next_number = PT_MAX(*next_number, id.number + 1);
        foreign->size = 0;
    }
    return pt_buffer_check(foreign, error);
}

petal_status pt_pass_used_numbers(const pt_folder *folder, uint64_t store_id, uint64_t *next_number,
                                  pt_buffer *foreign, petal_error *error)
{
    pt_buffer ids = {0};
    petal_status status = pt_list_files(folder, store_id, &ids, error);
    if (status == PETAL_OK)
        status = pass_numbers(folder, &ids, next_number, foreign, error);
    pt_buffer_deinit(&ids);
    return status;
}
