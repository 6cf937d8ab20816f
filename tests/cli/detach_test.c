/* The command on a replica's store: what shows its position, what works as usual, and petal detach. */
#include "cli/harness.h"
#include "cli/valid_json.h"

#define POSITION "index 1,002 of log feedfacecafebeef, at 2023-11-14T22:13:20Z"
#define POSITION_JSON                                                                                        \
    "\"position\":{\"log_id_hex\":\"feedfacecafebeef\",\"index\":1002,\"time\":1700000000,"                  \
    "\"check_hex\":\"000000000000002a\"}"

static void apply_put(petal_db *db, uint64_t index, const char *key)
{
    const petal_log_position position = {UINT64_C(0xfeedfacecafebeef), index, 1700000000, 42};
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    EXPECT_OK(
        petal_batch_put(batch, PETAL_WRITE(.if_absent = true), petal_str(key), petal_str("red"), &error));
    EXPECT_OK(petal_apply(db, NULL, &position, batch, NULL, &error));
    petal_batch_free(batch);
}

/* It has a table, and a WAL whose last record is a position alone. */
static petal_db *open_replica(void)
{
    petal_db *db = NULL;
    EXPECT_OK(
        petal_open("db", PETAL_OPTIONS(.create = true, .replica = true, .no_threads = true), &db, &error));
    EXPECT_PRINTS(PETAL("stats", "db"), "Replica: before its first entry.");
    apply_put(db, 1000, "apple");
    EXPECT_OK(petal_flush(db, &error));
    apply_put(db, 1001, "cherry");
    apply_put(db, 1002, "cherry");
    return db;
}

START_TEST(stats_and_inspect_show_the_position)
{
    petal_db *db = open_replica();
    EXPECT_PRINTS(PETAL("stats", "db"), "Replica: " POSITION);
    EXPECT_PRINTS(PETAL("inspect", file_like("db/*.wal", 0)), "#5  position: " POSITION);
    expect_json(EXPECT_PRINTS(PETAL("stats", "db", "--json"), "\"replica\":true," POSITION_JSON), 0);
    expect_json(EXPECT_PRINTS(PETAL("inspect", file_like("db/*.wal", 0), "--json"), POSITION_JSON), 0);
    EXPECT_OK(petal_close(db, &error));
    EXPECT_PRINTS(PETAL("inspect", "db/MANIFEST"), POSITION);
    EXPECT_PRINTS(PETAL("inspect", "db/MANIFEST", "--json"), POSITION_JSON);
}
END_TEST

START_TEST(verbs_that_change_no_key_work_on_a_replica)
{
    petal_db *db = open_replica();
    write_text("trace.csv", "op,key\nput,plum\nget,plum\nget,apple\nget,sloe\n");
    EXPECT_OUTPUT(PETAL("get", "db", "cherry"), "red\n");
    EXPECT_PRINTS(PETAL("scan", "db"), "cherry");
    EXPECT_PRINTS(PETAL("dump", "db"), "cherry");
    EXPECT_EXIT(PETAL("size", "db"), 0);
    EXPECT_EXIT(PETAL("explain", "db", "apple"), 0);
    EXPECT_EXIT(PETAL("measure", "db"), 0);
    EXPECT_EXIT(PETAL("report", "db", "-o", "report.html"), 0);
    EXPECT_EXIT(PETAL("replay", "trace.csv", "--onto", "db"), 0);
    EXPECT_EXIT(PETAL("bloom", "export", "db", "-o", "keys.bloom"), 0);
    EXPECT_EXIT(PETAL("config", "db"), 0);
    EXPECT_EXIT(PETAL("verify", "db"), 0);
    EXPECT_EXIT(PETAL("backup", "db", "copy"), 0);
    EXPECT_FAILURE(PETAL("compact", "db", "--wait", "0"), 5, "other process");
    EXPECT_OK(petal_close(db, &error));

    EXPECT_EXIT(PETAL("flush", "db"), 0);
    EXPECT_PRINTS(PETAL("config", "db", "bits=12"), "bits=12");
    EXPECT_PRINTS(PETAL("compact", "db"), "after   1 SSTable");
    EXPECT_EXIT(PETAL("repair", "db"), 0);
    EXPECT_PRINTS(PETAL("stats", "db"), POSITION);
    EXPECT_PRINTS(PETAL("stats", "copy"), POSITION);
    EXPECT_EXIT(PETAL("destroy", "db"), 0);
}
END_TEST

START_TEST(a_replica_takes_writes_once_it_is_detached)
{
    petal_db *db = open_replica();
    EXPECT_FAILURE(PETAL("put", "db", "plum", "blue"), 3, "petal detach");
    EXPECT_FAILURE(PETAL("detach", "db", "--wait", "0"), 5, "other process");
    EXPECT_OK(petal_close(db, &error));
    EXPECT_FAILURE(PETAL("delete", "db", "apple"), 3, "petal detach");
    EXPECT_FAILURE(PETAL_FED("plum\n", "load", "db", "-"), 3, "petal detach");
    EXPECT_NOTE(PETAL("detach", "db"), "now a plain store");
    EXPECT_NOTE(PETAL("detach", "db"), "not a replica");
    EXPECT_OUTPUT(PETAL("put", "db", "plum", "blue"), "");
    EXPECT_OUTPUT(PETAL("get", "db", "cherry"), "red\n");
    EXPECT_PRINTS(PETAL("stats", "db", "--json"), "\"replica\":false,\"position\":null");
}
END_TEST

CLI_SUITE(stats_and_inspect_show_the_position, verbs_that_change_no_key_work_on_a_replica,
          a_replica_takes_writes_once_it_is_detached)
