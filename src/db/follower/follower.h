/* A read-only handle follows the store's writer, which may be in another process and knows nothing of it.
 * follower.c brings its view up to date, and pins.c keeps that view's files readable. */
#ifndef PT_DB_FOLLOWER_FOLLOWER_H
#define PT_DB_FOLLOWER_FOLLOWER_H

#include "db/state/state.h"

typedef struct pt_follower pt_follower;

/* Gives a state, whose folder is open, its first view. Close the follower even after a failure. */
PT_MUST_USE petal_status pt_follower_open(pt_state *state, pt_follower **out, petal_error *error);

/* Before the folder is closed. Accepts NULL. */
void pt_follower_close(pt_follower *follower);

PT_MUST_USE petal_status pt_follower_refresh(pt_follower *follower, petal_error *error);

#endif
