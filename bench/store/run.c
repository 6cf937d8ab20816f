/* Decides which workers run, and how often. */
#include "folders.h"
#include "results.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef enum frequency { EACH_REPEAT, EACH_LOAD, ONCE } frequency;

/* Workloads that share a worker and a store. */
typedef struct scenario {
    unsigned workloads;
    frequency frequency;
    unsigned state; /* The bit of the one state that it reads, or 0. */
} scenario;

/* What is slow to set up runs once for each of --loads. What is counted and not timed runs once. */
static const scenario scenarios[] = {
    {LOAD_WORKLOADS, EACH_LOAD, 0},
    {READ_WORKLOADS, EACH_REPEAT, BIT(AS_LOADED)},
    {READ_WORKLOADS, EACH_REPEAT, BIT(COMPACTED)},
    {UPDATE_WORKLOADS, EACH_REPEAT, 0},
    {BIT(WORK_COLD), EACH_REPEAT, 0},
    {BIT(WORK_STEADY), EACH_REPEAT, 0},
    {BIT(WORK_YCSB), EACH_REPEAT, 0},
    {BIT(WORK_WORDS), EACH_LOAD, 0},
    {BIT(WORK_LARGE), EACH_LOAD, 0},
    {BIT(WORK_SYNC), EACH_REPEAT, 0},
    {BIT(WORK_TXN), EACH_REPEAT, 0},
    {BIT(WORK_ADD), EACH_REPEAT, 0},
    {BIT(WORK_INGEST), EACH_LOAD, 0},
    {BIT(WORK_TEXT), ONCE, 0},
    {BIT(WORK_WINDOWS), ONCE, 0},
    {BIT(WORK_BLOOM), ONCE, 0},
    {BIT(WORK_RIBBON), ONCE, 0},
    {BIT(WORK_CACHED), ONCE, 0},
    {BIT(WORK_TRACE), EACH_REPEAT, 0},
    {BIT(WORK_SCALE), ONCE, 0},
};

static void note_interrupt(int signal_number)
{
    interrupted = signal_number;
}

static void skip_missing_engines(results *self)
{
    if (self->engines == 0)
        self->engines = BIT(ENGINE_COUNT) - 1;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        char path[PATH_MAX];
        find_worker(path, engine);
        if (!(self->engines & BIT(engine)) || access(path, X_OK) == 0)
            continue;
        self->engines &= ~BIT(engine);
        fprintf(stderr, "Skipping %s: the build did not find it (Debian: lib%s-dev).\n",
                engines[engine].about, setups[engine].program);
    }
}

static void skip_without_file(results *self, workload_id workload, const char *path, const char *advice)
{
    if ((self->plan.workloads & BIT(workload)) && access(path, R_OK) != 0) {
        fprintf(stderr, "Skipping %s: %s: %s (%s).\n", workloads[workload].name, path, strerror(errno),
                advice);
        self->plan.workloads &= ~BIT(workload);
    }
}

static bool run_scenario(results *self, const scenario *next, unsigned repeat, const char *folder)
{
    if (repeat > (next->frequency == ONCE ? 1 : next->frequency == EACH_LOAD ? self->loads : self->repeats))
        return true;
    unsigned work[ENGINE_COUNT] = {0}, all_work = 0;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        /* Only a compaction by hand makes the uncompressed store. */
        const bool lacks_state = setups[engine].mode == MODE_UNCOMPRESSED && next->state != BIT(COMPACTED);
        if ((self->engines & BIT(engine)) && !lacks_state)
            work[engine] = next->workloads & self->plan.workloads & setups[engine].workloads;
        if (repeat > self->loads)
            work[engine] &= ~BIT(WORK_WARM);
        all_work |= work[engine];
    }
    if (!all_work || interrupted || (next->state & ~self->plan.states))
        return true;
    char names[TEXT_SIZE], state[TEXT_SIZE] = "";
    fprintf(stderr, "%u/%u %s%s%s: ", repeat, self->repeats, list_choices(names, all_work, workloads),
            next->state ? " on the store " : "", list_choices(state, next->state, states));
    const time_t start = time(NULL);
    const unsigned failed = run_in_turns(self, work, next->state ? next->state : BIT(AS_LOADED), folder);
    if (failed)
        fprintf(stderr, "%s FAILED after ", list_choices(names, failed, engines));
    fprintf(stderr, "%.0f s\n", difftime(time(NULL), start));
    return !failed;
}

/* So that the report names no engine that had nothing to do, and no repeats that did not happen. */
static void trim_plan(results *self)
{
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        if (!(self->plan.workloads & setups[engine].workloads))
            self->engines &= ~BIT(engine);
    unsigned repeated = 0, loaded = 0;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        repeated |= scenarios[i].frequency == EACH_REPEAT ? scenarios[i].workloads : 0;
        loaded |= scenarios[i].frequency == EACH_LOAD ? scenarios[i].workloads : 0;
    }
    if (self->loads > self->repeats)
        self->loads = self->repeats;
    if (!(self->plan.workloads & repeated))
        self->repeats = self->plan.workloads & loaded ? self->loads : 1;
}

/* A folder to keep has a name of ours inside the user's, so that nothing of theirs is ever removed. */
static void make_folder(const results *self, char out[PATH_MAX])
{
    char path[PATH_MAX];
    const char *parent = self->keep_folder ? self->keep_folder : self->folder;
    if (self->keep_folder) {
        mkdir(parent, 0777); /* The next call reports a failure. */
        if (mkdir(join_path(path, parent, "store-bench"), 0700) != 0 && errno != EEXIST)
            die("cannot make a folder in %s: %s", parent, strerror(errno));
    } else if (!mkdtemp(join_path(path, parent, "store-bench-XXXXXX"))) {
        die("cannot make a folder in %s: %s", parent, strerror(errno));
    }
    const int lock = open(path, O_RDONLY | O_CLOEXEC); /* Held until the program ends. */
    if (lock < 0 || !realpath(path, out))
        die("%s: %s", path, strerror(errno));
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        die("another run is using %s", path);
}

bool run_workers(results *self)
{
    /* An interrupt ends the worker, and still leaves no store behind and shows the figures so far. */
    const struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    skip_missing_engines(self);
    skip_without_file(self, WORK_WORDS, self->plan.word_list, "Debian: wamerican-huge");
    skip_without_file(self, WORK_TEXT, self->plan.text, "--text takes another file");
    if (!*self->plan.trace && self->plan.workloads == BIT(WORK_TRACE))
        die("the workload trace needs --trace FILE");
    if (!*self->plan.trace)
        self->plan.workloads &= ~BIT(WORK_TRACE);
    else if (access(self->plan.trace, R_OK) != 0)
        die("%s: %s", self->plan.trace, strerror(errno));
    trim_plan(self);
    char folder[PATH_MAX];
    make_folder(self, folder);
    bool all_well = true;
    for (unsigned repeat = 1; repeat <= self->repeats; repeat++)
        for (size_t i = 0; i < COUNT_OF(scenarios); i++)
            all_well &= run_scenario(self, &scenarios[i], repeat, folder);
    if (!self->keep_folder)
        remove_folder(folder);
    return all_well && !interrupted;
}
