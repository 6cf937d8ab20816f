/* The checks of the lock rules can fail. */
#include "os/file.h"
#include "os/mutex.h"
#include "support/test.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum breach { NONE, WRONG_ORDER, SAME_RANK, NOT_HELD, IO_UNDER_LEAF, BREACHES } breach;

static void commit_breach(breach kind, const pt_folder *folder)
{
    pt_mutex outer = PT_MUTEX_INIT(PT_RANK_FOLDER);
    pt_mutex leaves[] = {PT_MUTEX_INIT(PT_RANK_LEAF), PT_MUTEX_INIT(PT_RANK_LEAF)};
    if (kind != WRONG_ORDER)
        pt_mutex_lock(&outer);
    EXPECT_OK(pt_folder_sync(folder, &error));
    pt_mutex_lock(&leaves[0]);
    pt_mutex_assert_held(&leaves[kind == NOT_HELD]);
    if (kind == WRONG_ORDER || kind == SAME_RANK)
        pt_mutex_lock(kind == SAME_RANK ? &leaves[1] : &outer);
    if (kind == IO_UNDER_LEAF)
        EXPECT_OK(pt_folder_sync(folder, &error));
}

START_TEST(each_breach_of_a_rule_aborts_with_assertions_on_and_only_then)
{
    pt_folder folder;
    EXPECT_OK(pt_folder_open(&folder, pt_vfs_system(), test_path("folder"), true, &error));
    for (breach kind = NONE; kind < BREACHES; kind++) {
        const pid_t child = fork();
        if (child == 0) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            close(STDERR_FILENO);
            commit_breach(kind, &folder);
            _exit(0);
        }
        int status = 0;
        EXPECT(child > 0 && waitpid(child, &status, 0) == child);
        EXPECT(PT_ASSERTING && kind != NONE ? WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT
                                            : status == 0);
    }
    pt_folder_close(&folder);
}
END_TEST

TEST_SUITE(each_breach_of_a_rule_aborts_with_assertions_on_and_only_then)
