#include "format/filename.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_DIGITS 18

pt_name pt_file_name(pt_file_id id)
{
    pt_name name = {PT_MANIFEST_NAME};
    if (id.kind != PT_FILE_MANIFEST)
        (void)snprintf(name.text, sizeof name.text, "%06" PRIu64 ".%s", id.number,
                       id.kind == PT_FILE_WAL ? "wal" : "sst");
    return name;
}

bool pt_file_name_parse(const char *name, pt_file_id *id)
{
    const size_t digits = strspn(name, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS)
        return false;
    id->number = strtoull(name, NULL, 10);
    id->kind = strcmp(name + digits, ".wal") == 0 ? PT_FILE_WAL : PT_FILE_TABLE;
    return strcmp(name, pt_file_name(*id).text) == 0;
}

static void collect(void *ids, const char *name)
{
    pt_file_id id = {0};
    if (pt_file_name_parse(name, &id))
        PT_ARRAY_PUSH(ids, pt_file_id, &id);
}

int pt_file_id_compare(const void *left, const void *right)
{
    const pt_file_id *a = left;
    const pt_file_id *b = right;
    return a->number == b->number ? (int)a->kind - (int)b->kind : a->number < b->number ? -1 : 1;
}

petal_status pt_list_files(const pt_folder *folder, uint64_t store_id, pt_buffer *ids, petal_error *error)
{
    TRY(pt_folder_list(folder, collect, ids, error));
    TRY(pt_buffer_check(ids, error));
    pt_file_id *all = PT_ARRAY(ids, pt_file_id);
    const size_t count = PT_ARRAY_COUNT(ids, pt_file_id);
    if (count)
        qsort(all, count, sizeof *all, pt_file_id_compare);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        all[i].store_id = store_id;
        if (distinct == 0 || pt_file_id_compare(&all[distinct - 1], &all[i]) != 0)
            all[distinct++] = all[i];
    }
    ids->size = distinct * sizeof *all;
    return PETAL_OK;
}
