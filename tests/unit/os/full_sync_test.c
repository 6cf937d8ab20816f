/* The sync as macOS compiles it, on a file system that has no F_FULLFSYNC. Here that is a command which the
 * system does not know. */
#include <fcntl.h>

#undef F_FULLFSYNC
#define F_FULLFSYNC 54321
#include "os/posix_vfs.c" /* NOLINT(bugprone-suspicious-include): compiled again, with that definition. */

#include "support/store.h"

START_TEST(a_sync_falls_back_to_fsync_where_the_full_sync_is_unsupported)
{
    petal_db *db = NULL;
    EXPECT_OK(petal_open(test_path("db"), PETAL_OPTIONS(.create = true), &db, &error));
    EXPECT_OK(petal_put(db, PETAL_WRITE(.sync = true), petal_str("key"), petal_str("v"), &error));
    EXPECT_OK(petal_close(db, &error));
    EXPECT(pt_vfs_system()->sync(pt_vfs_system(), -1) == EBADF);
}
END_TEST

TEST_SUITE(a_sync_falls_back_to_fsync_where_the_full_sync_is_unsupported)
