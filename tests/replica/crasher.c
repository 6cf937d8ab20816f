/* Usage: crasher open|checkpoint URL PATH STEP
 *
 * Opens a replica, or makes a checkpoint, and kills itself just before the STEPth thing that changes a folder
 * or a stream. The linker sends those calls here. */
#include "replica/wrap.h"

#include <nats/nats.h>
#include <petal/replica.h>

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

static _Atomic long steps_left;

#define COUNTED(type, name, parameters, arguments)                                                           \
    WRAP(type, name, parameters)                                                                             \
    {                                                                                                        \
        if (--steps_left == 0)                                                                               \
            raise(SIGKILL);                                                                                  \
        return real_##name arguments;                                                                        \
    }

COUNTED(int, rename, (const char *from, const char *to), (from, to))
COUNTED(int, unlink, (const char *path), (path))
COUNTED(int, rmdir, (const char *path), (path))
COUNTED(int, fsync, (int file), (file))
COUNTED(natsStatus, natsConnection_RequestMsg,
        (natsMsg * *reply, natsConnection *nats, natsMsg *request, int64_t wait),
        (reply, nats, request, wait))
COUNTED(natsStatus, js_PurgeStream, (jsCtx * client, const char *stream, jsOptions *options, jsErrCode *code),
        (client, stream, options, code))

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    steps_left = strtol(argv[4], NULL, 10);
    petal_error error;
    petal_replica *replica = NULL;
    petal_log *log = NULL;
    const bool opens = strcmp(argv[1], "open") == 0;
    petal_status status = opens ? petal_replica_open(argv[3], argv[2], NULL, &replica, &error)
                                : petal_log_open(argv[2], NULL, &log, &error);
    if (log)
        status = petal_log_checkpoint(log, PETAL_CHECKPOINT(.seed = true), argv[3], &error);
    if (status != PETAL_OK)
        fprintf(stderr, "%s\n", error.message);
    petal_log_close(log, NULL);
    petal_replica_close(replica, NULL);
    return status != PETAL_OK;
}
