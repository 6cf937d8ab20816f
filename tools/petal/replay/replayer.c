/* A store changes its folder's name as it goes: "start" while it is prepared, the pass's own name while the
 * trace runs, and "end" afterwards. So the paths in strace's output tell whose reads are whose. */
#include "replay/replayer.h"

#include "cli/progress.h"
#include "cli/store.h"
#include "inspect/display_names.h"
#include "measure/hash.h"
#include "measure/saving.h"
#include "measure/scratch.h"
#include "system/system.h"

#include <errno.h>
#include <math.h>

#define SMALLEST_MEMTABLE 1024
#define LEVEL_RATIO 10
#define USUAL_LEVEL0_RUNS 2

petal_options options_for_share(const petal_options *options, double share)
{
    petal_options scaled = *options;
    scaled.create = scaled.no_threads = true;
    scaled.read_only = false;
    scaled.memtable_size = (uint64_t)fmax((double)options->memtable_size * share, SMALLEST_MEMTABLE);
    const uint64_t cache_size = (uint64_t)((double)cache_bytes(options) * share);
    scaled.cache_size = cache_size ? cache_size : PETAL_NO_CACHE;
    return scaled;
}

static petal_status open_copy(const char *name, const petal_options *options, uint64_t time, petal_db **db,
                              petal_error *error)
{
    TRY(petal_open(scratch_path_of(name).text, options, db, error));
    return petal_set_time(*db, time, error);
}

/* As store_close, and adds the handle's reads to the total. */
static petal_status close_counted(replayer *self, petal_db *db, petal_status status, petal_error *error)
{
    return store_close(db, status == PETAL_OK ? add_table_reads(db, &self->table_reads, error) : status,
                       error);
}

static petal_status move_store(const char *from, const char *to, petal_error *error)
{
    if (!system_rename(scratch_path_of(from).text, scratch_path_of(to).text))
        return fail_os(error, errno, "cannot rename %s", scratch_path_of(from).text);
    return PETAL_OK;
}

/* ---- Dealing a store's keys into runs ---- */

/* Runs from the oldest on. A key goes to one of them, by its hash. */
typedef struct deal {
    size_t runs;
    double share, total, weights[MOST_RUNS];
    petal_ingest *ingests[MOST_RUNS];
} deal;

/* Each level has a tenth of the one below, down to about a memtable. */
static size_t usual_levels(uint64_t bytes, uint64_t memtable_size)
{
    return 1 + (size_t)fmax(log((double)bytes / (double)memtable_size) / log(LEVEL_RATIO), 0);
}

size_t usual_runs(uint64_t bytes, uint64_t memtable_size)
{
    return usual_levels(bytes, memtable_size) + USUAL_LEVEL0_RUNS;
}

/* As the store has them; or so many, of which those above the levels have a memtable each. */
static petal_status weigh_runs(deal *self, petal_db *db, size_t runs, uint64_t memtable_size,
                               petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(db, &stats, error));
    const size_t own = (size_t)petal_stats_store(stats)->runs;
    const uint64_t bytes = stats_raw_bytes(stats) + 1;
    self->runs = runs ? runs : own > MOST_RUNS ? MOST_RUNS : own + (own == 0);
    for (size_t i = 0; i < self->runs; i++) {
        self->weights[i] = !runs ? (own ? (double)petal_stats_run(stats, own - 1 - i)->entries : 1)
                           : i < usual_levels(bytes, memtable_size)
                               ? pow(LEVEL_RATIO, -(double)i)
                               : fmin((double)memtable_size / (double)bytes, 1);
        self->total += self->weights[i];
    }
    petal_stats_free(stats);
    return PETAL_OK;
}

static petal_status deal_entry(void *context, const petal_iter *iter, petal_error *error)
{
    const deal *self = context;
    const petal_slice key = petal_iter_key(iter);
    size_t run = 0;
    for (double place = share_of_hash(key_hash(key)) * self->total;
         run + 1 < self->runs && (place -= self->weights[run]) >= 0;)
        run++;
    return key_is_sampled(key, self->share)
               ? petal_ingest_put(self->ingests[run], PETAL_WRITE(.expires_at = petal_iter_expiry(iter)), key,
                                  petal_iter_value(iter), error)
               : PETAL_OK;
}

static petal_status deal_store(replayer *self, petal_db *from, const petal_options *settings,
                               petal_error *error)
{
    deal into = {.share = self->player.work->share};
    TRY(weigh_runs(&into, from, self->runs, settings->memtable_size, error));
    petal_options options = options_for_share(settings, into.share);
    options.manual_compaction = true;
    petal_db *db = NULL;
    petal_status status = open_copy("onto", &options, self->player.start_time, &db, error);
    for (size_t i = 0; i < into.runs && status == PETAL_OK; i++)
        status = petal_ingest_new(db, NULL, &into.ingests[i], error);
    if (status == PETAL_OK)
        status = store_scan(from, PETAL_READ(.skip_cache = true), "Copying the store", 0, deal_entry, &into,
                            error);
    for (size_t i = 0; i < into.runs; i++) {
        if (status == PETAL_OK)
            status = petal_ingest_commit(into.ingests[i], error);
        petal_ingest_free(into.ingests[i]);
    }
    return close_counted(self, db, status, error);
}

/* ---- Passes ---- */

petal_status replayer_init(replayer *self, const petal_options *settings, petal_error *error)
{
    if (!self->onto)
        return PETAL_OK;
    petal_db *db = NULL;
    TRY(store_open_to_read(self->onto, &db, error));
    if (self->runs || self->player.work->share < 1)
        return close_counted(self, db, deal_store(self, db, settings, error), error);
    ticker_start("Copying the store");
    const petal_status status = ticker_stop(petal_clone(db, scratch_path_of("onto").text, error));
    TRY(close_counted(self, db, status, error));
    return petal_detach(scratch_path_of("onto").text,
                        error); /* The copy of a replica must take writes too. */
}

void replayer_deinit(replayer *self)
{
    if (self->onto)
        (void)petal_destroy(scratch_path_of("onto").text, NULL);
    buffer_deinit(&self->player.random);
}

typedef struct storing {
    replayer *replayer;
    petal_db *db;
} storing;

/* A key that the copy of --onto has keeps its own value. */
static petal_status store_first(void *context, const trace_op *op, petal_error *error)
{
    const storing *to = context;
    const petal_status status =
        petal_put(to->db, PETAL_WRITE(.if_absent = to->replayer->onto != NULL), op->key,
                  player_take_value(&to->replayer->player, op->value_size), error);
    to->replayer->stored_first += status == PETAL_OK;
    return status == PETAL_EXISTS ? PETAL_OK : status;
}

static petal_status prepare_store(replayer *self, petal_options options, petal_error *error)
{
    petal_db *db = NULL;
    spool *existing = &self->player.work->existing;
    if (self->onto) {
        TRY(petal_open(scratch_path_of("onto").text, PETAL_OPTIONS(.read_only = true), &db, error));
        TRY(close_counted(self, db, petal_clone(db, scratch_path_of("start").text, error), error));
    }
    options.manual_compaction = existing->records == 0; /* So that the copy keeps its tree. */
    petal_status status = open_copy("start", &options, self->player.start_time, &db, error);
    if (status == PETAL_OK && self->rewrite) {
        ticker_start("Rewriting the copy");
        status = ticker_stop(petal_rewrite_tables(db, error));
    }
    self->stored_first = self->player.next_random = 0;
    if (status == PETAL_OK)
        status = spool_visit(existing, "Storing the keys that came before", store_first, &(storing){self, db},
                             error);
    return close_counted(self, db, status == PETAL_OK ? petal_flush(db, error) : status, error);
}

static petal_status add_entry_size(void *bytes, const petal_iter *iter, petal_error *error)
{
    (void)error;
    *(uint64_t *)bytes += petal_iter_key(iter).size + petal_iter_value(iter).size;
    return PETAL_OK;
}

petal_status replayer_run(replayer *self, const petal_options *options, replay_pass *counted,
                          petal_error *error)
{
    const petal_options in_force = options_for_share(options, self->player.work->share);
    const phrase name = options->filter == PETAL_FILTER_NONE
                            ? phrase_of("none")
                            : phrase_of("%s-%g", filter_name(options->filter), options->filter_bits_per_key);
    TRY(prepare_store(self, in_force, error));
    TRY(move_store("start", name.text, error));
    petal_db *db = NULL;
    counted->options = *options;
    petal_status status = open_copy(name.text, &in_force, self->player.start_time, &db, error);
    if (status == PETAL_OK)
        status = pass_run(&self->player, db, phrase_of("Replaying, %s", name.text).text, counted, error);
    TRY(close_counted(self, db, status, error));
    TRY(move_store(name.text, "end", error));

    if (self->passes++ == 0) { /* Every pass leaves the same keys and values, so one scan serves them all. */
        status = open_copy("end", PETAL_OPTIONS(.read_only = true, .no_threads = true, .cache_size = 1 << 20),
                           self->player.start_time + self->player.work->duration, &db, error);
        TRY(close_counted(self, db,
                          status == PETAL_OK
                              ? store_scan(db, PETAL_READ(.skip_cache = true), "Measuring the store", 0,
                                           add_entry_size, &self->live_bytes, error)
                              : status,
                          error));
    }
    return petal_destroy(scratch_path_of("end").text, error);
}
