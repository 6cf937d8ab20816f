/* Starts the workers, one at a time, and gathers their figures. Each scenario takes every engine in turn, so
 * that a slow minute of the machine does not fall on one of them alone. */
#include "folders.h"
#include "results.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

/* One worker's task. */
typedef struct job {
    engine_id engine;
    unsigned workloads, states;
    const char *folder;
} job;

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
    snprintf(name, PATH_MAX - (size_t)(name - path), "store-worker-%s", setups[engine].program);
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

static char *list_choices(char out[TEXT_SIZE], unsigned chosen, const choice *choices)
{
    size_t size = 0;
    for (size_t i = 0; chosen >> i; i++)
        if (chosen & BIT(i))
            size += (size_t)snprintf(out + size, TEXT_SIZE - size, "%s%s", size ? "," : "", choices[i].name);
    return out;
}

static _Noreturn void become_worker(const plan *wanted, const job *task)
{
    char program[PATH_MAX], work[TEXT_SIZE], state[TEXT_SIZE], keys[32], passes[32], seconds[32], pause[32];
    const engine_setup *setup = &setups[task->engine];
    find_worker(program, task->engine);
    snprintf(keys, sizeof keys, "%" PRIu64, wanted->keys);
    snprintf(passes, sizeof passes, "%u", wanted->passes);
    snprintf(seconds, sizeof seconds, "%g", wanted->seconds);
    snprintf(pause, sizeof pause, "%g", wanted->pause);
    execl(program, setup->program, task->folder, modes[setup->mode].name,
          list_choices(work, task->workloads, workloads), list_choices(state, task->states, states), keys,
          passes, seconds, pause, wanted->word_list, wanted->text, wanted->trace, (char *)NULL);
    die("%s: %s", program, strerror(errno));
}

/* A worker also reports what it measured on the way to the rows that it was asked for. That is dropped. */
static void take_figures(results *self, const job *task, FILE *output)
{
    if (fscanf(output, "version %255s", self->versions[task->engine]) != 1)
        return;
    char name[64], state_name[64], value[64];
    while (fscanf(output, "%63s %63s %63s", name, state_name, value) == 3) {
        size_t index = 0;
        while (index < row_count && strcmp(rows[index].name, name) != 0)
            index++;
        if (index == row_count)
            die("a worker reported \"%s\", which is no row", name);
        const int state = __builtin_ctz(parse_choices("state", state_name, states, STATE_COUNT));
        if (rows[index].workload == WORK_COUNT || (task->workloads & BIT(rows[index].workload)))
            samples_add(&self->figures[index][state][task->engine], strtod(value, NULL));
    }
}

/* Only a worker that ends well, with every answer right, adds figures. None starts while the kernel still has
 * another's pages to write. */
static bool run_worker(results *self, const job *task)
{
    char scratch[PATH_MAX];
    remove_folder(join_path(scratch, task->folder, SCRATCH_NAME));
    FILE *output = tmpfile();
    if (!output || mkdir(scratch, 0700) != 0)
        die("cannot make a file in %s: %s", output ? task->folder : P_tmpdir, strerror(errno));
    sync_file_system(scratch);

    const pid_t worker = fork();
    if (worker == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        become_worker(&self->plan, task);
    }
    int status = -1;
    while (worker > 0 && waitpid(worker, &status, 0) < 0 && errno == EINTR)
        kill(worker, SIGKILL);
    remove_folder(scratch);

    rewind(output);
    if (status == 0)
        take_figures(self, task, output);
    fclose(output);
    return status == 0;
}

static bool run_scenario(results *self, const scenario *next, unsigned repeat, const char *folder)
{
    if (repeat > (next->frequency == ONCE ? 1 : next->frequency == EACH_LOAD ? self->loads : self->repeats))
        return true;
    bool all_well = true;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT && !interrupted; engine++) {
        job task = {engine, next->workloads & self->plan.workloads & setups[engine].workloads,
                    next->state ? next->state & self->plan.states : self->plan.states, folder};
        if (setups[engine].mode == MODE_UNCOMPRESSED) /* Only a compaction by hand makes that store. */
            task.states &= BIT(COMPACTED);
        if (repeat > self->loads && engine != LMDB) /* LMDB has no cache to fill. */
            task.workloads &= ~BIT(WORK_WARM);
        if (!task.workloads || !task.states || !(self->engines & BIT(engine)))
            continue;
        char names[TEXT_SIZE], state[TEXT_SIZE] = "";
        fprintf(stderr, "%u/%u %-18s %s%s%s: ", repeat, self->repeats, engines[engine].name,
                list_choices(names, task.workloads, workloads), next->state ? " on the store " : "",
                list_choices(state, next->state, states));
        const time_t start = time(NULL);
        const bool well = run_worker(self, &task);
        fprintf(stderr, "%s%.0f s\n", well ? "" : "FAILED after ", difftime(time(NULL), start));
        all_well &= well;
    }
    return all_well;
}

/* So that the report names no engine that had nothing to do, and no repeats that did not happen. */
static void trim_plan(results *self)
{
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++)
        if (!(self->plan.workloads & setups[engine].workloads))
            self->engines &= ~BIT(engine);
    unsigned repeated = BIT(WORK_WORDS) | BIT(WORK_LARGE), loaded = 0; /* Those two repeat their reads. */
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        repeated |= scenarios[i].frequency == EACH_REPEAT ? scenarios[i].workloads : 0;
        loaded |= scenarios[i].frequency == EACH_LOAD ? scenarios[i].workloads : 0;
    }
    if (self->repeats < self->loads)
        self->repeats = self->loads;
    if (!(self->plan.workloads & repeated))
        self->repeats = self->plan.workloads & loaded ? self->loads : 1;
    self->plan.passes = (self->repeats + self->loads - 1) / self->loads;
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
