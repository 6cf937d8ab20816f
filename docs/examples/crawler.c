/* A crawler's frontier. Four threads share one store and have no lock of their own, and a monitor in a second
 * process follows their progress. Every page is fetched exactly once. The keys are tuples:
 *
 *   ("seen", page)      the page has been queued, now or earlier
 *   ("queue", page)     it has still to be fetched
 *   ("lease", page)     a worker is on it; the lease expires if that worker dies
 *   ("host", host)      a counter of the pages done on one host
 *   ("done", 0)         a counter of all pages done
 *   ("fetches", page)   a counter, kept only to prove that no page is fetched twice */
#include "example.h"

#include <petal/tuple.h>

#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 5000, HOSTS = 16, WORKERS = 4, LEASE_MS = 600000 };

typedef struct worker {
    pthread_t thread;
    petal_db *db;
    char name[16];
    int64_t page; /* The one that it has leased. */
    petal_buffer key, queue_prefix;
    petal_batch *batch;
} worker;

/* The result is good until the buffer's next use. */
static petal_slice key_of(petal_buffer *key, const char *kind, int64_t number)
{
    MUST(petal_tuple_encode(PETAL_TUPLE(petal_element_str(kind), petal_element_int(number)), key, &error));
    return (petal_slice){key->data, key->size};
}

static int64_t read_counter(petal_db *db, const char *kind, int64_t number)
{
    petal_buffer key = {0};
    petal_buffer value = {0};
    const int64_t count =
        is_stored(db, key_of(&key, kind, number), &value) ? strtoll(value.data, NULL, 10) : 0;
    petal_buffer_free(&key);
    petal_buffer_free(&value);
    return count;
}

static void pause_for(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

/* ---- The workers ---- */

/* A condition: of all the workers that find a link to this page, one queues it. */
static void discover(worker *self, int64_t page)
{
    petal_batch_clear(self->batch);
    MUST(petal_batch_expect_absent(self->batch, key_of(&self->key, "seen", page), &error));
    MUST(petal_batch_put(self->batch, NULL, key_of(&self->key, "seen", page), petal_str(""), &error));
    MUST(petal_batch_put(self->batch, NULL, key_of(&self->key, "queue", page), petal_str(""), &error));
    petal_status status = PETAL_OK;
    MUST((status = petal_write(self->db, NULL, self->batch, &error)) == PETAL_CONFLICT ? PETAL_OK : status);
}

/* A transaction: leases the first page in the queue that no one else has. PETAL_NOT_FOUND if there is none.
 */
static petal_status lease_a_page(petal_txn *txn, void *context, petal_error *error)
{
    worker *self = context;
    const petal_slice prefix = {self->queue_prefix.data, self->queue_prefix.size};
    const petal_write_options *lease = PETAL_WRITE(.if_absent = true, .ttl_ms = LEASE_MS);
    petal_iter *queue = NULL;
    petal_status status = petal_txn_iter_new(txn, PETAL_READ(.prefix = prefix), &queue, error);
    if (status == PETAL_OK)
        status = petal_iter_first(queue, error);
    while (status == PETAL_OK) {
        petal_element elements[2];
        size_t count = 0;
        status = petal_tuple_decode(petal_iter_key(queue), 2, elements, &count, &self->key, error);
        if (status != PETAL_OK)
            break;
        self->page = elements[1].int_value;
        status =
            petal_txn_put(txn, lease, key_of(&self->key, "lease", self->page), petal_str(self->name), error);
        if (status != PETAL_EXISTS)
            break;
        status = petal_iter_next(queue, error);
    }
    petal_iter_free(queue);
    return status;
}

/* Stands in for the network. Each page links to two below it in a tree, and to one that others link to too.
 */
static void fetch(worker *self)
{
    MUST(petal_add(self->db, NULL, key_of(&self->key, "fetches", self->page), 1, NULL, &error));
    const int64_t links[] = {(2 * self->page) + 1, (2 * self->page) + 2, self->page * 7919 % PAGES};
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        if (links[i] < PAGES)
            discover(self, links[i]);
}

/* One batch: if the lease is still ours, the page leaves the queue and is counted. */
static void finish(worker *self)
{
    petal_batch *batch = self->batch;
    petal_batch_clear(batch);
    MUST(petal_batch_expect(batch, key_of(&self->key, "lease", self->page), petal_str(self->name), &error));
    MUST(petal_batch_delete(batch, NULL, key_of(&self->key, "lease", self->page), &error));
    MUST(petal_batch_delete(batch, NULL, key_of(&self->key, "queue", self->page), &error));
    MUST(petal_batch_add(batch, NULL, key_of(&self->key, "host", self->page % HOSTS), 1, &error));
    MUST(petal_batch_add(batch, NULL, key_of(&self->key, "done", 0), 1, &error));
    MUST(petal_write(self->db, NULL, batch, &error));
}

static void *work(void *context)
{
    worker *self = context;
    MUST(petal_batch_new(&self->batch, &error));
    MUST(petal_tuple_encode(PETAL_TUPLE(petal_element_str("queue")), &self->queue_prefix, &error));
    discover(self, 0);
    while (read_counter(self->db, "done", 0) < PAGES) {
        petal_status status = PETAL_OK;
        MUST((status = petal_transact(self->db, NULL, lease_a_page, self, &error)) == PETAL_NOT_FOUND
                 ? PETAL_OK
                 : status);
        if (status == PETAL_OK) {
            fetch(self);
            finish(self);
        } else {
            pause_for(1); /* Every queued page is leased. */
        }
    }
    petal_batch_free(self->batch);
    petal_buffer_free(&self->key);
    petal_buffer_free(&self->queue_prefix);
    return NULL;
}

/* Returns whether each page was fetched once. */
static bool crawl(const char *path)
{
    petal_db *db = NULL;
    MUST(petal_open(path, PETAL_OPTIONS(.memtable_size = 256 << 10), &db, &error));
    petal_buffer key = {0};
    MUST(petal_put(db, PETAL_WRITE(.ttl_ms = 500), key_of(&key, "lease", 40),
                   petal_str("a worker that has died"), &error));
    petal_buffer_free(&key);

    worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (worker){.db = db};
        snprintf(workers[i].name, sizeof workers[i].name, "worker %d", i);
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            exit(EXIT_FAILURE);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);

    int once = 0;
    for (int64_t page = 0; page < PAGES; page++)
        once += read_counter(db, "fetches", page) == 1;
    printf("crawler: %d of %d pages were fetched exactly once\n", once, PAGES);
    MUST(petal_close(db, &error));
    return once == PAGES;
}

/* ---- The monitor ---- */

/* Its handle changes only in petal_refresh, so between two of those the counters must agree. */
static bool monitor(const char *path, pid_t crawler)
{
    petal_db *db = NULL;
    MUST(petal_open(path, PETAL_OPTIONS(.read_only = true), &db, &error));
    int64_t done = 0;
    bool agree = true;
    while (agree && done < PAGES && getppid() == crawler) {
        pause_for(50);
        MUST(petal_refresh(db, &error));
        int64_t on_hosts = 0;
        for (int64_t host = 0; host < HOSTS; host++)
            on_hosts += read_counter(db, "host", host);
        const int64_t before = done;
        done = read_counter(db, "done", 0);
        agree = on_hosts == done && done >= before;
        if (done != before)
            printf("monitor: %d pages done\n", (int)done);
    }
    MUST(petal_close(db, &error));
    return agree && done == PAGES;
}

int main(int count, char **words)
{
    /* A handle does not survive a fork, so each process opens its own afterwards. */
    petal_db *db = open_new_store(count, words);
    MUST(petal_close(db, &error));
    const pid_t crawler = getpid();
    const pid_t child = fork();
    if (child == 0)
        return monitor(words[1], crawler) ? EXIT_SUCCESS : EXIT_FAILURE;

    int status = 0;
    const bool succeeded = child > 0 && crawl(words[1]) && waitpid(child, &status, 0) == child && status == 0;
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
