/* Scenarios for the features that came after release 1.0. Only today's library writes them. Each row says
 * what 1.0 must do with the store when it was closed, and when it was killed. */
#include "scenario.h"

const scenario later_scenarios[] = {
    {0},
};
