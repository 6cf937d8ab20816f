#include "worker/trial.h"

#include "worker/data.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define INDEXES_PER_CLIENT (UINT64_C(1) << 40)
#define OPERATIONS_PER_CLOCK_READ 64

bool trial_wants(const trial *self, workload_id workload)
{
    return self->plan.workloads & BIT(workload);
}

void trial_open(trial *self)
{
    self->db = engine.open(self->path, &self->settings);
}

void trial_close(trial *self)
{
    engine.close(self->db);
    self->db = NULL;
}

void trial_rest(const trial *self)
{
    engine.wait_idle(self->db);
    const int folder = open(self->path, O_RDONLY | O_CLOEXEC);
    if (folder < 0 || syncfs(folder) != 0)
        die("cannot sync %s", self->path);
    close(folder);
}

uint64_t trial_settling_lookups(const trial *self)
{
    return PT_MIN(self->plan.keys, 200000);
}

void trial_settle(trial *self, operation *get_absent)
{
    repeat(self, get_absent, trial_settling_lookups(self), NULL);
    sleep_seconds(self->plan.pause);
    trial_rest(self);
}

client client_begin(trial *owner)
{
    const uint64_t first = FIRST_ABSENT_INDEX + owner->clients++ * INDEXES_PER_CLIENT;
    return (client){owner, engine.begin(owner->db), .random = pt_mix(first), first, first};
}

void client_end(client *self)
{
    engine.end(self->session);
    self->session = NULL;
}

double repeat(trial *self, operation *work, uint64_t count, histogram *latencies)
{
    client one = client_begin(self);
    const uint64_t start = now_ns();
    uint64_t before = start;
    for (uint64_t i = 0; i < count; i++) {
        work(&one);
        if (latencies) {
            const uint64_t after = now_ns();
            histogram_add(latencies, after - before);
            before = after;
        }
    }
    const double mean = (double)(now_ns() - start) / (double)count;
    client_end(&one);
    return mean;
}

typedef struct racer {
    pthread_t thread;
    client *client;
    operation *work;
    uint64_t deadline, done;
} racer;

static void *run_racer(void *argument)
{
    racer *self = argument;
    const unsigned burst = self->client->trial->settings.sync ? 1 : OPERATIONS_PER_CLOCK_READ;
    uint64_t done = 0;
    do {
        for (unsigned i = 0; i < burst; i++)
            self->work(self->client);
        done += burst;
    } while (now_ns() < self->deadline);
    self->done = done;
    return NULL;
}

double race(const trial *self, client *clients, size_t count, operation *work)
{
    racer racers[MAX_THREADS];
    if (count < 1 || count > MAX_THREADS)
        die("a race takes 1 to %d threads", MAX_THREADS);
    const uint64_t start = now_ns();
    const uint64_t deadline = start + (uint64_t)(self->plan.seconds * 1e9);
    for (size_t i = 0; i < count; i++) {
        racers[i] = (racer){.client = &clients[i], .work = work, .deadline = deadline};
        if (i > 0 && pthread_create(&racers[i].thread, NULL, run_racer, &racers[i]) != 0)
            die("cannot start a thread");
    }
    run_racer(&racers[0]);
    uint64_t done = racers[0].done;
    for (size_t i = 1; i < count; i++) {
        pthread_join(racers[i].thread, NULL);
        done += racers[i].done;
    }
    return (double)(now_ns() - start) / (double)done;
}

double time_reads(trial *self, operation *work, uint64_t warm_up, size_t threads)
{
    repeat(self, work, warm_up, NULL);
    engine.wait_idle(self->db);
    client clients[MAX_THREADS];
    for (size_t i = 0; i < threads; i++)
        clients[i] = client_begin(self);
    const double mean = race(self, clients, threads, work);
    for (size_t i = 0; i < threads; i++)
        client_end(&clients[i]);
    return mean;
}

void report(const char *row, double value)
{
    printf("%s %.9g\n", row, value);
}

void report_percentiles(const char *row, const histogram *latencies)
{
    printf("%s_p99 %.9g\n", row, histogram_percentile(latencies, 99));
    printf("%s_p999 %.9g\n", row, histogram_percentile(latencies, 99.9));
}
