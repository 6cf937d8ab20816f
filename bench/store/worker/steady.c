/* Seeks beside a writer that never pauses, with compaction on, as a service would have it. The writer puts
 * stored keys again with the values that they have, so every answer can still be checked. */
#include "worker/workloads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PUTS_PER_MILLISECOND 20
#define TIMES_AS_LONG 5 /* As other rows, since what the engine does in the background counts here. */

static atomic_bool must_stop;

static void *write_steadily(void *writer)
{
    while (!must_stop) {
        const uint64_t start = now_ns();
        for (unsigned i = 0; i < PUTS_PER_MILLISECOND; i++)
            put_again(writer);
        const double left = 0.001 - (double)(now_ns() - start) / 1e9;
        sleep_seconds(left > 0 ? left : 0);
    }
    return NULL;
}

void run_steady(trial *self)
{
    take_kept_store(self, AS_LOADED, true);
    trial_open(self);
    uint64_t *ids = allocate_or_stop(self->loaded + 1, sizeof *ids);
    scan_store(self, sum_of_loaded_ids(self), ids);

    client writer = client_begin(self);
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_steadily, &writer) != 0)
        die("cannot start a thread");
    self->plan.seconds *= TIMES_AS_LONG;
    report(self, "steady", time_seeks(self, "steady", ids, true));
    must_stop = true;
    pthread_join(thread, NULL);
    client_end(&writer);
    engine.close(self->db);
    free(ids);
}
