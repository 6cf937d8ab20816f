/* A progress bar on stderr. It appears only on a terminal, and only once the work has taken a second. */
#ifndef COMMAND_CLI_PROGRESS_H
#define COMMAND_CLI_PROGRESS_H

#include <petal/petal.h>

typedef struct progress {
    const char *label;
    uint64_t total;
    double started, next_draw;
    double last_look;        /* When the clock was last read. */
    uint32_t stride, unseen; /* Updates between looks at the clock, and how many of those are left. */
} progress;

/* With a `total` of 0, for unknown, the bar is a running count. */
progress progress_start(const char *label, uint64_t total);
/* Cheap enough to call for every key. */
void progress_update(progress *bar, uint64_t done);
void progress_finish(progress *bar);

/* For one long call that reports no progress: a thread shows the seconds that it has taken. Nothing may be
 * printed between the two. The second returns the call's status, which it is given. */
void ticker_start(const char *label);
petal_status ticker_stop(petal_status status);

/* Seconds on a clock that never steps. */
double seconds_now(void);

#endif
