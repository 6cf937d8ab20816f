/* The picker is pure, so each case is a tree, what its tables waste, and the plan that must come of it.
 *
 * A tree is written as tables, newest first: "5:c-f:100" is a table of level 5, with keys from c to f, of 100
 * KiB. After it may come its waste: dN is N KiB dead, hN@I is N KiB hidden by table I, tN is N KiB of
 * tombstones, mN is N KiB hidden by the memtable, pN is N thousand filter checks, sN is N thousand seeks, and
 * x says that a quarter of it has expired. A plan is written as its action, the places of its inputs in that
 * list, and the output's level. */
#include "compaction/picker.h"
#include "support/test.h"

#include <stdio.h>

#define KIB UINT64_C(1024)
#define MEMTABLE (1000 * KIB)
#define MOST_TABLES 24
#define NOW 100

#define SIX_IN_LEVEL0 "0:a-z:500 0:a-z:500 0:a-z:500 0:a-z:500 0:a-z:500 0:a-z:500 "
#define SEVEN_IN_LEVEL0 SIX_IN_LEVEL0 "0:a-z:500 "
#define LAST_LEVEL "6:a-f:1000 6:g-m:1000 6:n-s:1000 6:t-z:1000"

typedef struct tree {
    pt_folder folder;
    pt_table_set table_set;
    pt_version *version;
    pt_waste waste[MOST_TABLES];
} tree;

static const char *parse_waste(const char *text, pt_table *table, pt_waste *waste)
{
    while (*text == ':') {
        char *end = NULL;
        const uint64_t number = strtoull(text + 2, &end, 10);
        waste->dead_bytes += text[1] == 'd' ? number * KIB : 0;
        waste->hidden_bytes += text[1] == 'h' ? number * KIB : 0;
        waste->tombstone_bytes += text[1] == 't' ? number * KIB : 0;
        waste->hidden_after_flush += text[1] == 'm' ? number * KIB : 0;
        waste->checks += text[1] == 'p' ? number * 1000 : 0;
        waste->seeks += text[1] == 's' ? number * 1000 : 0;
        table->properties.expiry_due += text[1] == 'x' ? NOW : 0;
        if (*end == '@')
            waste->hidden_by = (size_t)strtoull(end + 1, &end, 10);
        text = end;
    }
    return text + (*text == ' ');
}

static void tree_init(tree *t, const char *text)
{
    *t = (tree){0};
    EXPECT_OK(
        pt_table_set_init(&t->table_set, &t->folder, 1, PETAL_OPTIONS(.cache_size = PETAL_NO_CACHE), &error));
    pt_edit edit = {.sequence = MOST_TABLES};
    for (size_t i = 0; *text; i++) {
        char *end = NULL;
        pt_table *table = pt_table_new(&t->table_set, i);
        table->file_size = strtoull(text + 6, &end, 10) * KIB;
        table->properties = (pt_properties){.smallest = {text + 2, 1},
                                            .largest = {text + 4, 1},
                                            .smallest_sequence = MOST_TABLES - i,
                                            .largest_sequence = MOST_TABLES - i,
                                            .entries = 1,
                                            .filter_kind = PETAL_FILTER_NONE};
        EXPECT_OK(pt_edit_add(&edit, table, (unsigned)(text[0] - '0'), &error));
        text = parse_waste(end, table, &t->waste[i]);
        pt_table_unref(table);
    }
    EXPECT_OK(pt_version_new(NULL, &edit, &t->version, &error));
    pt_edit_deinit(&edit);
}

static void expect_plan(tree *t, const pt_plan *plan, const char *expected)
{
    static const char *const actions[] = {"nothing", "merge", "move", "delete", "flush"};
    char text[256];
    int size =
        snprintf(text, sizeof text, "%s",
                 plan->action == PT_DO_MERGE && plan->max_overlap == 1 ? "split" : actions[plan->action]);
    for (size_t r = 0; r < t->version->run_count; r++) {
        const pt_span span = pt_plan_span(plan, t->version, r);
        for (size_t i = span.begin; i < span.end; i++)
            size += snprintf(text + size, sizeof text - (size_t)size, " %d",
                             (int)t->version->runs[r].tables[i]->id.number);
    }
    if (plan->action == PT_DO_MERGE || plan->action == PT_DO_MOVE)
        size += snprintf(text + size, sizeof text - (size_t)size, " to %u", plan->level);
    if (plan->action != PT_DO_NOTHING)
        (void)snprintf(text + size, sizeof text - (size_t)size, ": %s",
                       petal_event_reason_name(plan->reason));
    if (strcmp(text, expected) != 0)
        FAIL("the plan is \"%s\", not \"%s\"", text, expected);
    pt_version_unref(t->version);
    pt_table_set_deinit(&t->table_set);
}

static pt_settings test_settings(void)
{
    pt_settings settings = pt_settings_default();
    settings.memtable_size = MEMTABLE;
    return settings;
}

typedef struct pick_case {
    const char *tree, *plan;
} pick_case;

static void expect_picks(const pick_case *cases, bool writes_are_light, uint64_t memtable_bytes)
{
    for (; cases->tree; cases++) {
        test_context("%s", cases->tree);
        tree t;
        tree_init(&t, cases->tree);
        const pt_settings settings = test_settings();
        const pt_picker_state state = {.settings = &settings,
                                       .horizon = &(pt_horizon){.time.now = pt_time_from_seconds(NOW)},
                                       .writes_are_light = writes_are_light,
                                       .waste = t.waste,
                                       .memtable_bytes = memtable_bytes};
        pt_plan plan = pt_pick_required(t.version, &state);
        if (plan.action == PT_DO_NOTHING)
            plan = pt_pick_profitable(t.version, &state);
        expect_plan(&t, &plan, cases->plan);
    }
}

START_TEST(level0_is_relieved_at_seven_runs)
{
    expect_picks(
        (const pick_case[]){
            {"", "nothing"},
            {SIX_IN_LEVEL0 LAST_LEVEL, "nothing"},
            {SEVEN_IN_LEVEL0, "merge 0 1 2 3 4 5 6 to 6: level 0 is full"},
            {SEVEN_IN_LEVEL0 LAST_LEVEL, "merge 0 1 2 3 4 5 6 7 8 9 10 to 6: level 0 is full"},
            /* A larger store needs level 5. */
            {SEVEN_IN_LEVEL0 "6:a-z:8000", "merge 0 1 2 3 4 5 6 to 5: level 0 is full"},
            /* A level that it does not need comes along. */
            {SEVEN_IN_LEVEL0 "4:c-c:1 6:a-z:1000", "merge 0 1 2 3 4 5 6 7 8 to 6: level 0 is full"},
            /* Keys in order. */
            {"0:h-h:500 0:g-g:500 0:f-f:500 0:e-e:500 0:d-d:500 0:c-c:500 0:b-b:500 6:a-a:1000",
             "move 0 1 2 3 4 5 6 to 6: level 0 is full"},
            /* Crumbs. */
            {"0:a-z:1 0:a-z:1 0:a-z:1 0:a-z:1 0:a-z:1 0:a-z:1 0:a-z:1 " LAST_LEVEL,
             "merge 0 1 2 3 4 5 6 to 0: level 0 is full"},
            {0}},
        false, 0);
}
END_TEST

START_TEST(a_full_level_sends_down_its_cheapest_table)
{
    expect_picks(
        (const pick_case[]){{"5:a-s:2000 5:t-z:1900 " LAST_LEVEL, "nothing"},
                            {"5:a-s:2000 5:t-z:2100 " LAST_LEVEL, "merge 1 5 to 6: the level is full"},
                            {"5:a-m:2000 5:x-z:2100 6:a-m:1000", "move 1 to 6: the level is full"},
                            /* The job would take most of the store, so the table is split first. */
                            {"5:a-z:4100 6:a-a:200 6:b-b:200 6:c-c:200 6:d-d:200 6:e-e:200 6:f-f:200 "
                             "6:g-g:200 6:h-h:200 6:i-i:200",
                             "merge 0 to 5: the level is full"},
                            {0}},
        false, 0);
}
END_TEST

START_TEST(dead_bytes_pay_at_a_sixth_in_a_pause)
{
    expect_picks(
        (const pick_case[]){
            {"6:a-f:1200:d190 6:g-m:1200", "nothing"},
            {"6:a-f:1200:d200 6:g-m:1200", "merge 0 to 6: dead entries take space"},
            {"6:a-f:1200:d200 6:g-m:1200:d600", "merge 1 to 6: dead entries take space"},
            {"6:a-f:1200 6:g-m:1200:x", "merge 1 to 6: entries have expired"},
            /* A tiny table that hides much goes down, and only onto the table that gains. */
            {"5:b-c:1 5:h-i:1 6:a-f:1000:h100@0 6:g-m:1000:h500@1",
             "merge 1 3 to 6: dead entries take space"},
            {"0:a-z:1 6:a-f:1000 6:g-z:1000:h500@0", "split 0 to 5: dead entries take space"},
            {"0:a-z:1500 6:a-f:1000:h900@0 6:g-z:1000:h900@0", "merge 0 1 2 to 6: dead entries take space"},
            {"4:a-z:1 5:a-m:1 5:n-z:1 6:a-z:1000:h500@0", "merge 0 1 2 to 5: dead entries take space"},
            /* Tombstones pay for their own way down. */
            {"5:a-f:100:t100 6:a-f:1000", "nothing"},
            {"5:a-f:300:t300 6:a-f:1000", "merge 0 1 to 6: dead entries take space"},
            {0}},
        true, 0);
}
END_TEST

START_TEST(under_heavy_writes_waste_is_worth_less)
{
    expect_picks((const pick_case[]){{"6:a-f:1000:d240", "nothing"},
                                     {"6:a-f:1000:d250", "merge 0 to 6: dead entries take space"},
                                     {"6:a-f:1000:x", "merge 0 to 6: entries have expired"},
                                     {"0:a-f:24:p260 6:a-f:1000", "nothing"},
                                     {"0:a-f:24:p264 6:a-f:1000", "merge 0 1 to 6: reads are losing time"},
                                     {0}},
                 false, 0);
}
END_TEST

START_TEST(reads_pay_once_they_have_lost_what_the_job_costs)
{
    expect_picks(
        (const pick_case[]){{"0:a-f:24:p130 6:a-f:1000", "nothing"},
                            {"0:a-f:24:p132 6:a-f:1000", "merge 0 1 to 6: reads are losing time"},
                            {"0:a-f:24:s5 6:a-f:1000", "merge 0 1 to 6: reads are losing time"},
                            {"0:a-f:24:p9 0:a-f:24:p9 6:a-f:1000", "merge 0 1 to 0: reads are losing time"},
                            {"0:a-z:1:p1 " LAST_LEVEL, "nothing"}, /* Not even the job's syncs. */
                            {"0:a-z:1:p9000 " LAST_LEVEL, "split 0 to 5: reads are losing time"},
                            {"5:a-z:1:p9000 " LAST_LEVEL, "split 0 to 5: reads are losing time"},
                            {"5:a-b:1:p1 5:y-z:1:p200 " LAST_LEVEL, "merge 1 5 to 6: reads are losing time"},
                            /* A neighbour over the same table comes along. */
                            {"5:t-u:1 5:y-z:1:p200 " LAST_LEVEL, "merge 0 1 5 to 6: reads are losing time"},
                            {0}},
        true, 0);
}
END_TEST

START_TEST(small_neighbours_are_joined_unless_they_lie_over_different_tables)
{
    expect_picks(
        (const pick_case[]){{"6:a-a:9 6:b-b:9 6:c-c:9 6:d-d:500", "nothing"},
                            {"6:a-a:9 6:b-b:9 6:c-c:9 6:d-d:9", "merge 0 1 2 3 to 6: tables are small"},
                            {"5:a-a:9 5:g-g:9 5:n-n:9 5:t-t:9 " LAST_LEVEL, "nothing"},
                            {0}},
        false, 0);
}
END_TEST

START_TEST(a_memtable_is_flushed_if_it_hides_enough_of_a_table)
{
    expect_picks((const pick_case[]){{"6:a-f:1000:m100", "nothing"},
                                     {"6:a-f:1000:m200", "flush: dead entries take space"},
                                     {"6:a-f:2:m2", "nothing"},
                                     {0}},
                 true, 10 * KIB);
}
END_TEST

START_TEST(a_range_goes_down_from_the_top_and_touches_little_else)
{
    const pick_case cases[] = {
        {"0:a-z:1 " LAST_LEVEL, "split 0 to 5: requested"},
        {"0:a-b:1 5:h-h:1 " LAST_LEVEL, "merge 1 3 to 6: requested"},
        {"0:h-h:1", "merge 0 to 6: requested"},
        {LAST_LEVEL, "merge 1 to 6: requested"},
        {"6:a-f:1000 6:n-s:1000", "nothing"},
        {"6:a-a:1 6:b-b:1 6:c-c:1 6:d-d:1 6:e-e:1 6:g-m:1000", "nothing"}, /* It is newer than the request. */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_context("%s", cases[i].tree);
        tree t;
        tree_init(&t, cases[i].tree);
        const pt_settings settings = test_settings();
        const pt_compaction_range range = {{petal_str("h"), petal_str("j"), true}, MOST_TABLES, 5, false};
        const pt_plan plan = pt_pick_in_range(t.version, &settings, &range);
        expect_plan(&t, &plan, cases[i].plan);
    }
}
END_TEST

TEST_SUITE(level0_is_relieved_at_seven_runs, a_full_level_sends_down_its_cheapest_table,
           dead_bytes_pay_at_a_sixth_in_a_pause, under_heavy_writes_waste_is_worth_less,
           reads_pay_once_they_have_lost_what_the_job_costs,
           small_neighbours_are_joined_unless_they_lie_over_different_tables,
           a_memtable_is_flushed_if_it_hides_enough_of_a_table,
           a_range_goes_down_from_the_top_and_touches_little_else)
