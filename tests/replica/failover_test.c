/* Three replicas, each a process with its own idea of the time, write conditions and counters (worker.c)
 * while servers and replicas are killed, paused and restarted, and checkpoints trim the log. The seed picks
 * the order of the faults, but real servers never run the same way twice.
 *
 * Each cluster loses its leader once. In nats-server 2.9 the old leader often comes back with a wrong copy of
 * the log. Replicas must outlive that, but can only stop if a second election gives it the lead again.
 * With 2.10 or later, set PETAL_MANY_ELECTIONS=1 to kill and pause the leader in every round. */
#include "replica/fixture.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define MACHINES 3
#define BEHIND_THE_TRIM 3

typedef struct machine {
    const char *store, *journal;
    const char *clock_offset;
    pid_t process; /* 0 while it is down or paused. */
} machine;

static machine machines[MACHINES];
static unsigned starts;

static void start_machine(machine *self)
{
    char name[16];
    (void)snprintf(name, sizeof name, "m%u", starts++);
    self->process = cluster_spawn(
        (const char *[]){REPLICA_WORKER, log_url(), self->store, name, self->clock_offset, NULL},
        self->journal);
}

static void kill_machine(machine *self)
{
    EXPECT(kill(self->process, SIGKILL) == 0 && waitpid(self->process, NULL, 0) == self->process);
    self->process = 0;
}

static off_t journal_size(machine *self)
{
    int ended = 0;
    if (waitpid(self->process, &ended, WNOHANG) == self->process) {
        char line[700] = "";
        FILE *journal = fopen(self->journal, "re");
        while (journal && fgets(line, sizeof line, journal)) {
        }
        EXPECT(journal && fclose(journal) == 0);
        if (!WIFEXITED(ended) || WEXITSTATUS(ended) != BEHIND_THE_TRIM)
            FAIL("a machine ended with status %d: %s", ended, line);
        start_machine(self);
    }
    struct stat info;
    EXPECT(stat(self->journal, &info) == 0);
    return info.st_size;
}

/* Until every running machine has had some dozens of writes acknowledged. */
static void await_progress(void)
{
    off_t before[MACHINES] = {0};
    for (size_t i = 0; i < MACHINES; i++)
        before[i] = machines[i].process ? journal_size(&machines[i]) : 0;
    for (size_t i = 0; i < MACHINES; i++)
        AWAIT(!machines[i].process || journal_size(&machines[i]) > before[i] + 1000);
}

typedef enum fault {
    KILL_REPLICA,
    PAUSE_REPLICA,
    TRIM_PAST_REPLICA,
    KILL_OTHER_SERVER,
    KILL_LEADER,
    PAUSE_LEADER,
    FAULTS
} fault;

static void disturb_server(fault kind)
{
    const size_t server = (cluster_leader(&servers, LOG_NAME) + (kind == KILL_OTHER_SERVER)) % servers.count;
    if (kind == PAUSE_LEADER)
        cluster_pause(&servers, server);
    else
        cluster_kill(&servers, server);
    await_progress();
    if (kind == PAUSE_LEADER)
        cluster_resume(&servers, server);
    else
        cluster_restart(&servers, server);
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
        } else if (!strstr(line, "open the replica again")) {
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

/* After the first, each fault comes once in a round, in an order that the seed picks. */
static void run_faults(fault first)
{
    start_with_log(3, NULL);
    machines[0] = (machine){test_path("a"), test_path("a.txt"), "0", 0};
    machines[1] = (machine){test_path("b"), test_path("b.txt"), "86400", 0};
    machines[2] = (machine){test_path("c"), test_path("c.txt"), "-86400", 0};
    for (size_t i = 0; i < MACHINES; i++)
        start_machine(&machines[i]);
    await_progress();
    disturb_server(first);
    await_progress();
    const size_t kinds = test_setting("PETAL_MANY_ELECTIONS", 0) ? FAULTS : KILL_LEADER;
    FOR_EACH_SEED(seed, 1)
    {
        uint64_t random = seed;
        const size_t start = test_below(&random, kinds);
        for (size_t i = 0; i < kinds; i++) {
            const fault kind = (fault)((start + i) % kinds);
            test_context("fault %zu, of kind %d", i, (int)kind);
            if (kind >= KILL_OTHER_SERVER)
                disturb_server(kind);
            else
                disturb_replica(kind, test_below(&random, MACHINES));
            await_progress();
        }
    }
    for (size_t i = 0; i < MACHINES; i++)
        kill_machine(&machines[i]);
    expect_agreement();
    cluster_stop(&servers);
}

START_TEST(replicas_agree_after_the_leader_is_killed)
{
    run_faults(KILL_LEADER);
}
END_TEST

START_TEST(replicas_agree_after_the_leader_is_paused)
{
    run_faults(PAUSE_LEADER);
}
END_TEST

TEST_SUITE(replicas_agree_after_the_leader_is_killed, replicas_agree_after_the_leader_is_paused)
