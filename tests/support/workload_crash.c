/* Crashing a workload's disk in the middle of a step, and checking afterwards what each crash left. */
#include "support/workload.h"

#include "base/hash.h"
#include "base/slice.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

int workload_crash(void *context, disk_call call, const char *name)
{
    workload *w = context;
    if (!(call & DISK_CHANGES))
        return 0;
    pthread_mutex_lock(&w->mutex);
    const uint64_t seeds[] = {test_below(&w->crash_random, 8) ? pt_random(&w->crash_random) : DISK_LOSE_ALL,
                              HISTORY_KILL};
    for (size_t i = 0; i < 2; i++) {
        pending_crash *pending = LIST_ADD(&w->crashes);
        *pending = (pending_crash){
            .crash = crash_of(w->store.disk, w->history.span, seeds[i]), .call = call, .seed = seeds[i]};
        (void)snprintf(pending->name.text, sizeof pending->name.text, "%s", name);
    }
    w->counts.points++;
    for (unsigned i = 0; i < WORKLOAD_ACTIVITIES; i++)
        w->points_during[i] += w->activities >> i & 1;
    pthread_mutex_unlock(&w->mutex);
    return 0;
}

void workload_check_crashes(workload *w)
{
    test_spared = true;
    pthread_mutex_lock(&w->mutex);
    for (size_t i = 0; i < w->crashes.count; i++) {
        const pending_crash *pending = &w->crashes.items[i];
        test_context("%s step %" PRIu64 ", %s before the %s of %s", w->title, w->steps,
                     pending->seed == HISTORY_KILL ? "kill" : "power cut", disk_call_name(pending->call),
                     pending->name.text);
        petal_error error = {0};
        const petal_status status =
            crash_check(&w->history, pending->crash, &w->crash_random, &w->counts, &error);
        if (status != PETAL_OK && !w->keep_going)
            FAIL("recovering: %s", error.message);
        w->bad_recoveries += status != PETAL_OK;
    }
    w->crashes.count = 0;

    history_span *span = &w->history.span;
    if (span->durable + 1 == span->end && !w->keep_history) { /* The earlier states are of no more use. */
        w->history.states.items[0] = w->history.states.items[span->durable];
        span->durable = span->current = 0;
        span->end = w->history.states.count = 1;
    }
    pthread_mutex_unlock(&w->mutex);
    test_spared = false;
}

/* ---- The death of one handle ---- */

#define PAGE_PATH STORE_PATH "/SHARED"

int workload_kill_handle(void *context, disk_call call, const char *name)
{
    (void)name;
    workload *w = context;
    death *d = &w->death;
    const int no_effect =
        call & (DISK_SYNC | DISK_SYNC_FOLDER) ? DISK_IGNORE : EIO; /* A failed sync loses bytes. */
    if (d->has_come)
        return call == DISK_CLOSE || !d->may_come ? 0 : no_effect;
    if (!d->may_come || test_spared || !(call & (DISK_CHANGES | DISK_LOCK)) || d->calls == 0 ||
        --d->calls > 0)
        return 0;
    const petal_slice page =
        disk_exists(w->store.disk, PAGE_PATH) ? disk_get(w->store.disk, PAGE_PATH) : pt_slice("", 0);
    EXPECT(page.size <= sizeof d->page);
    pt_store_bytes(d->page, page);
    d->page_size = page.size;
    d->has_come = true;
    return call == DISK_APPEND && test_below(&w->crash_random, 2) ? DISK_SHORT : no_effect;
}

void workload_bury_handle(workload *w)
{
    death *d = &w->death;
    d->may_come = true;
    EXPECT(petal_close(w->store.db, NULL) != PETAL_BUSY);
    w->store.db = NULL;
    if (d->page_size)
        memcpy((void *)disk_get(w->store.disk, PAGE_PATH).data, d->page, d->page_size);
    d->may_come = d->has_come = false;
    d->count++;
}
