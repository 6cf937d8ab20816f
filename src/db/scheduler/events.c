#include "db/scheduler/events.h"

#include <inttypes.h>
#include <stdio.h>

#define MESSAGE_SIZE (sizeof(petal_error) + 128)
#define MICROSECOND 1000

const char *petal_event_reason_name(petal_event_reason reason)
{
    static const char *const names[] = {
        [PETAL_REASON_REQUESTED] = "requested",
        [PETAL_REASON_MEMTABLE_FULL] = "the memtable is full",
        [PETAL_REASON_RECOVERY] = "recovery",
        [PETAL_REASON_CLOSE] = "the store is closing",
        [PETAL_REASON_WAL_FAILED] = "the WAL failed",
        [PETAL_REASON_LEVEL0_FULL] = "level 0 is full",
        [PETAL_REASON_LEVEL_FULL] = "the level is full",
        [PETAL_REASON_DEAD_DATA] = "dead entries take space",
        [PETAL_REASON_RANGE_DELETED] = "range deletes left nothing to keep",
        [PETAL_REASON_EXPIRED] = "entries have expired",
        [PETAL_REASON_READS] = "reads are losing time",
        [PETAL_REASON_SMALL_TABLES] = "tables are small",
        [PETAL_REASON_FILTER_BUDGET] = "the filters are off their budget",
    };
    return (size_t)reason < sizeof names / sizeof *names ? names[reason] : "unknown reason";
}

static void deliver(pt_events *events, pt_event_source source, const petal_event *event)
{
    pt_mutex_assert_none_from(PT_RANK_FOLLOWER);
    PT_ASSERT(events->callers[source] == 0);
    atomic_store_explicit(&events->callers[source], pt_thread_self(), memory_order_relaxed);
    events->callback(events->context, event);
    atomic_store_explicit(&events->callers[source], 0, memory_order_relaxed);
}

static void list_table(pt_buffer *list, const pt_table *table, unsigned level)
{
    const pt_properties *properties = &table->properties;
    const petal_event_table item = {.number = table->id.number,
                                    .file_bytes = table->file_size,
                                    .entries = properties->entries,
                                    .range_deletes = properties->range_deletes,
                                    .smallest = properties->smallest,
                                    .largest = properties->largest,
                                    .level = level};
    PT_ARRAY_PUSH(list, petal_event_table, &item);
}

/* Inputs, and then outputs. */
static void list_tables(const pt_job_report *report, pt_buffer *list, petal_event *event)
{
    const pt_version *version = report->job->version;
    const pt_edit *edit = &report->job->edit;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_span span = pt_plan_span(report->plan, version, r);
        for (size_t i = span.begin; i < span.end; i++)
            list_table(list, version->runs[r].tables[i], version->runs[r].level);
    }
    for (size_t i = 0; i < PT_ARRAY_COUNT(&edit->removed, pt_table *); i++)
        if (PT_ARRAY(&edit->removed, pt_table *)[i]->properties.range_deletes)
            list_table(list, PT_ARRAY(&edit->removed, pt_table *)[i], 0);
    const size_t inputs = PT_ARRAY_COUNT(list, petal_event_table);
    for (size_t i = 0;
         !report->failure && !report->abandoned && i < PT_ARRAY_COUNT(&edit->added, pt_placement); i++)
        list_table(list, PT_ARRAY(&edit->added, pt_placement)[i].table,
                   PT_ARRAY(&edit->added, pt_placement)[i].level);
    if (list->failed || list->size == 0)
        return;
    event->inputs = PT_ARRAY(list, petal_event_table);
    event->outputs = event->inputs + inputs;
    event->input_count = inputs;
    event->output_count = PT_ARRAY_COUNT(list, petal_event_table) - inputs;
}

/* What the job did, as the middle of its message. */
static void describe_work(const pt_job_report *report, const petal_event *event, char *text, size_t size)
{
    const char *const inputs = event->input_count == 1 ? "table" : "tables";
    const unsigned from = event->input_count ? event->inputs[0].level : 0;
    if (report->failure)
        (void)snprintf(text, size, "failed, and will be tried again: %s", report->failure->message);
    else if (report->abandoned)
        (void)snprintf(text, size, "gave way, and changed nothing");
    else if (report->source == PT_FROM_FLUSH)
        (void)snprintf(text, size, "%" PRIu64 " bytes of memtable became %" PRIu64 " bytes in level 0",
                       event->bytes_read, event->bytes_written);
    else if (report->plan->action == PT_DO_DELETE)
        (void)snprintf(text, size, "deleted %zu %s unread", event->input_count, inputs);
    else if (report->plan->action == PT_DO_MOVE)
        (void)snprintf(text, size, "moved %zu %s from level %u to level %u unread", event->input_count,
                       inputs, from, report->plan->level);
    else
        (void)snprintf(text, size,
                       "%zu %s of %" PRIu64 " bytes, from level %u, became %zu of %" PRIu64
                       " bytes in level %u",
                       event->input_count, inputs, event->bytes_read, from, event->output_count,
                       event->bytes_written, report->plan->level);
}

void pt_events_report_job(pt_events *events, const pt_job_report *report)
{
    if (!events->callback)
        return;
    const bool is_flush = report->source == PT_FROM_FLUSH;
    char work[MESSAGE_SIZE];
    char message[MESSAGE_SIZE + 128];
    petal_event event = {.kind = report->failure ? PETAL_EVENT_FAILURE
                                 : is_flush      ? PETAL_EVENT_FLUSH
                                                 : PETAL_EVENT_COMPACTION,
                         .reason = report->plan->reason,
                         .message = message,
                         .error = report->failure,
                         .bytes_read = report->job->bytes_read,
                         .bytes_written = report->job->bytes_written,
                         .nanoseconds = report->nanoseconds,
                         .abandoned = report->abandoned};
    pt_buffer tables = {0};
    list_tables(report, &tables, &event);
    describe_work(report, &event, work, sizeof work);
    (void)snprintf(message, sizeof message, "%s (%s): %s", is_flush ? "flush" : "compaction",
                   petal_event_reason_name(event.reason), work);
    deliver(events, report->source, &event);
    pt_buffer_deinit(&tables);
}

void pt_events_report_stall(pt_events *events, petal_event_reason reason, uint64_t nanoseconds)
{
    if (!events->callback)
        return;
    char message[128];
    (void)snprintf(message, sizeof message, "write stall (%s): a writer waited %" PRIu64 " microseconds",
                   petal_event_reason_name(reason), nanoseconds / MICROSECOND);
    deliver(events, PT_FROM_WRITER,
            &(petal_event){
                .kind = PETAL_EVENT_STALL, .reason = reason, .message = message, .nanoseconds = nanoseconds});
}

void pt_events_report_dropped_writes(pt_events *events, uint64_t count)
{
    if (!events->callback)
        return;
    char message[160];
    (void)snprintf(message, sizeof message,
                   "recovery: dropped %" PRIu64
                   " unsynced write%s that came after a torn or damaged record in the WAL",
                   count, count == 1 ? "" : "s");
    deliver(events, PT_FROM_WRITER,
            &(petal_event){.kind = PETAL_EVENT_DROPPED_WRITES,
                           .reason = PETAL_REASON_RECOVERY,
                           .message = message,
                           .dropped_writes = count});
}
