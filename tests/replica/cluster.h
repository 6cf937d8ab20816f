/* Real NATS servers on loopback, for tests and benchmarks. They die with the thread that started them. Any
 * failure here prints why and aborts. */
#ifndef TESTS_REPLICA_CLUSTER_H
#define TESTS_REPLICA_CLUSTER_H

#include <nats/nats.h>
#include <sys/types.h>

#define CLUSTER_MAX_SERVERS 3

typedef struct cluster_server {
    pid_t process; /* 0 while it is down. */
    int port, route_port;
    int reservations[2]; /* Sockets that keep anyone else from getting its ports. */
} cluster_server;

/* The proxy through which one server reaches another. */
typedef struct cluster_route {
    pid_t process; /* 0 while it is down. */
    int port, reservation;
} cluster_route;

typedef struct cluster {
    char folder[512]; /* Server N keeps its data in its subfolder sN, and its log in sN.log. */
    size_t count;
    cluster_server servers[CLUSTER_MAX_SERVERS];
    cluster_route routes[CLUSTER_MAX_SERVERS][CLUSTER_MAX_SERVERS]; /* Nothing listens on a server's own. */
    char hosts[128];                                                /* 127.0.0.1:PORT,... */
    char url[256];
    natsConnection *nats;
    jsCtx *jetstream;
} cluster;

/* Makes `folder`, and starts one lone server or a cluster of three. `settings` go into each one's file, and
 * may be NULL. It returns once they accept connections and have found each other: the cluster may still be
 * electing a leader. */
void cluster_start(cluster *self, const char *folder, size_t count, const char *settings);
void cluster_stop(cluster *self);

/* nats://HOSTS/NAME, good until the next call. */
const char *cluster_url(cluster *self, const char *name);

void cluster_kill(cluster *self, size_t server);
void cluster_restart(cluster *self, size_t server);
void cluster_pause(const cluster *self, size_t server);
void cluster_resume(const cluster *self, size_t server);

/* A link that is cut silently holds its bytes until it is mended. Otherwise its connections are closed. */
void cluster_cut_link(cluster *self, size_t one, size_t other, bool silently);
void cluster_mend_link(cluster *self, size_t one, size_t other);

/* nats://HOST/NAME with one server alone, good until the next call. A client moves on only if it loses that.
 */
const char *cluster_url_of(cluster *self, size_t server, const char *name);

/* The client itself, connected without credentials on first use. The connection is `nats`. */
jsCtx *cluster_client(cluster *self);

/* Waits until the stream has a leader and every running server is up to date, and returns the leader. */
size_t cluster_leader(cluster *self, const char *stream);

/* Starts a program that dies with this thread, with its output appended to the file `output`. */
pid_t cluster_spawn(const char *const *arguments, const char *output);

#endif
