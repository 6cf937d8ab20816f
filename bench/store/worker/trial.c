#include "worker/trial.h"

#include "worker/data.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#define INDEXES_PER_CLIENT (UINT64_C(1) << 40)
#define OPERATIONS_PER_CLOCK_READ 64
#define KEYS_PER_LATENCY 250 /* A row times one operation by itself for so many keys of the main store. */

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
    if (!self->settings.frozen)
        trial_finish_writes(self);
    engine.close(self->db);
    self->db = NULL;
}

void trial_finish_writes(const trial *self)
{
    engine.flush(self->db);
    engine.wait_idle(self->db);
}

void trial_read_frozen(trial *self, void (*reads)(trial *self))
{
    self->settings.frozen = true;
    trial_open(self);
    const uint64_t size = data_file_bytes(self->path);
    reads(self);
    if (data_file_bytes(self->path) != size)
        die("the engine changed its tables while reads were being timed");
    trial_close(self);
    self->settings.frozen = false;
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

void await_turn(const char *row)
{
    printf("turn %s\n", row);
    fflush(stdout);
    raise(SIGSTOP);
}

void report_repeats(trial *self, const char *row, operation *work, uint64_t count, unsigned keys)
{
    double sum = 0;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        await_turn(row);
        sum += repeat(self, work, count / TURNS + 1, NULL);
    }
    report(self, row, sum / TURNS / keys);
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

/* Gives the number of operations. */
static uint64_t race_until(uint64_t deadline, client *clients, size_t count, operation *work)
{
    racer racers[MAX_THREADS];
    if (count < 1 || count > MAX_THREADS)
        die("a race takes 1 to %d threads", MAX_THREADS);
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
    return done;
}

double race(const char *row, client *clients, size_t count, operation *work, histogram *latencies)
{
    trial *self = clients->trial;
    const uint64_t turn_ns = (uint64_t)(self->plan.seconds * 1e9 / TURNS);
    uint64_t ns = 0, done = 0;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        await_turn(row);
        race_until(now_ns() + turn_ns / 2, clients, count, work); /* The others have had the CPU's caches. */
        const uint64_t start = now_ns();
        done += race_until(start + turn_ns, clients, count, work);
        ns += now_ns() - start;
        if (latencies)
            repeat(self, work, self->plan.keys / KEYS_PER_LATENCY / TURNS + 1, latencies);
    }
    return (double)ns / (double)done;
}

double reads_per_call(trial *self, operation *work, uint64_t count)
{
    const uint64_t before = kernel_thread_read_calls() + 1; /* That was one too. */
    repeat(self, work, count, NULL);
    return (double)(kernel_thread_read_calls() - before) / (double)count;
}

double time_pass(trial *self, const char *row, operation *work, uint64_t warm_up, size_t threads,
                 histogram *latencies)
{
    if (warm_up > 0)
        repeat(self, work, warm_up, NULL);
    client clients[MAX_THREADS];
    for (size_t i = 0; i < threads; i++)
        clients[i] = client_begin(self);
    const double mean = race(row, clients, threads, work, latencies);
    for (size_t i = 0; i < threads; i++)
        client_end(&clients[i]);
    return mean;
}

void report_pass(trial *self, const char *row, operation *work, uint64_t warm_up)
{
    report(self, row, time_pass(self, row, work, warm_up, 1, NULL));
}

void report(const trial *self, const char *row, double value)
{
    printf("%s %s %.9g\n", row, states[self->state].name, value);
}
