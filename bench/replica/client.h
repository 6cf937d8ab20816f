/* The NATS client by itself, for Petal's figures to stand beside. */
#ifndef BENCH_REPLICA_CLIENT_H
#define BENCH_REPLICA_CLIENT_H

#include "bench.h"

typedef struct client client;

client *client_open(const plan *asked);
void client_close(client *self);

/* Waits until all of a stream's copies are ready, and returns the URL of the server that leads it. */
phrase client_leader_of(client *self, const char *stream);

/* Copies a log's messages into memory, and returns their bytes. */
uint64_t client_fetch(client *self, const char *log_name);
/* Publishes them to a new stream with the log's settings, with at most `window` unacknowledged. Returns the
 * seconds. */
double client_publish(client *self, const char *log_name, int window);
/* Frees the room that a log's messages take on the servers. */
void client_delete_log(client *self, const char *log_name);

/* Puts this many rows into a key-value bucket with three copies, and returns the seconds that a get of an
 * absent key takes. */
double client_time_absent_get(client *self, size_t rows, double seconds);

#endif
