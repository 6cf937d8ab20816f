/* What the tests of petal-replica share: servers with one log, and short ways to run the command. */
#ifndef TESTS_REPLICA_COMMAND_H
#define TESTS_REPLICA_COMMAND_H

#include "cli/buffer.h"
#include "cli/harness.h"
#include "replica/cluster.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#define REPLICA(...) PETAL_WITH((.program = PETAL_REPLICA_COMMAND), __VA_ARGS__)
#define REPLICA_WITH(options, ...) PETAL_WITH((.program = PETAL_REPLICA_COMMAND, UNWRAP options), __VA_ARGS__)
#define START_REPLICA(...) process_start(&(run_options){.program = PETAL_REPLICA_COMMAND}, WORDS(__VA_ARGS__))

/* Runs one verb on the log, and on the store "plain". */
#define BOTH(input_text, verb, ...)                                                                          \
    do {                                                                                                     \
        EXPECT_EXIT(PETAL_FED(input_text, verb, "plain", __VA_ARGS__), 0);                                   \
        EXPECT_EXIT(REPLICA_WITH((.input = petal_str(input_text)), verb, url, __VA_ARGS__), 0);              \
    } while (0)

#define WAIT_UNTIL(condition)                                                                                \
    for (int tries = 0; !(condition); tries++) {                                                             \
        if (tries == 1200)                                                                                   \
            FAIL("gave up waiting for %s", #condition);                                                      \
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);                                            \
    }

static cluster servers;
static const char *url;

static inline void start_servers(size_t count, const char *settings)
{
    for (const char *const *name = WORDS("CREDS", "USER", "PASSWORD", "TOKEN", "CA", "CERT", "KEY"); *name;
         name++)
        unsetenv(text_of("NATS_%s", *name));
    cluster_start(&servers, test_path("servers"), count, settings);
    url = cluster_url(&servers, "fruit");
}

static inline void start_log(const char *settings)
{
    start_servers(1, settings);
    EXPECT_OUTPUT(REPLICA("init", url), "the log is ready, on 1 server\n");
}

static inline void expect_same_as_plain(const char *path)
{
    EXPECT_PRINTS(REPLICA("follow", url, path, "--once"), "caught up");
    EXPECT_OUTPUT(PETAL("dump", path), EXPECT_PRINTS(PETAL("dump", "plain"), "key")->out);
}

static inline uint64_t status_figure(const char *path, const char *name)
{
    const outcome *run = path ? REPLICA("status", url, path, "--json") : REPLICA("status", url, "--json");
    return (uint64_t)json_number_at(EXPECT_EXIT(run, 0)->out, name);
}

static inline bool has_said(const process *child, const char *words)
{
    return strstr(read_file(child->err_path).data, words) != NULL;
}

static inline const char *numbered_rows(size_t first, size_t count)
{
    buffer rows = {0};
    for (size_t i = first; i < first + count; i++)
        buffer_printf(&rows, "key%06zu\n", i);
    const char *text = text_of("%s", buffer_text(&rows));
    buffer_deinit(&rows);
    return text;
}

#endif
