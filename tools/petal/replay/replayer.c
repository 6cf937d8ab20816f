/* A store changes its folder's name as it goes: "start" while it is prepared, the pass's own name while the
 * trace runs, and "end" afterwards. So the paths in strace's output tell whose reads are whose. */
#include "replay/replayer.h"

#include "cli/format.h"
#include "cli/progress.h"
#include "cli/store.h"
#include "inspect/display_names.h"
#include "replay/key_hash.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#define SMALLEST_MEMTABLE 1024

typedef struct store_path {
    char text[PATH_MAX];
} store_path;

static store_path path_of(const replayer *self, const char *name)
{
    store_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", self->folder, name);
    return path;
}

static petal_status move_store(const replayer *self, const char *from, const char *to, petal_error *error)
{
    if (rename(path_of(self, from).text, path_of(self, to).text) != 0)
        return fail_os(error, errno, "cannot rename %s", path_of(self, from).text);
    return PETAL_OK;
}

/* As store_close, and adds the handle's reads to the total. */
static petal_status close_counted(replayer *self, petal_db *db, petal_status status, petal_error *error)
{
    petal_stats *stats = NULL;
    if (status == PETAL_OK)
        status = petal_stats_new(db, &stats, error);
    if (status == PETAL_OK)
        self->table_reads += all_table_reads(&petal_stats_store(stats)->reads);
    petal_stats_free(stats);
    return store_close(db, status, error);
}

petal_options options_for_share(const petal_options *options, double share)
{
    petal_options scaled = *options;
    scaled.create = scaled.no_threads = true;
    scaled.read_only = false;
    if (share >= 1)
        return scaled;
    const uint64_t memtable_size = (uint64_t)((double)options->memtable_size * share);
    scaled.memtable_size = memtable_size > SMALLEST_MEMTABLE ? memtable_size : SMALLEST_MEMTABLE;
    if (options->cache_size != PETAL_NO_CACHE)
        scaled.cache_size = (uint64_t)((double)options->cache_size * share);
    if (scaled.cache_size == 0)
        scaled.cache_size = PETAL_NO_CACHE;
    return scaled;
}

/* Adds up a store's keys and values. If `sample` is not NULL, it puts the sampled ones there. */
static petal_status scan_store(petal_db *db, petal_db *sample, double share, uint64_t *bytes,
                               petal_error *error)
{
    petal_iter *iter = NULL;
    TRY(petal_iter_new(db, PETAL_READ(.skip_cache = true), &iter, error));
    progress bar = progress_start(sample ? "Sampling the store" : "Measuring the store", 0);
    petal_status status = petal_iter_first(iter, error);
    for (uint64_t count = 1; status == PETAL_OK; count++) {
        const petal_slice key = petal_iter_key(iter);
        *bytes += key.size + petal_iter_value(iter).size;
        if (sample && key_is_sampled(key, share))
            status = petal_put(sample, NULL, key, petal_iter_value(iter), error);
        if (status == PETAL_OK)
            status = petal_iter_next(iter, error);
        progress_update(&bar, count);
    }
    progress_finish(&bar);
    petal_iter_free(iter);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status copy_sample(replayer *self, petal_db *from, const petal_options *settings,
                                petal_error *error)
{
    const petal_options options = options_for_share(settings, self->work->share);
    petal_db *sample = NULL;
    uint64_t bytes = 0;
    TRY(petal_open(path_of(self, "onto").text, &options, &sample, error));
    petal_status status = scan_store(from, sample, self->work->share, &bytes, error);
    if (status == PETAL_OK)
        status = petal_flush(sample, error);
    return close_counted(self, sample, status, error);
}

petal_status replayer_init(replayer *self, const petal_options *settings, petal_error *error)
{
    value_source_init(&self->values, self->work->largest_value);
    if (!self->onto)
        return PETAL_OK;
    petal_db *db = NULL;
    TRY(store_open_to_read(self->onto, &db, error));
    if (self->work->share < 1)
        return close_counted(self, db, copy_sample(self, db, settings, error), error);
    ticker *clock = ticker_start("Copying the store");
    const petal_status status = petal_clone(db, path_of(self, "onto").text, error);
    ticker_stop(clock);
    TRY(close_counted(self, db, status, error));
    return petal_detach(path_of(self, "onto").text, error); /* The copy of a replica must take writes too. */
}

void replayer_deinit(replayer *self)
{
    if (self->onto)
        (void)petal_destroy(path_of(self, "onto").text, NULL);
    buffer_deinit(&self->values.bytes);
}

/* A key that the copy of --onto has keeps its own value. */
static petal_status store_batch(replayer *self, petal_db *db, const op_batch *batch, petal_error *error)
{
    const petal_write_options options = *PETAL_WRITE(.if_absent = self->onto != NULL);
    for (const trace_op *op = batch->ops; op < batch->ops + batch->count; op++) {
        const petal_status status =
            petal_put(db, &options, op->key, value_source_take(&self->values, op->value_size), error);
        if (status != PETAL_OK && status != PETAL_EXISTS)
            return status;
        self->stored_first += status == PETAL_OK;
    }
    return PETAL_OK;
}

static petal_status store_existing_keys(replayer *self, petal_db *db, petal_error *error)
{
    spool *existing = &self->work->existing;
    self->stored_first = 0;
    TRY(spool_rewind(existing, error));
    progress bar = progress_start("Storing the keys that came before", existing->records);
    op_batch batch;
    for (uint64_t done = 0; done < existing->records; done += batch.count) {
        TRY(spool_read(existing, &batch, error));
        TRY(store_batch(self, db, &batch, error));
        progress_update(&bar, done);
    }
    progress_finish(&bar);
    return petal_flush(db, error);
}

static petal_status prepare_store(replayer *self, const petal_options *options, petal_error *error)
{
    petal_db *db = NULL;
    if (self->onto) {
        TRY(petal_open(path_of(self, "onto").text, PETAL_OPTIONS(.read_only = true), &db, error));
        TRY(close_counted(self, db, petal_clone(db, path_of(self, "start").text, error), error));
    }
    TRY(petal_open(path_of(self, "start").text, options, &db, error));
    petal_status status = PETAL_OK;
    if (self->onto && self->rewrite) {
        ticker *clock = ticker_start("Compacting the copy");
        status = petal_compact(db, error);
        ticker_stop(clock);
    }
    if (status == PETAL_OK && self->work->existing.records > 0)
        status = store_existing_keys(self, db, error);
    return close_counted(self, db, status, error);
}

/* Every pass leaves the same keys and values, so one scan serves them all. */
static petal_status finish_store(replayer *self, petal_error *error)
{
    if (self->passes++ == 0) {
        petal_db *db = NULL;
        TRY(petal_open(path_of(self, "end").text, PETAL_OPTIONS(.read_only = true, .cache_size = 1 << 20),
                       &db, error));
        TRY(close_counted(self, db, scan_store(db, NULL, 1, &self->live_bytes, error), error));
    }
    return petal_destroy(path_of(self, "end").text, error);
}

petal_status replayer_run(replayer *self, const petal_options *options, replay_pass *counted,
                          petal_error *error)
{
    const petal_options in_force = options_for_share(options, self->work->share);
    const bool has_filters = options->filter != PETAL_FILTER_NONE;
    const char *kind = filter_name(options->filter);
    const phrase name =
        has_filters ? phrase_of("%s-%g", kind, options->filter_bits_per_key) : phrase_of("none");
    const phrase label = has_filters
                             ? phrase_of("Replaying, %s at %g bits", kind, options->filter_bits_per_key)
                             : phrase_of("Replaying, no filters");
    self->values.next = 0;
    TRY(prepare_store(self, &in_force, error));
    TRY(move_store(self, "start", name.text, error));

    petal_db *db = NULL;
    counted->options = *options;
    TRY(petal_open(path_of(self, name.text).text, &in_force, &db, error));
    TRY(close_counted(self, db, pass_run(db, self->work, &self->values, label.text, counted, error), error));

    TRY(move_store(self, name.text, "end", error));
    return finish_store(self, error);
}
