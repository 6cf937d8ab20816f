/* Runs the workers of one scenario in short alternating turns, so that a slow moment of the machine falls on
 * all the engines alike.
 *
 * Invariant: one worker runs at a time. The others are stopped, with all their threads. */
#include "folders.h"
#include "results.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct worker {
    engine_id engine;
    unsigned workloads;
    char scratch[PATH_MAX];
    pid_t pid; /* 0 unless it waits for a turn. */
    int status;
    FILE *output;
    char waits_at[64]; /* A row. */
    FILE *figures;     /* The rest of its output, which counts only if it ends well. */
} worker;

volatile sig_atomic_t interrupted;

/* The workers stand beside this program. */
void find_worker(char *path, engine_id engine)
{
    if (!realpath("/proc/self/exe", path))
        die("/proc/self/exe: %s", strerror(errno));
    char *name = strrchr(path, '/') + 1;
    snprintf(name, PATH_MAX - (size_t)(name - path), "store-worker-%s", setups[engine].program);
}

char *list_choices(char out[TEXT_SIZE], unsigned chosen, const choice *choices)
{
    size_t size = 0;
    for (size_t i = 0; chosen >> i; i++)
        if (chosen & BIT(i))
            size += (size_t)snprintf(out + size, TEXT_SIZE - size, "%s%s", size ? "," : "", choices[i].name);
    return out;
}

static _Noreturn void become_worker(const plan *wanted, const worker *self, unsigned in_states,
                                    const char *folder)
{
    char program[PATH_MAX], work[TEXT_SIZE], state[TEXT_SIZE], keys[32], seconds[32], pause[32];
    const engine_setup *setup = &setups[self->engine];
    find_worker(program, self->engine);
    snprintf(keys, sizeof keys, "%" PRIu64, wanted->keys);
    snprintf(seconds, sizeof seconds, "%g", wanted->seconds);
    snprintf(pause, sizeof pause, "%g", wanted->pause);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* Or it could stay stopped for good. */
    execl(program, setup->program, folder, modes[setup->mode].name,
          list_choices(work, self->workloads, workloads), list_choices(state, in_states, states), keys,
          seconds, pause, wanted->word_list, wanted->text, wanted->trace, (char *)NULL);
    die("%s: %s", program, strerror(errno));
}

/* Until the worker has stopped for its next turn, or has ended. */
static void await_worker(worker *self)
{
    char text[TEXT_SIZE];
    while (!interrupted && fgets(text, sizeof text, self->output) &&
           sscanf(text, "turn %63s", self->waits_at) != 1)
        fputs(text, self->figures);
    do {
        if (interrupted)
            kill(self->pid, SIGKILL);
    } while (waitpid(self->pid, &self->status, interrupted ? 0 : WUNTRACED) < 0 && errno == EINTR);
    if (!WIFSTOPPED(self->status))
        self->pid = 0;
}

/* None starts while the kernel still has another's pages to write. */
static void start_worker(worker *self, const plan *wanted, unsigned in_states, const char *folder)
{
    char name[TEXT_SIZE];
    const engine_setup *setup = &setups[self->engine];
    snprintf(name, sizeof name, SCRATCH_NAME, setup->program, modes[setup->mode].name);
    remove_folder(join_path(self->scratch, folder, name));
    self->figures = tmpfile();
    if (!self->figures || mkdir(self->scratch, 0700) != 0)
        die("cannot make a file in %s: %s", self->figures ? folder : P_tmpdir, strerror(errno));
    sync_file_system(self->scratch);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || !(self->output = fdopen(ends[0], "r")) || (self->pid = fork()) < 0)
        die("cannot start a worker: %s", strerror(errno));
    if (self->pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        become_worker(wanted, self, in_states, folder);
    }
    close(ends[1]);
    await_worker(self);
    if (!self->pid)
        remove_folder(self->scratch);
}

/* Gives a turn to each worker that waits at the same row as the first. Those that lack the row have gone on
 * to a later one. False if all have ended. */
static bool run_round(worker *all, size_t count, bool backwards)
{
    size_t first = 0;
    while (first < count && !all[first].pid)
        first++;
    if (first == count)
        return false;
    const worker leading = all[first];
    for (size_t i = 0; i < count; i++) {
        worker *next = &all[backwards ? count - 1 - i : i];
        if (next->pid && strcmp(next->waits_at, leading.waits_at) == 0) {
            kill(next->pid, SIGCONT);
            await_worker(next);
        }
    }
    return true;
}

/* A worker also reports what it measured on the way to the rows that it was asked for. That is dropped. */
static void take_figures(results *self, const worker *from)
{
    rewind(from->figures);
    if (fscanf(from->figures, "version %255s", self->versions[from->engine]) != 1)
        return;
    char name[64], state_name[64], value[64];
    while (fscanf(from->figures, "%63s %63s %63s", name, state_name, value) == 3) {
        size_t index = 0;
        while (index < row_count && strcmp(rows[index].name, name) != 0)
            index++;
        if (index == row_count)
            die("a worker reported \"%s\", which is no row", name);
        const int state = __builtin_ctz(parse_choices("state", state_name, states, STATE_COUNT));
        samples *figure = &self->figures[index][state][from->engine];
        if (rows[index].workload == WORK_COUNT || (from->workloads & BIT(rows[index].workload)))
            figure->values[figure->count++] = strtod(value, NULL);
    }
}

unsigned run_in_turns(results *self, const unsigned work[ENGINE_COUNT], unsigned in_states,
                      const char *folder)
{
    worker all[ENGINE_COUNT];
    size_t count = 0;
    for (engine_id engine = PETAL; engine < ENGINE_COUNT && !interrupted; engine++) {
        if (work[engine]) {
            all[count] = (worker){.engine = engine, .workloads = work[engine]};
            start_worker(&all[count++], &self->plan, in_states, folder);
        }
    }
    for (bool backwards = false; run_round(all, count, backwards);)
        backwards = !backwards;

    unsigned failed = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].status == 0)
            take_figures(self, &all[i]);
        else
            failed |= BIT(all[i].engine);
        fclose(all[i].output);
        fclose(all[i].figures);
        remove_folder(all[i].scratch);
    }
    return failed;
}
