/* Usage: worker URL PATH NAME CLOCK_OFFSET BOARD
 *
 * One machine of failover_test.c. Its store's clock is CLOCK_OFFSET seconds out. Until it is killed, two
 * threads write through its replica, one appends to the log, and one catches up. After each outcome it prints
 * a line:
 *
 *   added ID        it added 1 to "once/ID" and to "total"
 *   won KEY ID      it inserted ID as "owner/KEY" if absent, and added 1 to "wins/KEY"
 *   lost KEY ID     someone else had
 *   flushed ID N    it appended the numbers up to N, in order, as the value of "appended/ID"
 *   caught up
 *
 * Each batch through a replica also adds 1 to "writes". The file BOARD, which all machines map, has the
 * highest sum that any has been told.
 *
 * It exits with 3 if it has fallen behind a trim, and with 1 after any other failure but a timeout. */
#include "replica/wrap.h"

#include <petal/replica.h>

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static long clock_offset;
static const char *name, *url;
static _Atomic int64_t *board;
static _Atomic unsigned long next_id;

WRAP(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
    const int result = real_clock_gettime(clock, now);
    now->tv_sec += clock == CLOCK_REALTIME ? clock_offset : 0;
    return result;
}

/* Returns only if the replica has fallen behind a trim. */
static void report(const petal_error *error)
{
    printf("failed %s: %s\n", name, error->message);
    if (!strstr(error->message, "open the replica again"))
        _exit(1);
}

static _Noreturn void give_up(const petal_error *error)
{
    report(error);
    pthread_exit(NULL);
}

#define MUST(call)                                                                                           \
    do {                                                                                                     \
        petal_error error;                                                                                   \
        if ((call) != PETAL_OK)                                                                              \
            give_up(&error);                                                                                 \
    } while (0)

static petal_slice key_of(char buffer[64], const char *prefix, const char *rest)
{
    (void)snprintf(buffer, 64, "%s/%s", prefix, rest);
    return petal_str(buffer);
}

/* Empties the batch. */
static petal_status send_batch(petal_replica *replica, petal_batch *batch)
{
    MUST(petal_batch_add(batch, NULL, petal_str("writes"), 1, &error));
    petal_error error;
    petal_write_result result = {0};
    const petal_status status = petal_replica_write(replica, PETAL_WRITE(.result = &result), batch, &error);
    const int64_t writes = status == PETAL_OK ? result.sums[result.sum_count - 1] : 0;
    for (int64_t highest = *board;
         highest < writes && !atomic_compare_exchange_weak(board, &highest, writes);) {
    }
    petal_write_result_free(&result);
    if (status != PETAL_OK && status != PETAL_EXISTS && status != PETAL_CONFLICT && status != PETAL_TIMED_OUT)
        give_up(&error);
    petal_batch_clear(batch);
    return status;
}

static long number_at(petal_db *db, petal_slice key)
{
    petal_buffer value = {0};
    const bool found = petal_get(db, NULL, key, &value, NULL) == PETAL_OK;
    const long number = found ? strtol(value.data, NULL, 10) : 0;
    petal_buffer_free(&value);
    return number;
}

static long read_number(petal_replica *replica, const char *key)
{
    return number_at(petal_replica_db(replica), petal_str(key));
}

static void count_once(petal_replica *replica, petal_batch *batch, const char *id, bool sweeps)
{
    char key[64];
    MUST(petal_batch_add(batch, NULL, key_of(key, "once", id), 1, &error));
    MUST(petal_batch_add(batch, NULL, petal_str("total"), 1, &error));
    MUST(sweeps ? petal_batch_delete_prefix(batch, NULL, petal_str("scratch/"), &error)
                : petal_batch_put(batch, NULL, key_of(key, "scratch", id), petal_str(id), &error));
    if (send_batch(replica, batch) == PETAL_OK)
        printf("added %s\n", id);
}

/* All go by the total, so they meet on the same keys. */
static void contest(petal_replica *replica, petal_batch *batch, const char *id)
{
    char number[24];
    char key[64];
    (void)snprintf(number, sizeof number, "%ld", read_number(replica, "total") / 6);
    MUST(petal_batch_put(batch, PETAL_WRITE(.if_absent = true), key_of(key, "owner", number), petal_str(id),
                         &error));
    MUST(petal_batch_add(batch, NULL, key_of(key, "wins", number), 1, &error));
    const petal_status status = send_batch(replica, batch);
    if (status != PETAL_TIMED_OUT)
        printf("%s %s %s\n", status == PETAL_OK ? "won" : "lost", number, id);
}

/* "version" and "swaps" stay equal only if every replica judges the condition rightly. */
static void compare_and_swap(petal_replica *replica, petal_batch *batch)
{
    char text[24];
    const long version = read_number(replica, "version");
    (void)snprintf(text, sizeof text, "%ld", version);
    MUST(version ? petal_batch_expect(batch, petal_str("version"), petal_str(text), &error)
                 : petal_batch_expect_absent(batch, petal_str("version"), &error));
    (void)snprintf(text, sizeof text, "%ld", version + 1);
    MUST(petal_batch_put(batch, NULL, petal_str("version"), petal_str(text), &error));
    MUST(petal_batch_add(batch, NULL, petal_str("swaps"), 1, &error));
    send_batch(replica, batch);
}

/* A replica that went by its own clock would grant every lease, or only the first. */
static void take_lease(petal_replica *replica, petal_batch *batch, const char *id)
{
    struct timespec now;
    real_clock_gettime(CLOCK_REALTIME, &now);
    (void)read_number(replica, "lease");
    MUST(petal_batch_put(batch, PETAL_WRITE(.if_absent = true, .expires_at = (uint64_t)now.tv_sec + 1),
                         petal_str("lease"), petal_str(id), &error));
    MUST(petal_batch_add(batch, NULL, petal_str("leases"), 1, &error));
    send_batch(replica, batch);
}

static void *work(void *replica)
{
    petal_batch *batch = NULL;
    MUST(petal_batch_new(&batch, &error));
    for (;;) {
        const unsigned long number = next_id++;
        char id[48];
        (void)snprintf(id, sizeof id, "%s-%lu", name, number);
        count_once(replica, batch, id, number % 50 == 49);
        contest(replica, batch, id);
        compare_and_swap(replica, batch);
        take_lease(replica, batch, id);
        usleep(20000); /* The servers need the cores more. */
    }
    return NULL;
}

static void *keep_catching_up(void *replica)
{
    for (;; usleep(50000)) {
        const int64_t acknowledged = *board;
        petal_error error;
        const petal_status status = petal_replica_catch_up(replica, &error);
        if (status == PETAL_TIMED_OUT)
            continue;
        if (status != PETAL_OK)
            give_up(&error);
        if (read_number(replica, "writes") < acknowledged)
            give_up(&(petal_error){.message = "catching up missed a write that had been acknowledged"});
        printf("caught up\n");
    }
    return NULL;
}

/* A repeat of a put leaves no trace, so each is checked as it is applied. */
WRAP(petal_status, petal_apply,
     (petal_db * db, const petal_write_options *options, const petal_log_position *position,
      const petal_batch *batch, petal_error *outcome, petal_error *error))
{
    petal_operation put;
    if (batch && petal_batch_next(batch, &(size_t){0}, &put, NULL) == PETAL_OK &&
        put.key.size > strlen("appended/") && memcmp(put.key.data, "appended/", strlen("appended/")) == 0 &&
        strtol(put.value.data, NULL, 10) != number_at(db, put.key) + 1)
        report(&(petal_error){.message = "an appended batch was repeated, skipped or out of order"});
    return real_petal_apply(db, options, position, batch, outcome, error);
}

static petal_status append_until_failure(petal_log *log, petal_batch *batch, petal_error *failure)
{
    char id[48];
    char key[64];
    (void)snprintf(id, sizeof id, "%s-%lu", name, next_id++);
    petal_status status = PETAL_OK;
    for (long number = 1; status == PETAL_OK; number++) {
        char value[24] = "";
        (void)snprintf(value, sizeof value, "%ld", number);
        petal_batch_clear(batch);
        MUST(petal_batch_put(batch, NULL, key_of(key, "appended", id), (petal_slice){value, sizeof value},
                             &error));
        status = petal_log_append(log, NULL, batch, failure);
        if (status == PETAL_OK && number % 10 == 0 && (status = petal_log_flush(log, failure)) == PETAL_OK) {
            printf("flushed %s %ld\n", id, number);
            usleep(100000);
        }
    }
    return status;
}

static void *keep_appending(void *unused)
{
    petal_batch *batch = NULL;
    MUST(petal_batch_new(&batch, &error));
    for (;; usleep(100000)) {
        petal_log *log = NULL;
        petal_error error;
        /* An open fails while this machine's server is down. */
        if (petal_log_open(url, NULL, &log, &error) == PETAL_OK &&
            append_until_failure(log, batch, &error) != PETAL_TIMED_OUT)
            give_up(&error);
        petal_log_close(log, NULL);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    url = argv[1];
    name = argv[3];
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[5], O_RDWR), 0);
    if (board == MAP_FAILED)
        return 2;
    clock_offset = strtol(argv[4], NULL, 10);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    petal_replica *replica = NULL;
    petal_error error;
    if (petal_replica_open(
            argv[2], argv[1],
            PETAL_REPLICA(.store = PETAL_OPTIONS(.memtable_size = 32 << 10), .timeout_milliseconds = 90000),
            &replica, &error) != PETAL_OK) {
        report(&error);
        _exit(3);
    }
    void *(*const jobs[])(void *) = {work, work, keep_catching_up, keep_appending};
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        if (pthread_create(&threads[i], NULL, jobs[i], replica) != 0)
            return 1;
    for (size_t i = 0; i < 3; i++) /* The appender needs no replica, and goes on. */
        pthread_join(threads[i], NULL);
    /* The stopped replica's thread has ended too, and only a close joins it. */
    _exit(petal_replica_close(replica, NULL) == PETAL_OK ? 3 : 1);
}
