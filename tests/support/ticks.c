#include "support/ticks.h"

#include "db/db.h"
#include "db/scheduler/private.h"

void store_begin_tick(const store *s)
{
    pt_scheduler *scheduler = s->db->scheduler;
    pt_mutex_lock(&scheduler->mutex);
    disk_advance_stopwatch(s->disk, PT_TICK);
    pt_condition_wake(&scheduler->changed);
    pt_mutex_unlock(&scheduler->mutex);
}

static bool rests(const pt_worker *worker, uint64_t now)
{
    return worker->phase == PT_IDLE && pt_worker_start_time(worker) > now;
}

bool store_tick(const store *s)
{
    pt_scheduler *scheduler = s->db->scheduler;
    const pt_schedule *schedule = &scheduler->schedule;
    store_begin_tick(s);
    const uint64_t now = pt_scheduler_now(scheduler);
    for (bool is_done = false; !is_done; pt_thread_yield()) {
        pt_mutex_lock(&scheduler->mutex);
        is_done =
            scheduler->idle_at == now && rests(&schedule->flush, now) && rests(&schedule->compaction, now);
        pt_mutex_unlock(&scheduler->mutex);
    }
    return schedule->activity == PT_ASLEEP;
}

void store_await_sleep(const store *s)
{
    for (int ticks = 0; !store_tick(s); ticks++)
        EXPECT(ticks < 10);
}
