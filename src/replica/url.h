/* A log's URL:   nats://[USER:PASSWORD@ | TOKEN@]HOST[:PORT][,HOST[:PORT]...]/NAME,   or the same with tls://
 *
 * Invariant: no message quotes a URL, since a mistyped one can have its secret anywhere. Only the hosts and
 * the name of one that parsed may be shown. */
#ifndef PT_REPLICA_URL_H
#define PT_REPLICA_URL_H

#include "replica/fail.h"

#define PT_MAX_LOG_NAME 64
#define PT_MAX_HOSTS 32

/* A log's checkpoints are in the stream whose name has this added. */
#define PT_CHECKPOINTS_SUFFIX "_checkpoints"

typedef struct pt_url {
    char *text; /* A copy, cut into the pieces below. */
    const char *hosts[PT_MAX_HOSTS];
    size_t host_count;
    const char *name;
    const char *user, *password, *token; /* Or NULL. */
    bool tls;
} pt_url;

/* Deinit it even after a failure. */
PT_MUST_USE petal_status pt_url_parse(const char *text, pt_url *url, petal_error *error);
void pt_url_deinit(pt_url *url);

#endif
