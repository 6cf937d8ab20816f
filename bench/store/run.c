/* Starts the workers, one at a time, and gathers their figures. Each repeat takes every engine in turn, so
 * that a slow minute of the machine does not fall on one of them alone. */
#include "results.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Workloads that share a worker and a store. */
typedef struct scenario {
    unsigned workloads;
    bool repeated;
} scenario;

static const scenario scenarios[] = {
    {LOADED_STORE_WORKLOADS, true}, {BIT(WORK_WORDS), true},   {BIT(WORK_SYNC), true},
    {BIT(WORK_BLOOM), false},       {BIT(WORK_RIBBON), false}, {BIT(WORK_SCALE), false},
};

/* LevelDB and LMDB read through maps, so the kernel counts no read calls for them. The large cache is there
 * to match LMDB, and takes long to warm. */
static const unsigned left_out[ENGINE_COUNT] = {
    [ROCKSDB] = BIT(WORK_SCALE) | BIT(WORK_WARM),
    [LEVELDB] = BIT(WORK_SCALE) | BIT(WORK_WARM) | BIT(WORK_BLOOM) | BIT(WORK_RIBBON),
    [LMDB] = BIT(WORK_SCALE) | BIT(WORK_BLOOM) | BIT(WORK_RIBBON),
};

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    interrupted = signal_number;
}

/* The workers stand beside this program. */
static void find_worker(char path[PATH_MAX], engine_id engine)
{
    if (!realpath("/proc/self/exe", path))
        die("/proc/self/exe: %s", strerror(errno));
    char *name = strrchr(path, '/') + 1;
    snprintf(name, PATH_MAX - (size_t)(name - path), "store-worker-%s", engines[engine].name);
}

static void skip_what_is_missing(results *self)
{
    for (engine_id engine = ROCKSDB; engine < ENGINE_COUNT; engine++) {
        char path[PATH_MAX];
        find_worker(path, engine);
        if ((self->engines & BIT(engine)) && access(path, X_OK) != 0) {
            fprintf(stderr, "Skipping %s: the build did not find it (Debian: lib%s-dev).\n",
                    engines[engine].about, engines[engine].name);
            self->engines &= ~BIT(engine);
        }
    }
    if ((self->plan.workloads & BIT(WORK_WORDS)) && access(self->plan.word_list, R_OK) != 0) {
        fprintf(stderr, "Skipping words: %s: %s (Debian: wamerican-huge).\n", self->plan.word_list,
                strerror(errno));
        self->plan.workloads &= ~BIT(WORK_WORDS);
    }
}

static _Noreturn void become_worker(const plan *wanted, engine_id engine, char *store, char *names)
{
    char program[PATH_MAX], keys[32], seconds[32], pause[32];
    find_worker(program, engine);
    snprintf(keys, sizeof keys, "%" PRIu64, wanted->keys);
    snprintf(seconds, sizeof seconds, "%g", wanted->seconds);
    snprintf(pause, sizeof pause, "%g", wanted->pause);
    execv(program, (char *[]){program, store, names, keys, seconds, pause, (char *)wanted->word_list, NULL});
    die("%s: %s", program, strerror(errno));
}

static void take_figures(results *self, engine_id engine, FILE *output)
{
    char name[64], value[TEXT_SIZE];
    while (fscanf(output, "%63s %255s", name, value) == 2) {
        if (strcmp(name, "version") == 0) {
            memcpy(self->versions[engine], value, sizeof value);
            continue;
        }
        size_t index = 0;
        while (index < row_count && strcmp(rows[index].name, name) != 0)
            index++;
        if (index == row_count)
            die("a worker reported \"%s\", which is no row", name);
        samples_add(&self->figures[index][engine], strtod(value, NULL));
    }
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

/* Only a worker that ends well, with every answer right, adds figures. */
static bool run_worker(results *self, engine_id engine, char *names)
{
    char folder[PATH_MAX], store[PATH_MAX + 8];
    snprintf(folder, sizeof folder, "%s/store-bench-XXXXXX", self->folder);
    FILE *output = tmpfile();
    if (!output || !mkdtemp(folder))
        die("cannot make a file in %s: %s", output ? self->folder : P_tmpdir, strerror(errno));
    snprintf(store, sizeof store, "%s/store", folder);

    const pid_t worker = fork();
    if (worker == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        become_worker(&self->plan, engine, store, names);
    }
    int status = -1;
    while (worker > 0 && waitpid(worker, &status, 0) < 0 && errno == EINTR)
        kill(worker, SIGKILL);
    nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);

    rewind(output);
    if (status == 0)
        take_figures(self, engine, output);
    fclose(output);
    return status == 0;
}

static void list_workloads(char out[TEXT_SIZE], unsigned chosen)
{
    size_t size = 0;
    for (size_t i = 0; i < WORK_COUNT; i++)
        if (chosen & BIT(i))
            size +=
                (size_t)snprintf(out + size, TEXT_SIZE - size, "%s%s", size ? "," : "", workloads[i].name);
}

static bool run_scenario(results *self, const scenario *next, unsigned repeat)
{
    if (repeat > 1 && !next->repeated)
        return true;
    bool all_well = true;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT && !interrupted; engine++) {
        const unsigned chosen = next->workloads & self->plan.workloads & ~left_out[engine];
        if (!chosen || !(self->engines & BIT(engine)))
            continue;
        char names[TEXT_SIZE];
        list_workloads(names, chosen);
        fprintf(stderr, "%u/%u %-8s %s: ", repeat, self->repeats, engines[engine].about, names);
        const time_t start = time(NULL);
        const bool well = run_worker(self, engine, names);
        fprintf(stderr, "%s%.0f s\n", well ? "" : "FAILED after ", difftime(time(NULL), start));
        all_well &= well;
    }
    return all_well;
}

/* So that the report names no engine that had nothing to do, and no repeats that did not happen. */
static void trim_plan(results *self)
{
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        if (!(self->plan.workloads & ~left_out[engine]))
            self->engines &= ~BIT(engine);
    bool repeated = false;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        repeated |= scenarios[i].repeated && (scenarios[i].workloads & self->plan.workloads);
    if (!repeated)
        self->repeats = 1;
}

bool run_workers(results *self)
{
    /* An interrupt ends the worker, and still leaves no store behind and shows the figures so far. */
    const struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    trim_plan(self);
    skip_what_is_missing(self);
    bool all_well = true;
    for (unsigned repeat = 1; repeat <= self->repeats; repeat++)
        for (size_t i = 0; i < COUNT_OF(scenarios); i++)
            all_well &= run_scenario(self, &scenarios[i], repeat);
    return all_well && !interrupted;
}
