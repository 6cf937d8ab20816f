/* petal-replica: the table of its verbs, and what its man page says besides them. */
#include "cli/format.h"
#include "cli/program.h"
#include "connection.h"
#include "manual/manual.h"
#include "verbs.h"

static const manual_variable environment[] = {
    {"NATS_CREDS", "As --creds."},
    {"NATS_USER", "As --user."},
    {"NATS_PASSWORD", "The user's password."},
    {"NATS_TOKEN", "A token, for servers that ask for one."},
    {"NATS_CA", "As --tls-ca."},
    {"NATS_CERT", "As --tls-cert."},
    {"NATS_KEY", "As --tls-key."},
    {0},
};

static const manual_text manual = {
    .description =
        "A replica is a whole Petal store that follows a log, which NATS JetStream servers keep. "
        "Writes go to the log, and every replica applies them in the same order. Reads are local: "
        "the verbs of petal that only read work on a replica, also while it is being followed. A "
        "write that fails with status 3 may or may not have happened, unless it says that it was refused.",
    .exit_meanings =
        {
            [EXIT_DONE] = "Done.",
            [EXIT_ABSENT] =
                "A condition does not hold, the log has a newer checkpoint, or status --check fails.",
            [EXIT_USAGE] = "Wrong usage or bad input, a log or store that is not there included.",
            [EXIT_IO] = "An I/O error, a full disk, or servers that refuse or do not answer.",
            [EXIT_DAMAGED] = "The store, the log or its checkpoint is damaged, or the log has a gap.",
            [EXIT_LOCKED] = "Another process has the store open for writing.",
        },
    .environment = environment,
    .see_also = "petal(1)",
};

static const verb manual_verb = MANUAL_VERB("petal-replica");
static const verb completion_verb = COMPLETION_VERB("petal-replica");

static const verb_group log_verbs = {
    "Logs and replicas", VERBS(&init_verb, &follow_verb, &status_verb, &checkpoint_verb, &shard_verb)};
static const verb_group write_verbs = {"Writing",
                                       VERBS(&log_put_verb, &log_delete_verb, &log_add_verb, &log_load_verb)};
static const verb_group manual_verbs = {"The command itself", VERBS(&completion_verb, &manual_verb)};

static const verb petal_replica_root = {
    .name = "petal-replica",
    .summary = "Keep the same Petal store on several machines, through NATS JetStream",
    .details = "A URL names a log: nats://HOST:PORT[,HOST:PORT...]/NAME, or tls://... to insist on TLS.\n"
               "A password comes from NATS_PASSWORD and a token from NATS_TOKEN. Either may also stand in "
               "the URL, as USER:PASSWORD@ or TOKEN@ before the first host, but other users of the machine "
               "can see a command line. Flags come before credentials in the URL, and those before the "
               "environment.",
    .example = "petal-replica init " EXAMPLE_URL "\n"
               "petal-replica put " EXAMPLE_URL " apple red\n"
               "petal-replica follow " EXAMPLE_URL " fruit.db --once\n"
               "petal get fruit.db apple",
    .groups = GROUPS(&log_verbs, &write_verbs, &manual_verbs),
    .manual = &manual,
};

int main(int argc, char **argv)
{
    format_hide(could_be_url);
    return program_run(&petal_replica_root, argc, argv);
}
