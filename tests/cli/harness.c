#include "cli/harness.h"

#include "cli/buffer.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static void **owned;
static size_t owned_count;
static const char *capture_folder;

static void *own(void *memory)
{
    owned = reallocate(owned, owned_count + 1, sizeof *owned);
    owned[owned_count++] = memory;
    return memory;
}

static petal_slice own_buffer(buffer *bytes)
{
    (void)buffer_text(bytes);
    return slice_of(own(bytes->data), bytes->size);
}

void harness_enter(void)
{
    capture_folder = test_path("..");
    EXPECT(chdir(test_path(".")) == 0);
    signal(SIGPIPE, SIG_IGN);
    unsetenv("NO_COLOR");
    setenv("TERM", "xterm", 1);
}

void harness_leave(void)
{
    while (owned_count > 0)
        free(owned[--owned_count]);
}

const char *text_of(const char *format, ...)
{
    char *text = NULL;
    va_list list;
    va_start(list, format);
    const int length = vasprintf(&text, format, list);
    va_end(list);
    EXPECT(length >= 0);
    return own(text);
}

void write_file(const char *path, petal_slice contents)
{
    FILE *file = fopen(path, "wb");
    EXPECT(file);
    EXPECT(contents.size == 0 || fwrite(contents.data, contents.size, 1, file) == 1);
    EXPECT(fclose(file) == 0);
}

void write_text(const char *path, const char *text)
{
    write_file(path, petal_str(text));
}

static petal_slice drain(int descriptor)
{
    enum { CHUNK = 1 << 16 };
    buffer bytes = {0};
    ssize_t count = 0;
    while ((count = read(descriptor, buffer_reserve(&bytes, CHUNK), CHUNK)) > 0)
        bytes.size += (size_t)count;
    close(descriptor);
    return own_buffer(&bytes);
}

petal_slice read_file(const char *path)
{
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        test_fail(__FILE__, __LINE__, "cannot read %s", path);
    return drain(descriptor);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

size_t count_files(const char *pattern)
{
    glob_t found;
    const int result = glob(pattern, 0, NULL, &found);
    EXPECT(result == 0 || result == GLOB_NOMATCH);
    const size_t count = result == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

const char *file_like(const char *pattern, size_t index)
{
    glob_t found;
    EXPECT(glob(pattern, 0, NULL, &found) == 0 && index < found.gl_pathc);
    const char *path = text_of("%s", found.gl_pathv[index]);
    globfree(&found);
    return path;
}

double json_number_at(const char *text, const char *path)
{
    const char *place = text;
    for (const char *name = path; *name;) {
        const size_t length = strcspn(name, ".");
        place = strstr(place, text_of("\"%.*s\":", (int)length, name));
        if (!place)
            test_fail(__FILE__, __LINE__, "no %s in %s", path, text);
        place += length + 3;
        name += length + (name[length] == '.');
    }
    char *end = NULL;
    const double number = strtod(place, &end);
    EXPECT(end != place);
    return number;
}

/* The far end of a new terminal, which passes newlines on as they are. */
static int open_terminal(int *near_end)
{
    *near_end = posix_openpt(O_RDWR | O_NOCTTY);
    EXPECT(*near_end >= 0 && grantpt(*near_end) == 0 && unlockpt(*near_end) == 0);
    const int far_end = open(ptsname(*near_end), O_RDWR | O_NOCTTY);
    struct termios modes;
    EXPECT(far_end >= 0 && tcgetattr(far_end, &modes) == 0);
    modes.c_oflag &= ~(tcflag_t)OPOST;
    EXPECT(tcsetattr(far_end, TCSANOW, &modes) == 0);
    return far_end;
}

static int create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static _Noreturn void become_command(const run_options *options, const char *const *words,
                                     const int streams[3])
{
    size_t count = 0;
    while (words[count])
        count++;
    char **argv = allocate(count + 2, sizeof *argv);
    argv[0] = strdup(options->program ? options->program : PETAL_COMMAND);
    for (size_t i = 0; i < count; i++)
        argv[i + 1] = strdup(words[i]);
    for (int i = 0; i < 3; i++)
        dup2(streams[i], i);
    if (options->environment)
        putenv(strdup(options->environment));
    if (options->file_size_limit)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){options->file_size_limit, options->file_size_limit});
    signal(SIGPIPE, SIG_DFL);
    execvp(argv[0], argv);
    _exit(127);
}

process process_start(const run_options *options, const char *const *words)
{
    buffer line = {0};
    const char *program = options->program ? options->program : PETAL_COMMAND;
    buffer_printf(&line, "%s", strrchr(program, '/') ? strrchr(program, '/') + 1 : program);
    for (size_t i = 0; words[i]; i++)
        buffer_printf(&line, " %.80s", words[i]);
    process child = {.terminal = -1, .command_line = own_buffer(&line).data};
    child.out_path = text_of("%s/%d-%zu.out", capture_folder, (int)getpid(), owned_count);
    child.err_path = text_of("%s.err", child.out_path);

    int input[2];
    EXPECT(pipe(input) == 0 && fcntl(input[1], F_SETFD, FD_CLOEXEC) == 0);
    int streams[3] = {input[0], create(child.out_path), create(child.err_path)};
    int replacement = options->output_path ? create(options->output_path) : -1;
    if (options->terminal) {
        replacement = open_terminal(&child.terminal);
        dup2(replacement, streams[2]);
    } else if (options->closed_pipe) {
        int ends[2];
        EXPECT(pipe(ends) == 0 && close(ends[0]) == 0);
        replacement = ends[1];
    }
    if (replacement >= 0)
        EXPECT(dup2(replacement, streams[1]) >= 0 && close(replacement) == 0);

    child.input = input[1];
    child.id = fork();
    EXPECT(child.id >= 0);
    if (child.id == 0)
        become_command(options, words, streams);
    for (int i = 0; i < 3; i++)
        close(streams[i]);
    return child;
}

void process_feed(const process *child, petal_slice input)
{
    for (size_t done = 0; done < input.size;) {
        const ssize_t count = write(child->input, (const char *)input.data + done, input.size - done);
        if (count < 0)
            return; /* It has stopped reading, and its outcome will say why. */
        done += (size_t)count;
    }
}

const outcome *process_finish(const process *child)
{
    close(child->input);
    petal_slice out = child->terminal >= 0 ? drain(child->terminal) : slice_of(NULL, 0);
    int status = 0;
    struct rusage usage;
    EXPECT(wait4(child->id, &status, 0, &usage) == child->id);
    if (child->terminal < 0)
        out = read_file(child->out_path);
    outcome *run = own(allocate(1, sizeof *run));
    *run = (outcome){.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     .out = out.data,
                     .out_size = out.size,
                     .err = read_file(child->err_path).data,
                     .peak_memory = (uint64_t)usage.ru_maxrss * 1024,
                     .command_line = child->command_line};
    unlink(child->out_path);
    unlink(child->err_path);
    return run;
}

const outcome *run_command(const run_options *options, const char *const *words)
{
    const process child = process_start(options, words);
    process_feed(&child, options->input);
    return process_finish(&child);
}

static const char *last_line(const char *text)
{
    size_t start = strlen(text);
    start -= start > 0;
    while (start > 0 && text[start - 1] != '\n')
        start--;
    return text + start;
}

static bool names_the_program(const outcome *run, const char *line)
{
    const char *program = text_of("%.*s: ", (int)strcspn(run->command_line, " "), run->command_line);
    return strncmp(line, program, strlen(program)) == 0;
}

const outcome *expect_outcome(const char *file, int line, const outcome *run, int status,
                              const char *whole_out, const char *out_part, const char *err_part)
{
    const char *err = status == 0 ? run->err : last_line(run->err);
    const char *wanted = NULL;
    if (run->status != status)
        wanted = text_of("status %d", status);
    else if (whole_out && !slice_equal(slice_of(run->out, run->out_size), petal_str(whole_out)))
        wanted = text_of("stdout to be:\n%.500s", whole_out);
    else if (out_part && !strstr(run->out, out_part))
        wanted = text_of("stdout to hold: %s", out_part);
    else if (err_part && (!strstr(err, err_part) || (status != 0 && !names_the_program(run, err))))
        wanted = text_of("stderr to hold: %s", err_part);
    if (wanted)
        test_fail(file, line, "%s\nexpected %s\ngot status %d, stderr:\n%.600s\nstdout:\n%.1200s",
                  run->command_line, wanted, run->status, run->err, run->out);
    return run;
}

bool can_strace(void)
{
    return PETAL_WITH((.program = "strace"), "-o", "log", "true")->status == 0;
}
