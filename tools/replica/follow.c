/* follow: holds a replica open. The library's thread does the work, and this one watches it. */
#include "cli/format.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "connection.h"
#include "store/settings.h"
#include "verbs.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#define POLL_NANOSECONDS 50000000
/* A healthy replica hears from the log at least every five seconds. */
#define LOST_AFTER_MS 7000

static const flag once_flag = {"once", .help = "Catch up with the log as it is now, and exit"};

static atomic_bool is_asked_to_stop;

static void ask_to_stop(int signal_number)
{
    (void)signal_number;
    is_asked_to_stop = true;
}

/* The same signal again kills the command, which a replica survives. */
static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

/* What the user was last told. */
typedef struct health {
    bool is_out_of_touch, is_in_trouble;
} health;

static petal_status look(petal_replica *replica, health *told, petal_error *error)
{
    petal_replica_state state;
    petal_error problem = {0};
    const petal_status status = petal_replica_get_state(replica, &state, &problem);
    const bool is_in_trouble = status != PETAL_OK;
    if (state.stopped) {
        *error = problem;
        return status;
    }
    /* A replica that is stuck on its own disk is not listening. */
    const bool is_out_of_touch =
        is_in_trouble ? told->is_out_of_touch : state.silent_milliseconds > LOST_AFTER_MS;
    if (is_in_trouble && !told->is_in_trouble)
        note("%s; trying again until it works", problem.message);
    else if (told->is_in_trouble && !is_in_trouble)
        note("applying messages again");
    if (is_out_of_touch != told->is_out_of_touch)
        note(is_out_of_touch ? "lost touch with the log at message %s; reads go on"
                             : "in touch with the log again, at message %s",
             format_count(state.applied_index).text);
    *told = (health){is_out_of_touch, is_in_trouble};
    return PETAL_OK;
}

static uint64_t applied_index(petal_replica *replica)
{
    petal_replica_state state;
    const petal_status status = petal_replica_get_state(replica, &state, NULL);
    (void)status; /* The state is filled whatever it is. */
    return state.applied_index;
}

static petal_status watch(petal_replica *replica, petal_error *error)
{
    catch_signals();
    note("following the log, at message %s", format_count(applied_index(replica)).text);
    health told = {0};
    while (!is_asked_to_stop) {
        TRY(look(replica, &told, error));
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
    return look(replica, &told, error);
}

static petal_status follow(const arguments *args, petal_error *error)
{
    const bool once = flag_given(args, &once_flag);
    petal_replica *replica = NULL;
    ticker_start(once ? "Catching up" : "Opening");
    petal_status status = connection_open_replica(args, args->operands[1], &replica, error);
    if (status == PETAL_OK && once)
        status = petal_replica_catch_up(replica, error);
    (void)ticker_stop(PETAL_OK);
    if (status == PETAL_OK && !once)
        status = watch(replica, error);
    TRY(connection_close_replica(replica, status, error));

    bool is_replica = false;
    petal_log_position position;
    TRY(read_position(args->operands[1], &is_replica, &position, error));
    print("%s at message %s\n", once ? "caught up," : "stopped", format_count(position.index).text);
    return PETAL_OK;
}

const verb follow_verb = {
    .name = "follow",
    .operands = "URL DB",
    .summary = "Keep a store up to date with a log",
    .details = "It makes the replica if there is none. One that is new, or has fallen behind what the log "
               "still holds, starts from the log's checkpoint. Other processes can read the store "
               "meanwhile, as with petal get. Settings such as --bits belong to this replica alone, and it "
               "keeps them.\n"
               "It runs until SIGINT or SIGTERM, and says on standard error when it loses touch with the "
               "servers and regains it. A damaged message or a gap ends it with status 4. It is safe to "
               "kill at any time.",
    .example = "petal-replica follow " EXAMPLE_URL " fruit.db\n"
               "petal-replica follow " EXAMPLE_URL " fruit.db --once",
    .flags = FLAGS(&once_flag, CONNECTION_FLAGS, SETTING_FLAGS),
    .run = follow,
};
