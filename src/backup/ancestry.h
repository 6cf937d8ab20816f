/* Is a copy of a store an earlier state of it, or did the two go their own ways? They have the same id in
 * both cases. But once they part, all later writes differ, so it is enough to look the copy's last writes up
 * in the store. For each key, the store should have that very write, or a later one.
 *
 * This is evidence and not proof, since the store keeps no trace of a write that has been overwritten. */
#ifndef PT_BACKUP_ANCESTRY_H
#define PT_BACKUP_ANCESTRY_H

#include "db/db.h"

/* Set `last_write`, and zero the rest. */
typedef struct pt_ancestry {
    uint64_t last_write; /* The copy's sequence. */
    bool confirmed;      /* The store has that write too. */
    bool contradicted; /* The store has an older value of a key, or another write under the same sequence. */
    bool unexplained;  /* The store lacks a key. It may have deleted it, or never have had it. */
} pt_ancestry;

/* Adds what one of the copy's tables shows. A damaged table shows what can be read of it. */
PT_MUST_USE petal_status pt_ancestry_add_table(pt_ancestry *evidence, pt_table *table, petal_db *db,
                                               petal_error *error);

#endif
