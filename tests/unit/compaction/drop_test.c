/* The drop rules are a pure function, so each case is one line: a key's history, and what becomes of it. */
#include "compaction/drop.h"
#include "support/test.h"

/* `history` has a letter for each of one key's entries, newest first, with sequences that end at 1: p for a
 * put, d for a tombstone, and e for a put that expires at time 100. In the result, - is a dropped entry. */
static void expect_decisions(const pt_drop_rules *rules, const char *history, const char *expected)
{
    char decisions[16] = "";
    uint64_t stripe = 0;
    for (size_t i = 0; history[i]; i++) {
        const pt_kind kind = history[i] == 'p' ? PT_PUT : history[i] == 'd' ? PT_DELETE : PT_PUT_EXPIRING;
        const pt_entry entry = {
            .key = petal_str("key"), .sequence = strlen(history) - i, .expires_at = 100, .kind = kind};
        const char letters[] = {[PT_KEEP] = history[i], [PT_KEEP_AS_TOMBSTONE] = 'd', [PT_DROP] = '-'};
        decisions[i] = letters[pt_drop_decide(rules, &entry, &stripe)];
    }
    if (strcmp(decisions, expected) != 0)
        FAIL("%s became %s, not %s", history, decisions, expected);
}

START_TEST(with_nothing_beneath_only_the_newest_live_value_stays)
{
    pt_drop_rules rules = {.horizon.time.now = 99};
    expect_decisions(&rules, "ppd", "p--");
    expect_decisions(&rules, "dpp", "---");
    expect_decisions(&rules, "ep", "e-");
    rules.horizon.time.now = 100;
    expect_decisions(&rules, "ep", "--");
}
END_TEST

START_TEST(a_tombstone_or_an_expired_value_stays_while_an_older_run_may_have_its_key)
{
    static pt_table table;
    pt_table *const tables[] = {&table};
    uint64_t fences[2];
    pt_run older;
    const pt_drop_rules rules = {.horizon.time.now = 100, .older_runs = &older, .older_count = 1};

    table.properties = (pt_properties){.smallest = petal_str("a"), .largest = petal_str("key")};
    pt_run_init(&older, 1, tables, 1, fences);
    expect_decisions(&rules, "dp", "d-");
    expect_decisions(&rules, "ep", "d-");
    table.properties.largest = petal_str("kex");
    pt_run_init(&older, 1, tables, 1, fences);
    expect_decisions(&rules, "dp", "--");
}
END_TEST

START_TEST(each_snapshot_keeps_the_newest_entry_that_it_can_see)
{
    const uint64_t snapshots[] = {2, 2, 5};
    const pt_drop_rules rules = {.horizon = {.snapshots = snapshots, .snapshot_count = 3}};
    expect_decisions(&rules, "ppppppp", "p-p--p-");
    expect_decisions(&rules, "dpdpppp", "d-d--p-");
    expect_decisions(&rules, "pdp", "p--");
}
END_TEST

START_TEST(a_range_delete_drops_only_what_every_reader_sees_it_hide)
{
    pt_range_tombstones ranges = {0};
    pt_range_tombstones_add(&ranges,
                            &(pt_range_tombstone){.bounds = {.lower = petal_str("k")}, .sequence = 4});
    EXPECT_OK(pt_range_tombstones_seal(&ranges, &error));
    const pt_range_index *const index = &ranges.index;
    const uint64_t snapshots[] = {1};
    expect_decisions(&(pt_drop_rules){.ranges = {&index, 1}}, "ppp", "---");
    expect_decisions(&(pt_drop_rules){.ranges = {&index, 1}}, "ppppp", "p----");
    expect_decisions(
        &(pt_drop_rules){.horizon = {.snapshots = snapshots, .snapshot_count = 1}, .ranges = {&index, 1}},
        "ppp", "--p");
    pt_range_tombstones_deinit(&ranges);
}
END_TEST

TEST_SUITE(with_nothing_beneath_only_the_newest_live_value_stays,
           a_tombstone_or_an_expired_value_stays_while_an_older_run_may_have_its_key,
           each_snapshot_keeps_the_newest_entry_that_it_can_see,
           a_range_delete_drops_only_what_every_reader_sees_it_hide)
