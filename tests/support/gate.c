#include "support/gate.h"

#include "db/commit/private.h"
#include "db/db.h"

static int pass(void *context, disk_call call, const char *name)
{
    gate *g = context;
    if (!(call & g->calls) || !disk_name_ends_in(name, g->suffix))
        return 0;
    pthread_mutex_lock(&g->mutex);
    g->arrivals++;
    pthread_cond_broadcast(&g->changed);
    while (!g->open)
        pthread_cond_wait(&g->changed, &g->mutex);
    pthread_mutex_unlock(&g->mutex);
    return 0;
}

void gate_shut(gate *g, disk *d, unsigned calls, const char *suffix)
{
    *g = (gate){calls, suffix, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false};
    disk_watch(d, pass, g);
}

void gate_await(gate *g)
{
    gate_await_many(g, 1);
}

void gate_await_many(gate *g, size_t threads)
{
    pthread_mutex_lock(&g->mutex);
    while (g->arrivals < threads)
        pthread_cond_wait(&g->changed, &g->mutex);
    pthread_mutex_unlock(&g->mutex);
}

void gate_open(gate *g)
{
    pthread_mutex_lock(&g->mutex);
    g->open = true;
    pthread_cond_broadcast(&g->changed);
    pthread_mutex_unlock(&g->mutex);
}

static size_t queue_length(petal_db *db)
{
    size_t length = 0;
    pt_mutex_lock(&db->commit->mutex);
    for (const pt_writer *writer = db->commit->first; writer; writer = writer->next)
        length++;
    pt_mutex_unlock(&db->commit->mutex);
    return length;
}

void gate_await_writers(gate *g, petal_db *db, size_t writers)
{
    gate_await(g);
    while (queue_length(db) < writers)
        pt_thread_yield();
}
