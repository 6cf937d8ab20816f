/* A crawler's frontier. Four processes share one store and have no lock of their own. Their parent follows
 * their progress, and keeps killing them. Every page is done exactly once. The keys are tuples:
 *
 *   ("seen", page)      the page has been queued, now or earlier
 *   ("queue", page)     it has still to be done
 *   ("lease", page)     a worker is on it; the lease expires if that worker dies
 *   ("host", host)      a counter of the pages done on one host
 *   ("done", 0)         a counter of all pages done
 *   ("results", page)   a counter, kept only to prove that no page is done twice
 *
 * A worker may die between fetching a page and saying so. Then another fetches it again, but only one result
 * is ever stored. */
#include "example.h"

#include <petal/tuple.h>

#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 5000, HOSTS = 16, WORKERS = 4, LEASE_MS = 250, PAGES_PER_KILL = 200 };

typedef struct worker {
    petal_db *db;
    char name[32];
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

/* A batch whose condition fails has lost a race, which is no error. */
static void write_unless_beaten(worker *self)
{
    petal_status status = PETAL_OK;
    MUST((status = petal_write(self->db, NULL, self->batch, &error)) == PETAL_CONFLICT ? PETAL_OK : status);
}

/* A condition: of all the workers that find a link to this page, one queues it. */
static void discover(worker *self, int64_t page)
{
    petal_batch_clear(self->batch);
    MUST(petal_batch_expect_absent(self->batch, key_of(&self->key, "seen", page), &error));
    MUST(petal_batch_put(self->batch, NULL, key_of(&self->key, "seen", page), petal_str(""), &error));
    MUST(petal_batch_put(self->batch, NULL, key_of(&self->key, "queue", page), petal_str(""), &error));
    write_unless_beaten(self);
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
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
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
    MUST(petal_batch_add(batch, NULL, key_of(&self->key, "results", self->page), 1, &error));
    write_unless_beaten(self);
}

static void work(worker *self, const char *path)
{
    snprintf(self->name, sizeof self->name, "process %ld", (long)getpid());
    MUST(petal_open(path, PETAL_OPTIONS(.shared = true, .memtable_size = 256 << 10), &self->db, &error));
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
    MUST(petal_close(self->db, &error));
}

/* ---- Their parent ---- */

/* A handle does not survive a fork. The child lets go of its parent's, and opens its own. */
static pid_t start_worker(const char *path, petal_db *parents)
{
    const pid_t child = fork();
    if (child < 0)
        exit(EXIT_FAILURE);
    if (child > 0)
        return child;
    MUST(petal_close(parents, &error));
    work(&(worker){0}, path);
    _exit(EXIT_SUCCESS);
}

/* Waits for a worker. It has failed unless it finished, or we killed it. */
static bool has_ended_well(pid_t child)
{
    int status = 0;
    return waitpid(child, &status, 0) == child &&
           (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
}

/* A read-only handle changes only in petal_refresh, so between two of those the counters must agree. */
static int64_t count_pages_done(petal_db *db)
{
    MUST(petal_refresh(db, &error));
    int64_t on_hosts = 0;
    for (int64_t host = 0; host < HOSTS; host++)
        on_hosts += read_counter(db, "host", host);
    return on_hosts == read_counter(db, "done", 0) ? on_hosts : -1;
}

int main(int count, char **words)
{
    petal_db *db = open_new_store(count, words);
    MUST(petal_close(db, &error));
    MUST(petal_open(words[1], PETAL_OPTIONS(.read_only = true), &db, &error));
    pid_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_worker(words[1], db);

    bool is_well = true;
    int kills = 0;
    for (int64_t done = 0; is_well && done < PAGES; pause_for(2)) {
        done = count_pages_done(db);
        is_well = done >= 0;
        if (done > (int64_t)kills * PAGES_PER_KILL) {
            pid_t *victim = &workers[kills++ % WORKERS];
            is_well = kill(*victim, SIGKILL) == 0 && has_ended_well(*victim);
            *victim = start_worker(words[1], db);
        }
    }
    for (int i = 0; i < WORKERS; i++) {
        if (!is_well)
            kill(workers[i], SIGKILL);
        is_well = has_ended_well(workers[i]) && is_well;
    }

    int once = 0;
    MUST(petal_refresh(db, &error));
    for (int64_t page = 0; page < PAGES; page++)
        once += read_counter(db, "results", page) == 1;
    printf("crawler: %d of %d pages were done exactly once, through %d kills\n", once, PAGES, kills);
    MUST(petal_close(db, &error));
    return is_well && once == PAGES ? EXIT_SUCCESS : EXIT_FAILURE;
}
