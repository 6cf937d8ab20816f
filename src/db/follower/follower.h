/* A read-only handle follows the store's writer, which may be in another process and knows nothing of it.
 * follower.c brings its view up to date, and reader_lock.c keeps that view's files readable. */
#ifndef PT_DB_FOLLOWER_FOLLOWER_H
#define PT_DB_FOLLOWER_FOLLOWER_H

#include "db/db.h"

/* Gives a read-only handle, whose folder is open, its first view. */
PT_MUST_USE petal_status pt_follower_open(petal_db *db, petal_error *error);

/* Before the folder is closed. Accepts a handle that has no follower. */
void pt_follower_close(petal_db *db);

#endif
