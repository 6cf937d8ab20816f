/* The golden store of each format feature reads the same in every later build, on every processor. */
#include "frozen.h"
#include "scenarios/scenario.h"
#include "support/test.h"

#include <stdio.h>

static void expect_whole(const char *path, const contents *expected, bool is_replica)
{
    EXPECT_OK(petal_verify(path, NULL, NULL, &error));
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.read_only = true), &db, &error));
    EXPECT_OK(contents_check(expected, db, &error));
    const petal_log_position frozen = {REPLICA_LOG_ID, REPLICA_INDEX, REPLICA_TIME, REPLICA_CHECK};
    petal_log_position position;
    EXPECT_STATUS(is_replica ? PETAL_OK : PETAL_NOT_FOUND, petal_get_log_position(db, &position, &error));
    EXPECT(!is_replica || memcmp(&position, &frozen, sizeof frozen) == 0);
    EXPECT_OK(petal_close(db, &error));
}

static void expect_whole_before_and_after_compaction(const char *path, const contents *expected,
                                                     bool is_replica)
{
    expect_whole(path, expected, is_replica);
    petal_db *db = NULL;
    EXPECT_OK(petal_open(path, PETAL_OPTIONS(.replica = is_replica), &db, &error));
    EXPECT_OK(contents_check(expected, db, &error));
    EXPECT_OK(petal_compact(db, &error));
    EXPECT_OK(petal_close(db, &error));
    expect_whole(path, expected, is_replica);
}

#ifndef PT_HAVE_ZSTD
static void expect_refused_for_lack_of_zstd(const char *path)
{
    petal_db *db = NULL;
    petal_error why;
    EXPECT(petal_open(path, NULL, &db, &why) == PETAL_UNSUPPORTED && strstr(why.message, "without zstd"));
    EXPECT(petal_verify(path, NULL, NULL, &why) == PETAL_UNSUPPORTED && strstr(why.message, "without zstd"));
    EXPECT(petal_repair(path, NULL, NULL, &why) == PETAL_UNSUPPORTED && strstr(why.message, "without zstd"));
}
#endif

static void check_feature(const char *folder, const char *copy)
{
#ifndef PT_HAVE_ZSTD
    if (strcmp(strrchr(folder, '/'), "/zstd") == 0) {
        frozen_copy(folder, "closed", copy);
        expect_refused_for_lack_of_zstd(copy);
        return;
    }
#endif
    const bool is_replica = strcmp(strrchr(folder, '/'), "/replica") == 0;
    char path[1024];
    snprintf(path, sizeof path, "%s/expected", folder);
    contents expected = {0};
    contents_load(&expected, path);
    frozen_copy(folder, "closed", copy);
    expect_whole_before_and_after_compaction(copy, &expected, is_replica);
    frozen_copy(folder, "killed", copy);
    expect_whole_before_and_after_compaction(copy, &expected, is_replica);
    contents_deinit(&expected);
}

START_TEST(every_golden_store_of_a_feature_opens_whole)
{
    ck_assert_uint_gt(frozen_for_each("features", check_feature), 0);
}
END_TEST

/* The check against earlier releases rests on this comparison too. */
START_TEST(a_store_that_differs_from_its_expected_contents_is_noticed)
{
    const petal_slice key = petal_str("plum"), value = petal_str("blue");
    petal_db *db = NULL;
    EXPECT_OK(petal_open(test_path("store"), PETAL_OPTIONS(.create = true), &db, &error));
    EXPECT_OK(petal_put(db, NULL, key, value, &error));

    contents expected = {0};
    EXPECT_STATUS(PETAL_INVALID, contents_check(&expected, db, &error)); /* An extra key. */
    contents_put(&expected, key, petal_str("glue"), 0);
    EXPECT_STATUS(PETAL_INVALID, contents_check(&expected, db, &error)); /* Another value. */
    contents_put(&expected, key, value, 1);
    EXPECT_STATUS(PETAL_INVALID, contents_check(&expected, db, &error)); /* Another expiry. */
    contents_delete(&expected, key);
    EXPECT_STATUS(PETAL_INVALID, contents_check(&expected, db, &error)); /* A deleted key is back. */
    contents_put(&expected, key, value, 0);
    EXPECT_OK(contents_check(&expected, db, &error));
    contents_put(&expected, petal_str("sloe"), value, 0);
    EXPECT_STATUS(PETAL_INVALID, contents_check(&expected, db, &error)); /* A lost key. */
    contents_deinit(&expected);
    EXPECT_OK(petal_close(db, &error));
}
END_TEST

TEST_SUITE(every_golden_store_of_a_feature_opens_whole,
           a_store_that_differs_from_its_expected_contents_is_noticed)
