#include "cache/file_cache.h"

#include <errno.h>

enum { CLOSED = 0, IDLE = 1 };

void pt_file_cache_init(pt_file_cache *cache, const pt_folder *folder, pt_open_mode mode, size_t limit)
{
    *cache = (pt_file_cache){
        .folder = folder, .mode = mode, .limit = limit, .mutex = PT_MUTEX_INIT(PT_RANK_FILE_CACHE)};
    pt_list_init(&cache->open);
}

void pt_file_cache_deinit(pt_file_cache *cache)
{
    PT_ASSERT(cache->count == 0);
    pt_mutex_deinit(&cache->mutex);
}

size_t pt_file_cache_count(pt_file_cache *cache)
{
    pt_mutex_lock(&cache->mutex);
    const size_t count = cache->count;
    pt_mutex_unlock(&cache->mutex);
    return count;
}

static bool use_if_open(pt_cached_file *file)
{
    int state = atomic_load_explicit(&file->state, memory_order_relaxed);
    while (state != CLOSED)
        if (atomic_compare_exchange_weak_explicit(&file->state, &state, state + 1, memory_order_acquire,
                                                  memory_order_relaxed))
            return true;
    return false;
}

static bool close_if_idle(pt_file_cache *cache, pt_cached_file *file)
{
    pt_mutex_assert_held(&cache->mutex);
    int idle = IDLE;
    if (!atomic_compare_exchange_strong(&file->state, &idle, CLOSED))
        return false;
    pt_file_close(&file->file);
    pt_list_remove(&file->link);
    cache->count--;
    return true;
}

/* A file that was read since the last pass over it is spared. */
static void shrink_to(pt_file_cache *cache, size_t count)
{
    count = PT_MAX(count, cache->pinned_count);
    for (size_t steps = 2 * cache->count; steps > 0 && cache->count > count; steps--) {
        pt_cached_file *file = PT_LIST_OWNER(cache->open.next, pt_cached_file, link);
        if (atomic_exchange_explicit(&file->recent, false, memory_order_relaxed) ||
            !close_if_idle(cache, file)) {
            pt_list_remove(&file->link);
            pt_list_append(&cache->open, &file->link);
        }
    }
}

void pt_file_cache_close_idle(pt_file_cache *cache)
{
    pt_mutex_lock(&cache->mutex);
    shrink_to(cache, 0);
    pt_mutex_unlock(&cache->mutex);
}

bool pt_file_cache_rest(pt_file_cache *cache)
{
    pt_mutex_lock(&cache->mutex);
    bool was_read = false;
    for (pt_list *link = cache->open.next; link != &cache->open; link = link->next)
        if (atomic_exchange_explicit(&PT_LIST_OWNER(link, pt_cached_file, link)->recent, false,
                                     memory_order_relaxed))
            was_read = true;
    if (!was_read)
        shrink_to(cache, 0);
    const bool is_empty = cache->count == 0;
    pt_mutex_unlock(&cache->mutex);
    return is_empty;
}

static petal_status open_and_use(pt_file_cache *cache, pt_cached_file *file, petal_error *error)
{
    pt_mutex_assert_held(&cache->mutex);
    if (use_if_open(file))
        return PETAL_OK; /* Another thread was quicker. */
    shrink_to(cache, cache->limit - 1);
    petal_error failure;
    petal_status status =
        pt_file_open_once(&file->file, cache->folder, file->name.text, cache->mode, &failure);
    if (status != PETAL_OK && (failure.os_error == EMFILE || failure.os_error == ENFILE) &&
        cache->count > 0) {
        shrink_to(cache, cache->count / 2); /* The host needs descriptors too. */
        status = pt_file_open_once(&file->file, cache->folder, file->name.text, cache->mode, &failure);
    }
    if (status != PETAL_OK)
        return pt_failure(pt_error_copy(error, &failure));
    pt_list_append(&cache->open, &file->link);
    if (cache->count++ == 0 && cache->on_first_open)
        cache->on_first_open(cache->context);
    atomic_store_explicit(&file->state, IDLE + 1, memory_order_release);
    return PETAL_OK;
}

petal_status pt_file_cache_acquire(pt_file_cache *cache, pt_cached_file *file, petal_error *error)
{
    if (!use_if_open(file)) {
        pt_mutex_lock(&cache->mutex);
        const petal_status opened = open_and_use(cache, file, error);
        pt_mutex_unlock(&cache->mutex);
        TRY(opened);
    }
    atomic_store_explicit(&file->recent, true, memory_order_relaxed);
    return PETAL_OK;
}

void pt_file_cache_release(pt_cached_file *file)
{
    PT_ASSERT(file->state > IDLE); /* It has not been closed under the read. */
    atomic_fetch_sub_explicit(&file->state, 1, memory_order_release);
}

petal_status pt_file_cache_read(pt_file_cache *cache, pt_cached_file *file, uint64_t offset, void *bytes,
                                size_t size, petal_error *error)
{
    TRY(pt_file_cache_acquire(cache, file, error));
    const petal_status status = pt_file_read(&file->file, offset, bytes, size, error);
    pt_file_cache_release(file);
    return status;
}

static petal_status pin(pt_file_cache *cache, pt_cached_file *file, petal_error *error)
{
    pt_mutex_assert_held(&cache->mutex);
    if (cache->pinned_count >= cache->limit)
        return pt_error_set(error, PETAL_BUSY, "%s has more tables than max_open_files", cache->folder->path);
    TRY(open_and_use(cache, file, error));
    pt_file_cache_release(file);
    pt_list_remove(&file->link);
    file->pinned = true;
    cache->pinned_count++;
    return PETAL_OK;
}

petal_status pt_file_cache_pin(pt_file_cache *cache, pt_cached_file *file, petal_error *error)
{
    pt_mutex_lock(&cache->mutex);
    const petal_status status = file->pinned ? PETAL_OK : pin(cache, file, error);
    pt_mutex_unlock(&cache->mutex);
    return status;
}

void pt_file_cache_unpin(pt_file_cache *cache, pt_cached_file *file)
{
    pt_mutex_lock(&cache->mutex);
    if (file->pinned) {
        pt_list_append(&cache->open, &file->link);
        file->pinned = false;
        cache->pinned_count--;
    }
    pt_mutex_unlock(&cache->mutex);
}

size_t pt_file_cache_pinned_count(pt_file_cache *cache)
{
    pt_mutex_lock(&cache->mutex);
    const size_t count = cache->pinned_count;
    pt_mutex_unlock(&cache->mutex);
    return count;
}

void pt_file_cache_forget(pt_file_cache *cache, pt_cached_file *file)
{
    pt_file_cache_unpin(cache, file);
    pt_mutex_lock(&cache->mutex);
    close_if_idle(cache, file);
    pt_mutex_unlock(&cache->mutex);
}
