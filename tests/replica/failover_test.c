/* Three replicas, each a process with its own idea of the time, write and catch up (worker.c) while servers
 * and replicas are killed, paused and restarted, links are cut, and checkpoints trim the log.
 *
 * Each seed is one scenario, on a cluster of its own, with every kind of fault. It picks their order, but
 * real servers never run the same way twice. */
#include "replica/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MACHINES 3
#define BEHIND_THE_TRIM 3
#define PATH_SIZE 600

/* Longer than a server waits before it stands for election. */
#define LONGEST_CUT_MS 10000

typedef struct machine {
    char store[PATH_SIZE], journal[PATH_SIZE];
    const char *clock_offset;
    pid_t process;   /* 0 while it is down or paused. */
    long started_at; /* The size of its journal then. */
} machine;

static machine machines[MACHINES];
static unsigned starts;
static char board[PATH_SIZE];
static bool is_disturbed; /* A server is down, or cut off. */

static long journal_size(const machine *self)
{
    struct stat info;
    return stat(self->journal, &info) == 0 ? (long)info.st_size : 0;
}

/* Machine N starts on server N, so that each side of a cut has one. */
static void start_machine(machine *self)
{
    char name[16];
    (void)snprintf(name, sizeof name, "m%u", starts++);
    const char *url =
        is_disturbed ? log_url() : cluster_url_of(&servers, (size_t)(self - machines), LOG_NAME);
    self->started_at = journal_size(self);
    self->process = cluster_spawn(
        (const char *[]){REPLICA_WORKER, url, self->store, name, self->clock_offset, board, NULL},
        self->journal);
}

static void kill_machine(machine *self)
{
    EXPECT(kill(self->process, SIGKILL) == 0 && waitpid(self->process, NULL, 0) == self->process);
    self->process = 0;
}

/* Starts it again if it has fallen behind a trim. */
static void check_running(machine *self)
{
    int ended = 0;
    if (waitpid(self->process, &ended, WNOHANG) != self->process)
        return;
    char line[700] = "";
    FILE *journal = fopen(self->journal, "re");
    while (journal && !strstr(line, "failed") && fgets(line, sizeof line, journal))
        if (strstr(line, "open the replica again"))
            line[0] = '\0';
    EXPECT(journal && fclose(journal) == 0);
    if (!WIFEXITED(ended) || WEXITSTATUS(ended) != BEHIND_THE_TRIM)
        FAIL("a machine ended with status %d: %s", ended, line);
    start_machine(self);
}

/* Whether, since its journal had this size, it has had a dozen writes acknowledged and has caught up. */
static bool has_progressed(machine *self, long since)
{
    check_running(self);
    FILE *journal = fopen(self->journal, "re");
    EXPECT(journal && fseek(journal, since > self->started_at ? since : self->started_at, SEEK_SET) == 0);
    size_t added = 0;
    size_t caught_up = 0;
    for (char line[700]; fgets(line, sizeof line, journal);) {
        added += strstr(line, "added") == line;
        caught_up += strstr(line, "caught up") == line;
    }
    EXPECT(fclose(journal) == 0);
    return added >= 12 && caught_up >= 2;
}

static void await_progress(void)
{
    long before[MACHINES];
    for (size_t i = 0; i < MACHINES; i++)
        before[i] = journal_size(&machines[i]);
    for (size_t i = 0; i < MACHINES; i++)
        AWAIT(!machines[i].process || has_progressed(&machines[i], before[i]));
}

typedef enum fault {
    KILL_REPLICA,
    PAUSE_REPLICA,
    TRIM_PAST_REPLICA,
    KILL_OTHER_SERVER,
    KILL_LEADER,
    PAUSE_LEADER,
    CUT_LINK_OF_LEADER,
    FAULTS
} fault;

static void disturb_server(fault kind)
{
    const size_t server = (cluster_leader(&servers, LOG_NAME) + (kind == KILL_OTHER_SERVER)) % servers.count;
    is_disturbed = true;
    if (kind == PAUSE_LEADER)
        cluster_pause(&servers, server);
    else
        cluster_kill(&servers, server);
    await_progress();
    if (kind == PAUSE_LEADER)
        cluster_resume(&servers, server);
    else
        cluster_restart(&servers, server);
    is_disturbed = false;
}

/* The machines on both ends are started afresh, since a server's death may have moved them. The one on the
 * far end gets through only if the third server takes the lead, which need not happen. */
static void cut_link(uint64_t *random)
{
    const size_t leader = cluster_leader(&servers, LOG_NAME);
    const size_t other = (leader + 1 + test_below(random, 2)) % servers.count;
    for (size_t i = 0; i < 2; i++) {
        kill_machine(&machines[i ? other : leader]);
        start_machine(&machines[i ? other : leader]);
    }
    await_progress();
    is_disturbed = true;
    cluster_cut_link(&servers, leader, other, test_below(random, 2));
    const long before = journal_size(&machines[other]);
    const int64_t start = nats_Now();
    AWAIT(has_progressed(&machines[other], before) || nats_Now() - start > LONGEST_CUT_MS);
    cluster_mend_link(&servers, leader, other);
    is_disturbed = false;
}

static void disturb_replica(fault kind, size_t which)
{
    machine *victim = &machines[which];
    const pid_t process = victim->process;
    if (kind == PAUSE_REPLICA)
        EXPECT(kill(process, SIGSTOP) == 0);
    else
        kill_machine(victim);
    victim->process = 0;
    await_progress();
    if (kind == TRIM_PAST_REPLICA)
        EXPECT_OK(make_checkpoint(machines[(which + 1) % MACHINES].store, NULL, &error));
    if (kind == PAUSE_REPLICA)
        EXPECT(kill(victim->process = process, SIGCONT) == 0);
    else
        start_machine(victim);
}

/* ---- What must hold at the end ---- */

static long number_at(petal_db *db, const char *key)
{
    petal_buffer value = {0};
    EXPECT_OK(petal_get(db, NULL, petal_str(key), &value, &error));
    const long number = strtol(value.data, NULL, 10);
    petal_buffer_free(&value);
    return number;
}

static long count_ones(petal_db *db, const char *prefix)
{
    petal_iter *iter = NULL;
    EXPECT_OK(petal_iter_new(db, PETAL_READ(.prefix = petal_str(prefix)), &iter, &error));
    long count = 0;
    for (petal_status status = petal_iter_first(iter, NULL); status == PETAL_OK;
         status = petal_iter_next(iter, NULL)) {
        const petal_slice key = petal_iter_key(iter);
        if (petal_iter_value(iter).size != 1 || memcmp(petal_iter_value(iter).data, "1", 1) != 0)
            FAIL("%.*s was applied more than once", (int)key.size, (const char *)key.data);
        count++;
    }
    petal_iter_free(iter);
    return count;
}

/* Returns how many contests it lost. */
static size_t expect_journal_holds(const machine *self, petal_db *db)
{
    FILE *journal = fopen(self->journal, "re");
    EXPECT(journal);
    size_t lost = 0;
    for (char line[700]; fgets(line, sizeof line, journal);) {
        char first[48];
        char id[48];
        char key[64];
        if (sscanf(line, "added %47s", id) == 1) {
            (void)snprintf(key, sizeof key, "once/%s", id);
            expect_value(db, key, "1");
        } else if (sscanf(line, "won %47s %47s", first, id) == 2) {
            (void)snprintf(key, sizeof key, "owner/%s", first);
            expect_value(db, key, id);
        } else if (sscanf(line, "lost %47s %47s", first, id) == 2) {
            petal_buffer owner = {0};
            (void)snprintf(key, sizeof key, "owner/%s", first);
            EXPECT_OK(petal_get(db, NULL, petal_str(key), &owner, &error));
            EXPECT(strcmp(owner.data, id) != 0);
            petal_buffer_free(&owner);
            lost++;
        } else if (sscanf(line, "flushed %47s %47s", id, first) == 2) {
            (void)snprintf(key, sizeof key, "appended/%s", id);
            EXPECT(number_at(db, key) >= strtol(first, NULL, 10));
        } else if (strcmp(line, "caught up\n") != 0 && !strstr(line, "open the replica again")) {
            FAIL("a machine said: %s", line);
        }
    }
    EXPECT(fclose(journal) == 0);
    return lost;
}

static void expect_agreement(void)
{
    petal_replica *replicas[MACHINES];
    for (size_t i = 0; i < MACHINES; i++)
        replicas[i] = open_replica(machines[i].store, NULL);
    /* So that nothing expires between one reading and the next. */
    EXPECT_OK(put_through(replicas[0], NULL, "lease", "over", &error));
    size_t lost = 0;
    petal_db *db = petal_replica_db(replicas[0]);
    for (size_t i = 0; i < MACHINES; i++)
        EXPECT_OK(petal_replica_catch_up(replicas[i], &error));
    for (size_t i = 0; i < MACHINES; i++) {
        expect_equal_contents(db, petal_replica_db(replicas[i]));
        lost += expect_journal_holds(&machines[i], db);
    }
    EXPECT(count_ones(db, "once/") == number_at(db, "total"));
    EXPECT(count_ones(db, "wins/") > 10 && lost > 10);
    EXPECT(number_at(db, "version") == number_at(db, "swaps"));
    EXPECT(number_at(db, "leases") > 1);
    printf("%" PRIu64 " messages, %ld counted once, %zu contests lost, %ld leases, %u starts\n",
           log_info().last_index, number_at(db, "total"), lost, number_at(db, "leases"), starts);
    for (size_t i = 0; i < MACHINES; i++)
        EXPECT_OK(petal_replica_close(replicas[i], &error));
}

static void start_scenario(const char *folder)
{
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/servers", folder);
    (void)snprintf(board, sizeof board, "%s/board", folder);
    EXPECT(mkdir(folder, S_IRWXU) == 0);
    const int file = open(board, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    EXPECT(file >= 0 && ftruncate(file, sizeof(int64_t)) == 0 && close(file) == 0);
    cluster_start(&servers, path, 3, "jetstream { sync_interval: always }");
    EXPECT_OK(petal_log_create(log_url(), PETAL_REPLICA(.timeout_milliseconds = 90000), &error));
    starts = 0;
    for (size_t i = 0; i < MACHINES; i++) {
        machines[i] = (machine){.clock_offset = i == 0 ? "0" : i == 1 ? "86400" : "-86400"};
        (void)snprintf(machines[i].store, PATH_SIZE, "%s/store%zu", folder, i);
        (void)snprintf(machines[i].journal, PATH_SIZE, "%s/journal%zu", folder, i);
        start_machine(&machines[i]);
    }
    await_progress();
}

static void run_faults(uint64_t random)
{
    fault order[FAULTS];
    for (size_t i = 0; i < FAULTS; i++) {
        const size_t place = test_below(&random, i + 1);
        order[i] = place < i ? order[place] : (fault)i;
        order[place] = (fault)i;
    }
    for (size_t i = 0; i < FAULTS; i++) {
        test_context("fault %zu, of kind %d", i, (int)order[i]);
        if (order[i] == CUT_LINK_OF_LEADER)
            cut_link(&random);
        else if (order[i] >= KILL_OTHER_SERVER)
            disturb_server(order[i]);
        else
            disturb_replica(order[i], test_below(&random, MACHINES));
        await_progress();
    }
}

START_TEST(replicas_agree_through_kills_pauses_and_cut_links)
{
    uint64_t seed = 0;
    for (int i = 0; i <= _i; i++)
        seed = test_next_seed(seed, 1);
    start_scenario(test_path("scenario"));
    run_faults(seed);
    for (size_t i = 0; i < MACHINES; i++)
        kill_machine(&machines[i]);
    printf("seed %" PRIu64 ": ", seed);
    expect_agreement();
    EXPECT(fflush(stdout) == 0);
    cluster_stop(&servers);
}
END_TEST

/* Each scenario is a test of its own, since Check fails one that takes over 2^31 microseconds. */
void test_register(TCase *tests)
{
    int scenarios = 0;
    FOR_EACH_SEED(seed, 1)
    {
        scenarios++;
    }
    tcase_add_loop_test(tests, replicas_agree_through_kills_pauses_and_cut_links, 0, scenarios);
}
