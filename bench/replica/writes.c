/* Single puts through petal_replica_write. Each returns once the log holds it and the replica has applied it.
 */
#include "bench.h"
#include "cli/output.h"

#include <pthread.h>
#include <stdlib.h>

#define MAX_THREADS 16

typedef struct writer {
    pthread_t thread;
    petal_replica *replica;
    uint64_t next_row;
    double deadline;
    buffer latencies; /* Of doubles. */
} writer;

static void *write_until_deadline(void *context)
{
    writer *self = context;
    petal_batch *batch = NULL;
    MUST(petal_batch_new(&batch, &error));
    do {
        char key[KEY_SIZE];
        char value[VALUE_SIZE];
        make_key(self->next_row, key);
        make_value(self->next_row++, value);
        petal_batch_clear(batch);
        MUST(petal_batch_put(batch, NULL, slice_of(key, KEY_SIZE), slice_of(value, VALUE_SIZE), &error));
        const double start = seconds_now();
        MUST(petal_replica_write(self->replica, NULL, batch, &error));
        const double seconds = seconds_now() - start;
        buffer_append(&self->latencies, slice_of(&seconds, sizeof seconds));
        if (petal_get(petal_replica_db(self->replica), NULL, slice_of(key, KEY_SIZE), NULL, NULL) != PETAL_OK)
            stop("a writer cannot read its own write");
    } while (seconds_now() < self->deadline);
    petal_batch_free(batch);
    return NULL;
}

static void measure_threads(const plan *asked, petal_replica *replica, size_t count)
{
    writer writers[MAX_THREADS];
    const double start = seconds_now();
    for (size_t i = 0; i < count; i++) {
        writers[i] = (writer){
            .replica = replica, .next_row = (uint64_t)(count + i) << 32, .deadline = start + asked->seconds};
        if (pthread_create(&writers[i].thread, NULL, write_until_deadline, &writers[i]) != 0)
            stop("cannot start a thread");
    }
    buffer all = {0};
    for (size_t i = 0; i < count; i++) {
        pthread_join(writers[i].thread, NULL);
        buffer_append(&all, buffer_slice(&writers[i].latencies));
        buffer_deinit(&writers[i].latencies);
    }
    const double seconds = seconds_now() - start;
    double *latencies = (double *)(void *)all.data;
    const size_t writes = all.size / sizeof *latencies;
    const double median = quantile(latencies, writes, 0.5);
    print("| %s | %s | %.2f | %.2f |\n", format_counted(count, "thread").text,
          format_count((uint64_t)((double)writes / seconds)).text, 1e3 * median,
          1e3 * quantile(latencies, writes, 0.99));
    buffer_deinit(&all);
}

void measure_writes(const plan *asked)
{
    petal_replica *replica = NULL;
    MUST(petal_replica_open("writer", make_log(asked, "writes"), NULL, &replica, &error));
    print("\n| one put at a time, from | writes a second | median ms | 99th percentile ms "
          "|\n|---|--:|--:|--:|\n");
    measure_threads(asked, replica, 1);
    measure_threads(asked, replica, MAX_THREADS);
    MUST(petal_replica_close(replica, &error));
}
