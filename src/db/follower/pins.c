#include "db/follower/pins.h"

#include <errno.h>

petal_status pt_pin_tables(const pt_version *version, petal_error *error)
{
    for (size_t i = 0; i < pt_version_file_count(version); i++) {
        pt_table *table = version->tables[i];
        petal_error failure;
        if (pt_file_cache_pin(&table->table_set->files, &table->file, &failure) == PETAL_OK)
            continue;
        if (failure.os_error == EMFILE || failure.os_error == ENFILE)
            failure.status = PETAL_BUSY;
        return pt_error_copy(error, &failure);
    }
    return PETAL_OK;
}

/* Only the follower pins and unpins, so it needs no lock to look. */
bool pt_pins_cover(const pt_version *version)
{
    for (size_t i = 0; i < pt_version_file_count(version); i++)
        if (!version->tables[i]->file.pinned)
            return false;
    return true;
}

void pt_pins_try_allow_deletion(pt_reader_locks *locks, pt_table_set *table_set, const pt_version *current,
                                bool is_up_to_date)
{
    if (!locks->defers_deletion)
        return;
    /* Older views may have other tables, which other threads may be freeing. So count the tables before the
     * pins: that can only make it seem that too few are pinned. */
    pt_file_cache *files = &table_set->files;
    const uint64_t tables = pt_counter_get(&table_set->table_count);
    if (tables <= files->limit && pt_pin_tables(current, NULL) == PETAL_OK &&
        pt_file_cache_pinned_count(files) == tables) {
        pt_reader_locks_allow_deletion(locks);
        return;
    }
    for (size_t i = 0;
         is_up_to_date && pt_file_cache_pinned_count(files) && i < pt_version_file_count(current); i++)
        pt_file_cache_unpin(files, &current->tables[i]->file);
}
