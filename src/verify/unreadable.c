#include "verify/unreadable.h"

#include <errno.h>

#define SECTOR_SIZE 512
#define FILLER 0xA5 /* Zeros could pass for a torn write, or be the very bytes that were lost. */

typedef struct probe {
    const pt_folder *folder;
    const char *suspect;
    bool has_read;
} probe;

static void try_to_read(void *context, const char *name)
{
    probe *self = context;
    pt_file_id id;
    pt_file file;
    uint8_t byte = 0;
    if (self->has_read || strcmp(name, self->suspect) == 0 ||
        (strcmp(name, PT_MANIFEST_NAME) != 0 && !pt_file_name_parse(name, &id)) ||
        pt_file_open(&file, self->folder, name, PT_OPEN_READ, NULL) != PETAL_OK)
        return;
    self->has_read = pt_file_read_plainly(&file, 0, &byte, 1, NULL) == PETAL_OK;
    pt_file_close(&file);
}

/* File systems with checksums of their own give EBADMSG. */
static bool is_device_error(const petal_error *failure)
{
    return failure->os_error == EIO || failure->os_error == EBADMSG;
}

bool pt_is_bad_sector(const pt_folder *folder, const char *name, const petal_error *failure)
{
    probe self = {folder, name, false};
    return is_device_error(failure) && pt_folder_list(folder, try_to_read, &self, NULL) == PETAL_OK &&
           self.has_read;
}

const pt_unreadable_file *pt_verifier_find_unreadable(const pt_verifier *verifier, const char *name)
{
    const pt_unreadable_file *files = PT_ARRAY(&verifier->unreadable, const pt_unreadable_file);
    for (size_t i = 0; i < PT_ARRAY_COUNT(&verifier->unreadable, pt_unreadable_file); i++)
        if (strcmp(files[i].name.text, name) == 0)
            return &files[i];
    return NULL;
}

static petal_status read_around(void *context, const pt_file *file, uint64_t offset, void *bytes, size_t size,
                                petal_error *error)
{
    pt_verifier *verifier = context;
    petal_error failure;
    if (pt_file_read_plainly(file, offset, bytes, size, &failure) == PETAL_OK)
        return PETAL_OK;
    if (!is_device_error(&failure))
        return pt_error_copy(error, &failure);

    const uint64_t first_sector = offset / SECTOR_SIZE;
    const uint64_t last_sector = (offset + size - 1) / SECTOR_SIZE;
    if (first_sector < last_sector) {
        const size_t half = (size_t)((first_sector + last_sector + 1) / 2 * SECTOR_SIZE - offset);
        TRY(read_around(verifier, file, offset, bytes, half, error));
        return read_around(verifier, file, offset + half, (uint8_t *)bytes + half, size - half, error);
    }
    if (pt_file_read_plainly(file, offset, bytes, size, &failure) == PETAL_OK)
        return PETAL_OK;
    if (!pt_is_bad_sector(file->folder, file->name.text, &failure))
        return pt_error_copy(error, &failure);
    memset(bytes, FILLER, size);
    const pt_unreadable_file found = {file->name, offset};
    if (!pt_verifier_find_unreadable(verifier, file->name.text))
        PT_ARRAY_PUSH(&verifier->unreadable, pt_unreadable_file, &found);
    return pt_buffer_check(&verifier->unreadable, error);
}

void pt_verifier_tolerate_bad_sectors(pt_verifier *verifier)
{
    verifier->folder.reader = read_around;
    verifier->folder.reader_context = verifier;
}

/* In a WAL, filler may look like a torn tail. But an open would stop at the I/O error, so it is damage. */
void pt_verifier_report_unreadable(pt_verifier *verifier)
{
    for (size_t i = 0; i < PT_ARRAY_COUNT(&verifier->files, pt_file_id); i++) {
        const pt_file_id id = PT_ARRAY(&verifier->files, const pt_file_id)[i];
        const pt_unreadable_file *file = pt_verifier_find_unreadable(verifier, pt_file_name(id).text);
        if (file && (id.kind == PT_FILE_WAL ? id.number >= verifier->manifest.state.first_wal
                                            : pt_verifier_is_damaged(verifier, id)))
            pt_verifier_damage(verifier, id, file->offset, PT_BAD_SECTOR);
    }
}
