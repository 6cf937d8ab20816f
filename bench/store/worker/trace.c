/* A recorded workload, from an empty store. The file has a line for each operation, "get,KEY" or "put,KEY",
 * perhaps under the header "op,key"; `petal replay` reads the same. Values are the benchmark's usual ones.
 *
 * The reads are the calls of the thread that runs the trace, so they leave compactions out. Both Petal and
 * RocksDB keep their filters beside the cache. RocksDB keeps its indexes there too, and loads both on other
 * threads, while Petal's indexes and second filters share its cache and count among its reads. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define OPERATION_SIZE 4 /* With its comma. */

typedef struct step {
    char *key;
    size_t key_size;
    size_t line;
    uint64_t id; /* The same for equal keys, and below the number of steps. */
    bool is_put;
} step;

typedef struct trace {
    step *steps;
    size_t count, next;
    uint32_t *versions; /* By id. 0 for a key that is absent. */
} trace;

static petal_slice key_of(const step *self)
{
    return pt_slice(self->key, self->key_size);
}

static void add_step(trace *self, const char *path, size_t line, const char *text)
{
    const bool is_put = strncmp(text, "put,", OPERATION_SIZE) == 0;
    if ((!is_put && strncmp(text, "get,", OPERATION_SIZE) != 0) || !text[OPERATION_SIZE])
        die("%s: line %zu is not \"get,KEY\" or \"put,KEY\"", path, line);
    if ((self->count & (self->count + 1)) == 0)
        self->steps = realloc(self->steps, 2 * (self->count + 1) * sizeof *self->steps);
    char *key = strdup(text + OPERATION_SIZE);
    if (!self->steps || !key)
        die("out of memory");
    self->steps[self->count++] = (step){key, strlen(key), line, 0, is_put};
}

static void read_steps(trace *self, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        die("%s: %s", path, strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    for (size_t line = 1; getline(&text, &capacity, file) >= 0; line++) {
        text[strcspn(text, "\r\n")] = '\0';
        const char *start = text + (line == 1 && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        if (*start && strcmp(start, "op,key") != 0)
            add_step(self, path, line, start);
    }
    if (ferror(file))
        die("%s: %s", path, strerror(errno));
    if (self->count == 0)
        die("%s has no operations", path);
    free(text);
    fclose(file);
}

static int by_key(const void *a, const void *b)
{
    return pt_slice_compare(key_of(a), key_of(b));
}

static int by_line(const void *a, const void *b)
{
    return (((const step *)a)->line > ((const step *)b)->line) -
           (((const step *)a)->line < ((const step *)b)->line);
}

static void number_keys(trace *self)
{
    qsort(self->steps, self->count, sizeof *self->steps, by_key);
    for (size_t i = 1; i < self->count; i++)
        self->steps[i].id = self->steps[i - 1].id + (by_key(&self->steps[i - 1], &self->steps[i]) != 0);
    qsort(self->steps, self->count, sizeof *self->steps, by_line);
}

static void take_step(client *self)
{
    trace *recorded = self->trial->data;
    const step *next = &recorded->steps[recorded->next++];
    uint32_t *version = &recorded->versions[next->id];
    if (next->is_put) {
        value_bytes room;
        engine.put(self->session, key_of(next), make_value(&room, id_of(next->id), ++*version));
        return;
    }
    petal_slice value;
    const bool found = engine.get(self->session, key_of(next), &value);
    expect(found == (*version > 0), found ? "an absent key is present" : "a stored key is absent");
    expect(!found || is_value(value, id_of(next->id), *version), "a key has the wrong value");
}

/* Only this thread's reads count, since compactions make theirs on others. Gives an operation's time. */
static double replay(trial *self, trace *recorded, size_t memtable_size, size_t cache_size,
                     const char *reads_row)
{
    self->settings.memtable_size = memtable_size;
    self->settings.cache_size = cache_size;
    recorded->next = 0;
    recorded->versions = allocate_or_stop(recorded->count, sizeof *recorded->versions);
    trial_open(self);
    const uint64_t before = kernel_thread_read_calls() + 1; /* That was one too. */
    const double mean = repeat(self, take_step, recorded->count, NULL);
    const uint64_t reads = kernel_thread_read_calls() - before;
    if (!engine.reads_through_map)
        report(self, reads_row, (double)reads);
    trial_close(self);
    remove_folder(self->path);
    free(recorded->versions);
    return mean;
}

void run_trace(trial *self)
{
    trace recorded = {0};
    read_steps(&recorded, self->plan.trace);
    number_keys(&recorded);
    self->data = &recorded;
    self->settings.most_bytes = recorded.count * (KEY_SIZE + VALUE_SIZE);
    report(self, "trace", replay(self, &recorded, MIB / 4, MIB / 2, "trace_reads"));
    replay(self, &recorded, MIB, MIB, "trace_large");
    replay(self, &recorded, MIB, MIB / 4, "trace_small_cache");
    self->data = NULL;
    for (size_t i = 0; i < recorded.count; i++)
        free(recorded.steps[i].key);
    free(recorded.steps);
}
