/* Several processes on one store: Petal beside SQLite and LMDB. docs/benchmarks.md has the method.
 *
 * For each row, every engine gets a store and its own processes, which stay for the whole row. The engines
 * then take short turns, so that each ratio compares figures of the same few seconds. */
#include "base/hash.h"
#include "engines.h"
#include "folders.h"
#include "plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MOST_PROCESSES 16
#define MOST_TURNS 1000
#define COUNTERS 10000
#define CALLS_PER_LOOK 64 /* At the clock. */
#define KEY_SIZE 16
#define VALUE_SIZE 100

static const shared_engine *const engines[] = {&petal_shared_engine, &petal_plain_engine, &sqlite_engine,
                                               &lmdb_engine};
#define ENGINES (sizeof engines / sizeof(const shared_engine *))

typedef enum work { ADDS, PUTS, ABSENT_GETS } work;

typedef struct row {
    const char *name;
    work work;
    size_t processes;
} row;

static const row rows[] = {{"add, 4 processes", ADDS, 4},
                           {"add, 16 processes", ADDS, MOST_PROCESSES},
                           {"add, 1 process", ADDS, 1},
                           {"put, 1 process", PUTS, 1},
                           {"absent key, no writes", ABSENT_GETS, 1}};

typedef struct flags {
    const char *folder, *only;
    size_t turns;
    uint64_t milliseconds, keys;
} flags;

static uint64_t nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return ((uint64_t)time.tv_sec * 1000000000) + (uint64_t)time.tv_nsec;
}

/* ---- A worker ---- */

/* Keys sort as their numbers do. The result is good until the next call. */
static petal_slice key_of(uint64_t number)
{
    static uint8_t bytes[KEY_SIZE] = "counter:";
    for (size_t i = 0; i < 8; i++)
        bytes[KEY_SIZE - 1 - i] = (uint8_t)(number >> 8 * i);
    return (petal_slice){bytes, sizeof bytes};
}

static void put_key(const shared_engine *engine, uint64_t number, uint64_t *random)
{
    uint64_t value[(VALUE_SIZE + 7) / 8] = {0};
    for (size_t i = 0; i < VALUE_SIZE / 16; i++)
        value[i] = pt_random(random);
    engine->put(key_of(number), (petal_slice){value, VALUE_SIZE});
}

static uint64_t work_until(const shared_engine *engine, work kind, uint64_t keys, uint64_t end,
                           uint64_t *random)
{
    uint64_t calls = 0;
    const uint64_t choices = kind == ADDS || keys == 0 ? COUNTERS : keys;
    for (; calls % CALLS_PER_LOOK != 0 || nanoseconds() < end; calls++) {
        const uint64_t number = pt_random(random) % choices;
        if (kind == ADDS)
            engine->add(key_of(number), 1);
        else if (kind == PUTS)
            put_key(engine, number, random);
        else if (engine->has(key_of((2 * number) + 1)))
            die("%s has a key that was never put", engine->name);
    }
    return calls;
}

static void send_number(int socket, uint64_t number)
{
    if (write(socket, &number, sizeof number) != sizeof number)
        die("a process has gone");
}

static uint64_t receive_number(int socket)
{
    uint64_t number = 0;
    if (read(socket, &number, sizeof number) != sizeof number)
        die("a process has gone");
    return number;
}

/* It is told when each turn ends, and answers with its calls. After a 0, it answers with the counters' total.
 */
static void serve(const shared_engine *engine, work kind, const char *folder, uint64_t keys, int socket)
{
    uint64_t random = (uint64_t)socket;
    engine->open(folder);
    for (uint64_t i = 0; kind == ABSENT_GETS && i < keys; i++)
        put_key(engine, 2 * i, &random);
    if (kind == ABSENT_GETS)
        engine->compact();
    send_number(socket, 0);
    for (uint64_t end = 0; (end = receive_number(socket)) != 0;)
        send_number(socket, work_until(engine, kind, keys, end, &random));
    uint64_t total = 0;
    for (uint64_t i = 0; kind == ADDS && i < COUNTERS; i++)
        total += (uint64_t)engine->add(key_of(i), 0);
    engine->close();
    send_number(socket, total);
}

/* ---- One engine's processes ---- */

typedef struct team {
    size_t count;
    int sockets[MOST_PROCESSES];
    char folder[PATH_MAX];
    uint64_t calls;
    double times[MOST_TURNS]; /* Nanoseconds for each call, of all processes together. */
} team;

static void start_team(team *self, size_t engine, const row *what, const flags *given)
{
    *self = (team){.count = engines[engine]->is_exclusive && what->processes > 1 ? 0 : what->processes};
    char name[32];
    snprintf(name, sizeof name, "shared-bench-%ld-%zu", (long)getpid(), engine);
    if (mkdir(join_path(self->folder, given->folder, name), 0700) != 0)
        die("cannot make %s", self->folder);
    for (size_t i = 0; i < self->count; i++) {
        int ends[2];
        const pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
        if (child < 0)
            die("cannot start a process");
        close(ends[child ? 1 : 0]);
        if (child == 0) {
            serve(engines[engine], what->work, self->folder, given->keys, ends[1]);
            _exit(EXIT_SUCCESS);
        }
        self->sockets[i] = ends[0];
        receive_number(ends[0]);
    }
}

static double take_turn(team *self, uint64_t milliseconds)
{
    const uint64_t start = nanoseconds();
    uint64_t calls = 0;
    for (size_t i = 0; i < self->count; i++)
        send_number(self->sockets[i], start + (milliseconds * 1000000));
    for (size_t i = 0; i < self->count; i++)
        calls += receive_number(self->sockets[i]);
    self->calls += calls;
    return (double)(nanoseconds() - start) / (double)calls;
}

static void end_team(team *self, const shared_engine *engine, work kind)
{
    for (size_t i = 0; i < self->count; i++) {
        send_number(self->sockets[i], 0);
        if (receive_number(self->sockets[i]) != (kind == ADDS ? self->calls : 0))
            die("%s has lost or doubled an add", engine->name);
        close(self->sockets[i]);
        wait(NULL);
    }
    remove_folder(self->folder);
}

/* ---- The table ---- */

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The mean of the rates, so that the turns with a flush or a checkpoint count in full. */
static double mean_time(const team *self, size_t turns)
{
    double rates = 0;
    for (size_t i = 0; i < turns; i++)
        rates += 1 / self->times[i];
    return (double)turns / rates;
}

static void print_row(const row *what, const team *teams, size_t turns)
{
    printf("| %s |", what->name);
    for (size_t e = 0; e < ENGINES; e++)
        if (teams[e].count)
            printf(" %.0f |", mean_time(&teams[e], turns));
        else
            printf(" |");
    for (size_t e = 1; e < ENGINES; e++) {
        double ratios[MOST_TURNS];
        for (size_t i = 0; i < turns; i++)
            ratios[i] = teams[e].times[i] / teams[0].times[i];
        qsort(ratios, turns, sizeof *ratios, by_size);
        if (teams[e].count)
            printf(" %.2f (%.2f to %.2f) |", mean_time(&teams[e], turns) / mean_time(teams, turns),
                   ratios[turns / 4], ratios[turns - 1 - (turns / 4)]);
        else
            printf(" |");
    }
    printf("\n");
}

static void run_row(const row *what, const flags *given)
{
    static team teams[ENGINES];
    for (size_t e = 0; e < ENGINES; e++)
        start_team(&teams[e], e, what, given);
    sync_file_system(given->folder);
    for (size_t turn = 0; turn < given->turns; turn++)
        for (size_t i = 0; i < ENGINES; i++) {
            team *next = &teams[turn % 2 ? i : ENGINES - 1 - i];
            next->times[turn] = next->count ? take_turn(next, given->milliseconds) : 0;
        }
    for (size_t e = 0; e < ENGINES; e++)
        end_team(&teams[e], engines[e], what->work);
    print_row(what, teams, given->turns);
}

static flags read_flags(int count, char **words)
{
    flags given = {.folder = ".", .only = "", .turns = 40, .milliseconds = 200, .keys = 1000000};
    bool is_valid = count % 2 == 1;
    for (int i = 1; is_valid && i < count; i += 2) {
        const uint64_t number = strtoull(words[i + 1], NULL, 10);
        if (strcmp(words[i], "--folder") == 0)
            given.folder = words[i + 1];
        else if (strcmp(words[i], "--rows") == 0)
            given.only = words[i + 1];
        else if (strcmp(words[i], "--turns") == 0 && number > 0 && number <= MOST_TURNS)
            given.turns = (size_t)number;
        else if (strcmp(words[i], "--milliseconds") == 0 && number >= 10)
            given.milliseconds = number;
        else if (strcmp(words[i], "--keys") == 0 && number > 0)
            given.keys = number;
        else
            is_valid = false;
    }
    if (!is_valid)
        die("usage: shared-bench [--folder DIR] [--rows PART_OF_NAME] [--turns 1..%d] [--milliseconds 10..] "
            "[--keys N]",
            MOST_TURNS);
    return given;
}

int main(int count, char **words)
{
    const flags given = read_flags(count, words);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("Petal %s, SQLite %s, %s; %zu turns of %llu ms.\n\n| ns for each call |", petal_version(),
           sqlite_engine.version(), lmdb_engine.version(), given.turns,
           (unsigned long long)given.milliseconds);
    for (size_t e = 0; e < ENGINES; e++)
        printf(" %s |", engines[e]->name);
    printf(" plain ÷ shared | SQLite ÷ shared | LMDB ÷ shared |\n|---|--:|--:|--:|--:|--:|--:|--:|\n");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strstr(rows[i].name, given.only))
            run_row(&rows[i], &given);
    return EXIT_SUCCESS;
}
