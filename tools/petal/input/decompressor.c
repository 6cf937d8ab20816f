#include "input/decompressor.h"

#include "cli/format.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FEED_SIZE ((size_t)64 << 10)
#define MAX_COMPLAINT 1024
#define STREAMS 3 /* The program's stdin, stdout and stderr. */

extern char **environ; /* NOLINT(readability-redundant-declaration): not every unistd.h declares it. */

struct decompressor {
    const char *program, *name;
    pid_t process;      /* 0 once it has been waited for. */
    int source;         /* The compressed file. */
    int pipes[STREAMS]; /* Our ends, or -1 once closed. */
    buffer pending;     /* Read from the source, and from `sent` on not yet given to the program. */
    size_t sent;
    uint64_t position;
    int read_error;   /* The errno of a failed read of the source. */
    buffer complaint; /* The start of the program's stderr. */
};

static void close_end(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

/* ---- Starting and stopping ---- */

/* Returns an errno, or 0. */
static int make_pipes(decompressor *child, int theirs[STREAMS])
{
    for (int stream = 0; stream < STREAMS; stream++) {
        int ends[2];
        if (pipe(ends) != 0)
            return errno;
        theirs[stream] = ends[stream != STDIN_FILENO];
        child->pipes[stream] = ends[stream == STDIN_FILENO];
        if (fcntl(ends[0], F_SETFD, FD_CLOEXEC) != 0 || fcntl(ends[1], F_SETFD, FD_CLOEXEC) != 0)
            return errno;
    }
    return fcntl(child->pipes[STDIN_FILENO], F_SETFL, O_NONBLOCK) == 0 ? 0 : errno;
}

/* Returns an errno, or 0. */
static int spawn(decompressor *child, const int theirs[STREAMS])
{
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    for (int stream = 0; stream < STREAMS && !problem; stream++)
        problem = posix_spawn_file_actions_adddup2(&actions, theirs[stream], stream);
    phrase program = phrase_of("%s", child->program);
    char decompress_to_stdout[] = "-dc";
    char *const words[] = {program.text, decompress_to_stdout, NULL};
    pid_t process = 0;
    if (!problem)
        problem = posix_spawnp(&process, program.text, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    child->process = problem ? 0 : process;
    return problem;
}

static petal_status program_is_missing(const decompressor *child, petal_error *error)
{
    return fail_with(error, PETAL_UNSUPPORTED,
                     "%s is compressed with %s, and no program of that name is on the PATH; install it",
                     child->name, child->program);
}

petal_status decompressor_new(const char *program, const char *name, int descriptor, petal_slice first_bytes,
                              decompressor **out, petal_error *error)
{
    decompressor *child = *out = allocate(1, sizeof *child);
    *child = (decompressor){.program = program, .name = name, .source = descriptor, .pipes = {-1, -1, -1}};
    buffer_append(&child->pending, first_bytes);
    /* An ignored SIGCHLD is inherited from whoever started us, and would discard the exit status. */
    signal(SIGCHLD, SIG_DFL);
    int theirs[STREAMS] = {-1, -1, -1};
    int problem = make_pipes(child, theirs);
    if (!problem)
        problem = spawn(child, theirs);
    for (int stream = 0; stream < STREAMS; stream++)
        close_end(&theirs[stream]);
    if (problem == ENOENT)
        return program_is_missing(child, error);
    return problem ? fail_with(error, PETAL_IO, "cannot start %s to read %s: %s", program, name,
                               strerror(problem))
                   : PETAL_OK;
}

/* Returns the status as waitpid gives it. */
static int wait_for_exit(decompressor *child)
{
    int status = -1;
    while (waitpid(child->process, &status, 0) < 0 && errno == EINTR)
        continue;
    child->process = 0;
    return status;
}

void decompressor_free(decompressor *child)
{
    if (!child)
        return;
    for (int stream = 0; stream < STREAMS; stream++)
        close_end(&child->pipes[stream]);
    if (child->process) {
        kill(child->process, SIGKILL);
        (void)wait_for_exit(child);
    }
    buffer_deinit(&child->pending);
    buffer_deinit(&child->complaint);
    free(child);
}

/* ---- Moving the bytes ---- */

static void read_source(decompressor *child)
{
    child->pending.size = child->sent = 0;
    const ssize_t count = read(child->source, buffer_reserve(&child->pending, FEED_SIZE), FEED_SIZE);
    if (count > 0) {
        child->pending.size = (size_t)count;
    } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
        child->read_error = count < 0 ? errno : 0;
        close_end(&child->pipes[STDIN_FILENO]);
    }
}

/* A program that has stopped reading will say why when it exits. */
static void feed(decompressor *child)
{
    const ssize_t count = write(child->pipes[STDIN_FILENO], child->pending.data + child->sent,
                                child->pending.size - child->sent);
    if (count >= 0) {
        child->sent += (size_t)count;
        child->position += (uint64_t)count;
    } else if (errno != EINTR && errno != EAGAIN) {
        close_end(&child->pipes[STDIN_FILENO]);
    }
}

static void read_complaint(decompressor *child)
{
    char bytes[MAX_COMPLAINT];
    const ssize_t count = read(child->pipes[STDERR_FILENO], bytes, sizeof bytes);
    if (count > 0 && child->complaint.size < MAX_COMPLAINT)
        buffer_append(&child->complaint, slice_of(bytes, (size_t)count));
    if (count == 0 || (count < 0 && errno != EINTR))
        close_end(&child->pipes[STDERR_FILENO]);
}

bool decompressor_is_ready(decompressor *child, int milliseconds)
{
    for (;;) {
        const int input = child->pipes[STDIN_FILENO];
        const bool has_pending = child->sent < child->pending.size;
        struct pollfd waits[STREAMS] = {{.fd = has_pending || input < 0 ? input : child->source,
                                         .events = has_pending ? POLLOUT : POLLIN},
                                        {.fd = child->pipes[STDOUT_FILENO], .events = POLLIN},
                                        {.fd = child->pipes[STDERR_FILENO], .events = POLLIN}};
        const int ready = poll(waits, STREAMS, milliseconds);
        if (ready == 0)
            return false;
        if (waits[STDIN_FILENO].revents)
            (has_pending ? feed : read_source)(child);
        if (waits[STDERR_FILENO].revents)
            read_complaint(child);
        if (waits[STDOUT_FILENO].revents || (ready < 0 && errno != EINTR))
            return true;
    }
}

/* The first line that is not empty, without the program's name and "stdin" before it. */
static phrase complaint_of(decompressor *child)
{
    const char *line = buffer_text(&child->complaint);
    line += strspn(line, "\r\n ");
    const char *end = line + strcspn(line, "\r\n");
    for (const char *here = line; here + 2 < end; here++)
        if (here[0] == ':' && here[1] == ' ')
            line = here + 2;
    while (end > line && strchr(" ;.", end[-1]))
        end--;
    return format_quoted(slice_of(line, (size_t)(end - line)));
}

static petal_status finish(decompressor *child, petal_error *error)
{
    close_end(&child->pipes[STDIN_FILENO]);
    while (child->pipes[STDERR_FILENO] >= 0)
        read_complaint(child);
    const int status = wait_for_exit(child);
    if (child->read_error)
        return fail_with(error, PETAL_IO, "cannot read %s: %s", child->name, strerror(child->read_error));
    if (WIFSIGNALED(status))
        return fail_with(error, PETAL_IO, "%s was ended by signal %d while it read %s", child->program,
                         WTERMSIG(status), child->name);
    if (status == 0)
        return PETAL_OK;
    if (WEXITSTATUS(status) == 127) /* How some C libraries report a failed exec. */
        return program_is_missing(child, error);
    return fail_with(error, PETAL_UNSUPPORTED, "%s is cut off or damaged: %s says %s", child->name,
                     child->program, complaint_of(child).text);
}

petal_status decompressor_read(decompressor *child, char *bytes, size_t capacity, size_t *count,
                               petal_error *error)
{
    *count = 0;
    if (!child->process)
        return PETAL_OK;
    (void)decompressor_is_ready(child, -1);
    ssize_t got = 0;
    do
        got = read(child->pipes[STDOUT_FILENO], bytes, capacity);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return fail_os(error, errno, "cannot read %s through %s", child->name, child->program);
    *count = (size_t)got;
    return got > 0 ? PETAL_OK : finish(child, error);
}

uint64_t decompressor_position(const decompressor *child)
{
    return child->position;
}
