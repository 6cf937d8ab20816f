/* put, delete and add: the verbs of petal, with a log as their destination. A plain write goes straight to
 * the log. Only a replica can tell how a condition or an add came out, so those go through the one at
 * --db. */
#include "connection.h"
#include "store/destination.h"
#include "store/keys.h"
#include "store/writer.h"
#include "verbs.h"

static const flag db_flag = {"db", FLAG_PATH, "DB",
                             .help = "Write through this replica, and wait until it has applied the write"};

typedef struct log_destination {
    destination base; /* First, so that a pointer to it is one to the whole. */
    petal_log *log;
    petal_replica *replica; /* Or NULL. */
} log_destination;

static petal_status close_log(destination *to, petal_status status, petal_error *error)
{
    const log_destination *self = (log_destination *)to;
    return connection_close_log(self->log, connection_close_replica(self->replica, status, error), error);
}

static petal_status open_handles(log_destination *self, petal_error *error)
{
    const arguments *args = self->base.args;
    TRY(connection_open_log(args, &self->log, error));
    petal_log_info info;
    TRY(petal_log_get_info(self->log, &info, error));
    self->base.batch_bytes =
        (size_t)(info.max_batch_size / 2); /* That leaves room for the key that ends it. */
    if (!flag_given(args, &db_flag))
        return PETAL_OK;
    TRY(connection_open_replica(args, flag_text(args, &db_flag, NULL), &self->replica, error));
    self->base.db = petal_replica_db(self->replica);
    return PETAL_OK;
}

static petal_status open_log(destination *to, bool create, petal_error *error)
{
    (void)create; /* A log is made only by init, and a replica whenever it is missing. */
    const petal_status status = open_handles((log_destination *)to, error);
    return status == PETAL_OK ? PETAL_OK : close_log(to, status, error);
}

static petal_status write_to_log(destination *to, const petal_write_options *options,
                                 const petal_batch *batch, petal_error *error)
{
    const log_destination *self = (log_destination *)to;
    if (self->replica)
        return petal_replica_write(self->replica, options, batch, error);
    TRY(petal_log_append(self->log, options, batch, error));
    return petal_log_flush(self->log, error);
}

static petal_status write_with(const arguments *args, petal_status (*run)(destination *, petal_error *),
                               petal_error *error)
{
    const bool is_conditional =
        run == add_run || flag_given(args, &if_absent_flag) || flag_given(args, &if_value_flag);
    if (is_conditional && !flag_given(args, &db_flag))
        return fail_usage(error, "only a replica can tell how %s came out; name one with --db DB",
                          run == add_run ? "an add" : "a condition");
    log_destination to = {
        .base = {.open = open_log, .write = write_to_log, .close = close_log, .args = args}};
    return run(&to.base, error);
}

static petal_status put(const arguments *args, petal_error *error)
{
    return write_with(args, put_run, error);
}

static petal_status delete_any(const arguments *args, petal_error *error)
{
    return write_with(args, delete_run, error);
}

static petal_status add(const arguments *args, petal_error *error)
{
    return write_with(args, add_run, error);
}

#define ABOUT_DB                                                                                             \
    "That is a replica which no other process has open. It is made if it is not there, and first catches "   \
    "up."

const verb log_put_verb = {
    .name = "put",
    .operands = "URL KEY VALUE",
    .summary = "Store a value under a key, on every replica",
    .details = "It returns once the log holds the write. A VALUE of - is all of standard input, byte for "
               "byte; after -- it is only a dash. The key and value must fit in one message, which by "
               "default holds 1 MiB.\n"
               "--if-absent and --if-value need --db. " ABOUT_DB,
    .example = "petal-replica put " EXAMPLE_URL " apple red\n"
               "petal-replica put " EXAMPLE_URL " lease ann --ttl 1m --if-absent --db fruit.db",
    .flags = FLAGS(&if_absent_flag, &if_value_flag, &db_flag, &ttl_flag, &expires_at_flag, KEY_FORM_FLAGS,
                   CONNECTION_FLAGS),
    .run = put,
};

const verb log_delete_verb = {
    .name = "delete",
    .operands = "URL [KEY...]",
    .summary = "Delete keys, or a range of them, on every replica",
    .details = "Deleting an absent key is no error. A KEY of - stands for the lines of standard input. "
               "Keys that fit in half a message are deleted together or not at all.\n"
               "A range includes --from and excludes --to. Deleting to the end of the keys must be asked "
               "for by name, with --to-end.\n"
               "--if-value needs --db. " ABOUT_DB,
    .example = "petal-replica delete " EXAMPLE_URL " apple plum\n"
               "petal-replica delete " EXAMPLE_URL " --prefix session:",
    .flags = FLAGS(RANGE_FLAGS, &to_end_flag, &if_value_flag, &db_flag, KEY_FORM_FLAGS, CONNECTION_FLAGS),
    .run = delete_any,
};

const verb log_add_verb = {
    .name = "add",
    .operands = "URL KEY [N]",
    .summary = "Add to a counter on every replica, and print the sum",
    .details = "An absent key counts as 0. N is 1 by default, and may be negative. --ttl and --expires-at "
               "apply only if the add creates the key.\n"
               "It needs --db. " ABOUT_DB,
    .example = "petal-replica add " EXAMPLE_URL " apples 12 --db fruit.db",
    .flags = FLAGS(&db_flag, &ttl_flag, &expires_at_flag, KEY_FORM_FLAGS, CONNECTION_FLAGS),
    .run = add,
};
