/* What the page draws: the store as it is now, and as it was right after each flush and compaction. */
#include "engine/playground.h"

#include "inspect/display_names.h"

#define AXIS_KEYS 200 /* About so many live keys, evenly spaced, make the scale of the tree's picture. */

static void json_tables(json *out, const petal_stats *stats)
{
    json_open_array(out, "tables");
    const petal_table_stats *table = NULL;
    for (size_t i = 0; (table = petal_stats_table(stats, i)) && table->run != PETAL_NO_RUN; i++) {
        json_open_object(out, NULL);
        json_count(out, "number", table->number);
        json_count(out, "run", table->run);
        json_count(out, "level", table->level);
        json_count(out, "entries", table->entries);
        json_count(out, "bytes", table->file_bytes);
        json_data(out, "smallest", table->smallest);
        json_data(out, "largest", table->largest);
        json_close(out);
    }
    json_close(out);
}

static void json_runs(json *out, const petal_stats *stats)
{
    json_open_array(out, "runs");
    const petal_run_stats *run = NULL;
    for (size_t i = 0; (run = petal_stats_run(stats, i)); i++) {
        json_open_object(out, NULL);
        json_text(out, "name", run_name(stats, run).text);
        json_count(out, "level", run->level);
        json_count(out, "entries", run->entries);
        json_count(out, "bytes", run->table_bytes);
        json_number(out, "bits_per_key", run->bits_per_key);
        json_number(out, "predicted_rate", run->predicted_rate);
        json_close(out);
    }
    json_close(out);
}

static petal_status json_tree(json *out, const session *self, petal_error *error)
{
    petal_stats *stats = NULL;
    TRY(petal_stats_new(self->db, &stats, error));
    const petal_store_stats *store = petal_stats_store(stats);
    json_open_object(out, "tree");
    json_count(out, "sequence", store->sequence);
    json_count(out, "entries", store->entries);
    json_count(out, "tombstones", store->tombstones);
    json_count(out, "table_bytes", store->table_bytes);
    json_count(out, "filter_bytes", store->filter_bytes);
    json_number(out, "bits_per_key", store->bits_per_key);
    json_number(out, "predicted_rate", store->predicted_rate);
    const double second_bits =
        store->filter_keys ? 8.0 * (double)store->second_filter_bytes / (double)store->filter_keys : 0;
    json_number(out, "second_filter_rate",
                petal_filter_rate(PETAL_FILTER_BLOOM, second_bits, store->filter_keys));
    json_count(out, "memtable_entries", store->memtable_entries);
    json_count(out, "memtable_bytes", store->memtable_memory);
    json_count(out, "user_bytes", self->earlier_user_bytes + store->user_bytes);
    json_count(out, "log_bytes", self->earlier_log_bytes + store->log_bytes);
    json_count(out, "flushes", self->flushes);
    json_count(out, "flush_bytes", self->flush_bytes);
    json_count(out, "compactions", self->compactions);
    json_count(out, "compaction_bytes", self->compaction_bytes);
    json_runs(out, stats);
    json_tables(out, stats);
    json_close(out);
    petal_stats_free(stats);
    return PETAL_OK;
}

/* Counts the live keys by a scan, for space amplification. Damage ends the scan, and leaves no count. */
static void json_live_keys(json *out, petal_db *reader)
{
    petal_stats *stats = NULL;
    petal_iter *iter = NULL;
    petal_status status = petal_stats_new(reader, &stats, NULL);
    if (status == PETAL_OK)
        status = petal_iter_new(reader, PETAL_READ(.skip_cache = true), &iter, NULL);
    const petal_store_stats *store = petal_stats_store(stats);
    const uint64_t stride = store ? (store->entries + store->memtable_entries) / AXIS_KEYS + 1 : 1;
    uint64_t keys = 0;
    uint64_t bytes = 0;
    json_open_array(out, "axis");
    if (status == PETAL_OK)
        status = petal_iter_first(iter, NULL);
    for (; status == PETAL_OK; status = petal_iter_next(iter, NULL)) {
        bytes += petal_iter_key(iter).size + petal_iter_value(iter).size;
        if (keys++ % stride == 0) {
            json_open_object(out, NULL);
            json_data(out, "key", petal_iter_key(iter));
            json_close(out);
        }
    }
    json_close(out);
    if (status == PETAL_NOT_FOUND) {
        json_count(out, "live_keys", keys);
        json_count(out, "live_bytes", bytes);
    }
    petal_iter_free(iter);
    petal_stats_free(stats);
}

static petal_status json_file(void *context, const char *path, const char *name, petal_error *error)
{
    json *out = context;
    if (!name_is_log(name) && !strstr(name, ".sst") && strcmp(name, "MANIFEST") != 0)
        return PETAL_OK; /* It has no layout to show. */
    if (file_size(path) == 0)
        return PETAL_OK;
    json_open_object(out, NULL);
    json_text(out, "name", name);
    json_count(out, "bytes", file_size(path));
    if (name_is_log(name))
        TRY(json_log_tail(out, name, error));
    json_close(out);
    return PETAL_OK;
}

static petal_status json_state(json *out, const session *self, petal_error *error)
{
    json_text(out, "version", petal_version());
    json_open_array(out, "files");
    if (!self->stepping) /* Right after a flush or compaction, the folder still has the files that it
                            replaced. */
        TRY(folder_visit(STORE_FOLDER, json_file, out, error));
    json_close(out);
    if (!self->db)
        return PETAL_OK;
    if (self->snapshot)
        json_count(out, "snapshot", self->snapshot_sequence);
    petal_db *reader = NULL;
    if (open_reader(self, &reader, error) == PETAL_OK)
        json_live_keys(out, reader);
    petal_close(reader, NULL);
    return json_tree(out, self, error);
}

petal_status answer_state(const page_request *asked, petal_error *error)
{
    return json_state(asked->out, asked->session, error);
}

static void json_event_tables(json *out, const char *name, const petal_event_table *tables, size_t count)
{
    json_open_array(out, name);
    for (size_t i = 0; i < count; i++) {
        json_open_object(out, NULL);
        json_count(out, "number", tables[i].number);
        json_count(out, "level", tables[i].level);
        json_count(out, "entries", tables[i].entries);
        json_close(out);
    }
    json_close(out);
}

void print_event(void *context, const petal_event *event)
{
    session *self = context;
    if (event->kind == PETAL_EVENT_DROPPED_WRITES)
        self->dropped_writes += event->dropped_writes;
    if (self->ignore_events || event->kind == PETAL_EVENT_STALL ||
        event->kind == PETAL_EVENT_DROPPED_WRITES || event->abandoned)
        return;
    const bool is_flush = event->kind == PETAL_EVENT_FLUSH;
    if (!event->error) {
        *(is_flush ? &self->flushes : &self->compactions) += 1;
        *(is_flush ? &self->flush_bytes : &self->compaction_bytes) += event->bytes_written;
        flips_forget(self, true); /* The work has written a new manifest. */
    }
    json out = json_begin();
    json_text(&out, "event", event->error ? "failure" : is_flush ? "flush" : "compaction");
    json_count(&out, "serial", self->flushes + self->compactions);
    json_text(&out, "reason", event->error ? event->error->message : petal_event_reason_name(event->reason));
    json_count(&out, "bytes_written", event->bytes_written);
    json_event_tables(&out, "inputs", event->inputs, event->input_count);
    json_event_tables(&out, "outputs", event->outputs, event->output_count);
    petal_error ignored; /* The page can show an event without its state. */
    if (self->stepping) {
        json_open_object(&out, "state");
        (void)json_state(&out, self, &ignored);
    }
    json_end(&out);
}
