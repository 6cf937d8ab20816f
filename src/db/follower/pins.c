#include "db/follower/pins.h"

#include <errno.h>

petal_status pt_reader_lock_take(pt_reader_lock *lock, petal_error *error)
{
    TRY(pt_folder_lock(lock->table_set->folder, PT_LOCK_SHARED, error));
    lock->held = true;
    return PETAL_OK;
}

static void release(pt_reader_lock *lock)
{
    pt_ignore(pt_folder_lock(lock->table_set->folder, PT_LOCK_RELEASE, NULL)); /* Closing is the fallback. */
    lock->held = false;
}

petal_status pt_reader_lock_init(pt_reader_lock *lock, pt_table_set *table_set, petal_error *error)
{
    *lock = (pt_reader_lock){.table_set = table_set};
    /* Destroy and repair look for marks under the exclusive lock, so each either sees ours or is over. */
    TRY(pt_reader_lock_take(lock, error));
    lock->marked = pt_folder_lock(table_set->folder, PT_LOCK_MARK, NULL) == PETAL_OK;
    if (lock->marked)
        release(lock);
    return PETAL_OK;
}

/* Closing the folder would not do: a forked child shares its descriptor. */
void pt_reader_lock_deinit(pt_reader_lock *lock)
{
    if (lock->held)
        release(lock);
    if (lock->marked)
        pt_ignore(pt_folder_lock(lock->table_set->folder, PT_LOCK_UNMARK, NULL)); /* As in release. */
}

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

void pt_reader_lock_try_release(pt_reader_lock *lock, const pt_version *current, bool is_up_to_date)
{
    if (!lock->held || !lock->marked)
        return;
    /* Older views may have other tables, which other threads may be freeing. So count the tables before the
     * pins: that can only make it seem that too few are pinned. */
    pt_file_cache *files = &lock->table_set->files;
    const uint64_t tables = pt_counter_get(&lock->table_set->table_count);
    if (tables <= files->limit && pt_pin_tables(current, NULL) == PETAL_OK &&
        pt_file_cache_pinned_count(files) == tables) {
        release(lock);
        return;
    }
    for (size_t i = 0;
         is_up_to_date && pt_file_cache_pinned_count(files) && i < pt_version_file_count(current); i++)
        pt_file_cache_unpin(files, &current->tables[i]->file);
}
