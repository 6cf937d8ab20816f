/* Scenarios for the features that came after release 1.0. Only today's library writes them. Each row says
 * what 1.0 must do with the store when it was closed, and when it was killed. */
#include "scenario.h"

/* Its tables are as 1.0 writes them. Only the log differs, and a closed store has none. */
static void mapped_log(stage *s)
{
    stage_open(s, PETAL_OPTIONS(.mapped = true));
    stage_put_keys(s, 0, 200, 1, 40);
    stage_flush(s);
    stage_delete_keys(s, 0, 200, 7);
    stage_put_keys(s, 200, 201, 1, 9000); /* Appended past the end of the mapping. */
    stage_put_keys(s, 150, 250, 3, 20);
}

/* The next open without .mapped makes the store one that 1.0 reads, even if it is killed. */
static void mapped_no_longer(stage *s)
{
    mapped_log(s);
    stage_open(s, NULL);
    stage_put_keys(s, 0, 300, 5, 30);
}

const scenario later_scenarios[] = {
    {"mapped_log", mapped_log, READS, REFUSES},
    {"mapped_no_longer", mapped_no_longer, READS, READS},
    {0},
};
