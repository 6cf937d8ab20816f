/* A real process that works until the test kills it. */
#ifndef TESTS_SUPPORT_CHILD_H
#define TESTS_SUPPORT_CHILD_H

#include "support/test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* As fork. */
static inline pid_t child_fork(void)
{
    const pid_t child = fork();
    EXPECT(child >= 0);
    if (child == 0) {
        (void)signal(SIGALRM, SIG_DFL);
        alarm(120); /* In case the test fails and never kills it. */
    }
    return child;
}

/* Fails if it had ended in any other way. */
static inline void child_kill(pid_t child)
{
    int outcome = 0;
    EXPECT(kill(child, SIGKILL) == 0 && waitpid(child, &outcome, 0) == child);
    EXPECT(WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL);
}

#endif
