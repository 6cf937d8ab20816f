/* The scheduler's state machine, without a store or a thread. */
#include "db/scheduler/schedule.h"
#include "support/test.h"

/* Lets the next tick happen at its time. */
static bool tick(pt_schedule *schedule, pt_observation seen, uint64_t time_of_day)
{
    seen.now = pt_schedule_next_tick(schedule, &seen);
    EXPECT(seen.now != PT_NEVER);
    schedule->compaction.is_due = false;
    return pt_schedule_tick(schedule, &seen, time_of_day);
}

static void put_to_sleep(pt_schedule *schedule)
{
    *schedule = (pt_schedule){.mode = PT_RUNNING};
    tick(schedule, (pt_observation){0}, 1000);
    tick(schedule, (pt_observation){0}, 1000);
    EXPECT(schedule->activity == PT_ASLEEP);
}

START_TEST(a_store_sleeps_only_after_a_whole_tick_without_a_change)
{
    pt_schedule schedule = {.mode = PT_RUNNING};
    tick(&schedule, (pt_observation){.sequence = 5, .written = 0.1, .is_dirty = true}, 1000);
    EXPECT(schedule.activity == PT_WRITING && !pt_schedule_writes_are_light(&schedule, 0.1));
    const pt_observation still = {.sequence = 5, .written = 0.1};
    tick(&schedule, still, 1000);
    EXPECT(schedule.activity == PT_QUIET && schedule.compaction.is_due);
    EXPECT(pt_schedule_writes_are_light(&schedule, 0.101) && !pt_schedule_writes_are_light(&schedule, 0.11));

    /* A writer that saw the store dirty said nothing, and its write may not show until the next tick. */
    tick(&schedule, (pt_observation){.sequence = 5, .is_dirty = true}, 1000);
    EXPECT(schedule.activity == PT_QUIET);
    tick(&schedule, still, 1000);
    EXPECT(schedule.activity == PT_ASLEEP && !schedule.compaction.is_due);
    EXPECT(schedule.last_tick == 4 * PT_TICK && pt_schedule_next_tick(&schedule, &still) == PT_NEVER);
}
END_TEST

START_TEST(each_kind_of_change_wakes_it_and_leftovers_make_no_pick_due)
{
    const pt_observation changes[] = {
        {.sequence = 1}, {.is_dirty = true}, {.waste = 1}, {.is_stuck = true}, {.has_leftovers = true}};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        pt_schedule schedule;
        put_to_sleep(&schedule);
        tick(&schedule, changes[i], 1000);
        EXPECT(schedule.last_tick == 3 * PT_TICK && schedule.activity != PT_ASLEEP);
        EXPECT(schedule.compaction.is_due == !(changes[i].is_stuck || changes[i].has_leftovers));
    }
}
END_TEST

START_TEST(asleep_it_ticks_when_something_expires_and_at_least_once_a_minute)
{
    pt_schedule schedule;
    put_to_sleep(&schedule);
    const uint64_t start = schedule.last_tick;
    const pt_observation expiring = {.next_expiry = 1000 + 70000};
    tick(&schedule, expiring, 1000 + 60000);
    EXPECT(schedule.last_tick == start + 60000 * PT_MILLISECOND && !schedule.compaction.is_due);
    tick(&schedule, expiring, 1000 + 70000);
    EXPECT(schedule.last_tick == start + 70000 * PT_MILLISECOND && schedule.compaction.is_due);
}
END_TEST

START_TEST(a_stuck_store_tries_less_and_less_often_until_it_is_written_to)
{
    pt_schedule schedule = {.mode = PT_RUNNING};
    for (unsigned ticks = 1; ticks <= 70; ticks++)
        EXPECT(tick(&schedule, (pt_observation){.is_stuck = true}, 1000) ==
               (ticks == 1 || ticks == 2 || ticks == 4 || ticks == 8 || ticks % 16 == 0));
    EXPECT(tick(&schedule, (pt_observation){.sequence = 1, .is_stuck = true}, 1000));
}
END_TEST

START_TEST(a_thread_backs_off_after_failures_and_lets_callers_go_first)
{
    pt_worker worker = {.phase = PT_IDLE};
    EXPECT(pt_worker_start_time(&worker) == PT_NEVER);
    worker.is_due = true;
    const uint64_t waits[] = {100, 200, 400, 800, 1600, 3200, 6400, 8000, 8000};
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++) {
        const uint64_t now = pt_worker_start_time(&worker);
        pt_worker_advance(&worker, PT_PICKING);
        EXPECT(pt_worker_start_time(&worker) == PT_NEVER);
        pt_worker_end(&worker, &(petal_error){.status = PETAL_IO}, now);
        EXPECT(pt_worker_start_time(&worker) == now + waits[i] * PT_MILLISECOND);
    }
    pt_worker_advance(&worker, PT_PICKING);
    pt_worker_end(&worker, NULL, 7);
    EXPECT(pt_worker_start_time(&worker) == 7 && worker.failure.status == PETAL_OK);
    worker.waiters = 1;
    EXPECT(pt_worker_start_time(&worker) == PT_NEVER);
}
END_TEST

TEST_SUITE(a_store_sleeps_only_after_a_whole_tick_without_a_change,
           each_kind_of_change_wakes_it_and_leftovers_make_no_pick_due,
           asleep_it_ticks_when_something_expires_and_at_least_once_a_minute,
           a_stuck_store_tries_less_and_less_often_until_it_is_written_to,
           a_thread_backs_off_after_failures_and_lets_callers_go_first)
