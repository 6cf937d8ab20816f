/* Moving many rows: loading a log, applying it, and taking and restoring a checkpoint.
 *
 * The load's time is that of the whole command, which connects, checks a CSV file, reads it again, and builds
 * and sends the batches. The client alone is connected already, has those same messages ready in memory, and
 * sends them without headers, with the best of several limits on unacknowledged messages. The two take turns,
 * and each connects to the server that leads its stream, since a detour through another would cost whichever
 * drew it.
 */
#include "cli/output.h"
#include "client.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CSV_PATH "rows.csv"

static void write_rows(size_t rows)
{
    FILE *file = fopen(CSV_PATH, "w");
    if (!file)
        stop("cannot create the file of rows");
    fputs("key,value\n", file);
    for (size_t i = 0; i < rows; i++) {
        char key[KEY_SIZE];
        char value[VALUE_SIZE];
        make_key(i, key);
        make_value(i, value);
        fprintf(file, "%.*s,%.*s\n", KEY_SIZE, key, VALUE_SIZE, value);
    }
    /* Synced, so that its writing does not slow the side that runs first. */
    if (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0 || fclose(file) != 0)
        stop("cannot write the file of rows");
}

static double time_load(const char *url)
{
    MUST(output_flush(&error));
    const double start = seconds_now();
    const pid_t child = fork();
    if (child == 0) {
        if (freopen("/dev/null", "w", stdout))
            execl(PETAL_REPLICA_COMMAND, "petal-replica", "load", url, CSV_PATH, (char *)NULL);
        _exit(127);
    }
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        stop("petal-replica load failed");
    return seconds_now() - start;
}

static int best_window(client *alone, const char *log_name)
{
    int best = 0;
    double least = 0;
    for (int window = 4; window <= 256; window *= 4) {
        const double seconds = client_publish(alone, log_name, window);
        if (best == 0 || seconds < least) {
            best = window;
            least = seconds;
        }
    }
    return best;
}

static void print_row(const plan *asked, const char *title, double seconds, uint64_t bytes)
{
    print("| %s | %.2f | %s | %.0f |", title, seconds,
          format_count((uint64_t)((double)asked->rows / seconds)).text, (double)bytes / seconds / 1e6);
}

/* Returns the URL of the last log that it loaded, and the bytes of that log's messages. */
static const char *compare_loads(const plan *asked, uint64_t *bytes)
{
    client *alone = client_open(asked);
    double loads[MAX_REPEATS];
    double publishes[MAX_REPEATS];
    const char *url = NULL;
    int window = 0;
    for (size_t i = 0; i < asked->repeats; i++) {
        const phrase name = phrase_of("load%zu", i);
        url = make_log(asked, name.text);
        loads[i] = time_load(phrase_of("%s/%s", client_leader_of(alone, name.text).text, name.text).text);
        if (i == 0) {
            *bytes = client_fetch(alone, name.text);
            window = best_window(alone, name.text);
        }
        publishes[i] = client_publish(alone, name.text, window);
        if (i + 1 < asked->repeats)
            client_delete_log(alone, name.text);
    }
    client_close(alone);

    const double load = quantile(loads, asked->repeats, 0.5);
    const double publish = quantile(publishes, asked->repeats, 0.5);
    print_row(asked, phrase_of("The NATS client alone, with %d messages under way", window).text, publish,
              *bytes);
    print(" 100%% |\n");
    print_row(asked, "`petal-replica load`", load, *bytes);
    print(" %.0f%% |\n", 100 * publish / load);
    return url;
}

static void expect_all_rows(const plan *asked, petal_db *db)
{
    petal_iter *iter = NULL;
    MUST(petal_iter_new(db, PETAL_READ(.keys_only = true, .skip_cache = true), &iter, &error));
    size_t count = 0;
    for (petal_status at = petal_iter_first(iter, NULL); at == PETAL_OK; at = petal_iter_next(iter, NULL))
        count++;
    petal_iter_free(iter);
    if (count != asked->rows)
        stop("a replica does not have every row");
}

static double time_new_replica(const plan *asked, const char *path, const char *url)
{
    const double start = seconds_now();
    petal_replica *replica = NULL;
    MUST(petal_replica_open(path, url, NULL, &replica, &error));
    MUST(petal_replica_catch_up(replica, &error));
    const double seconds = seconds_now() - start;
    expect_all_rows(asked, petal_replica_db(replica));
    MUST(petal_wait_idle(petal_replica_db(replica), &error));
    MUST(petal_replica_close(replica, &error));
    return seconds;
}

static double time_checkpoint(const char *url, uint64_t *bytes)
{
    petal_log *log = NULL;
    MUST(petal_log_open(url, NULL, &log, &error));
    const double start = seconds_now();
    MUST(petal_log_checkpoint(log, NULL, REPLICA_PATH, &error));
    const double seconds = seconds_now() - start;
    petal_log_info info;
    MUST(petal_log_get_info(log, &info, &error));
    MUST(petal_log_close(log, &error));
    *bytes = info.checkpoint_bytes;
    return seconds;
}

const char *measure_bulk(const plan *asked)
{
    write_rows(asked->rows);
    print("\n| all the rows | seconds | rows a second | MB/s | of the client's rate "
          "|\n|---|--:|--:|--:|--:|\n");
    uint64_t bytes = 0;
    const char *url = compare_loads(asked, &bytes);
    print_row(asked, "A new replica applies the log", time_new_replica(asked, REPLICA_PATH, url), bytes);
    print(" |\n");
    const double seconds = time_checkpoint(url, &bytes);
    print_row(asked, phrase_of("A checkpoint of %s is taken", format_size(bytes).text).text, seconds, bytes);
    print(" |\n");
    print_row(asked, "A new replica restores it", time_new_replica(asked, "restored", url), bytes);
    print(" |\n");
    return url;
}
