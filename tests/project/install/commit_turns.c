/* For exception.cpp, since the library's own headers are not C++. */
#include "db/db.h"

uint64_t commit_turns_taken(petal_db *db);

uint64_t commit_turns_taken(petal_db *db)
{
    return atomic_load(&db->commit_turns.turns);
}
