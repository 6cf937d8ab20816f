#include "wal/synced.h"

#include "base/hash.h"
#include "base/slice.h"

#define CHECKED_SIZE (PT_SYNCED_SIZE - 8)

pt_synced pt_synced_read(const pt_folder *folder)
{
    uint8_t bytes[PT_SYNCED_SIZE];
    if (pt_folder_read(folder, PT_SYNCED_NAME, 0, bytes, sizeof bytes, NULL) != PETAL_OK ||
        pt_load_u64(bytes + CHECKED_SIZE) != pt_hash(pt_slice(bytes, CHECKED_SIZE)))
        return (pt_synced){0};
    return (pt_synced){pt_load_u64(bytes), pt_load_u64(bytes + 8), pt_load_u64(bytes + 16)};
}

void pt_synced_write(pt_file *file, const pt_folder *folder, pt_synced synced)
{
    uint8_t bytes[PT_SYNCED_SIZE];
    pt_store_u64(bytes, synced.open_id);
    pt_store_u64(bytes + 8, synced.wal);
    pt_store_u64(bytes + 16, synced.sequence);
    pt_store_u64(bytes + CHECKED_SIZE, pt_hash(pt_slice(bytes, CHECKED_SIZE)));
    if (file->folder || pt_file_open(file, folder, PT_SYNCED_NAME, PT_OPEN_UPDATE, NULL) == PETAL_OK)
        pt_ignore(pt_file_write(file, 0, pt_slice(bytes, sizeof bytes), NULL));
}
