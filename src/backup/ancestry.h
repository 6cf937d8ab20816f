/* Is a copy of a store an earlier state of it, or did the two go their own ways? They have the same id in
 * both cases. But once they part, all later writes differ, so it is enough to look the copy's last writes up
 * in the store. For each key, the store should have that very write, or a later one. If it has neither, it
 * may have deleted the key or never have had it. Then its own writes of that time are compared with the
 * copy's.
 *
 * This is evidence and not proof, since the store keeps no trace of a write that has been overwritten. */
#ifndef PT_BACKUP_ANCESTRY_H
#define PT_BACKUP_ANCESTRY_H

#include "db/db.h"

/* Set `last_write`, and zero the rest. Deinit it afterwards. */
typedef struct pt_ancestry {
    uint64_t last_write; /* The copy's sequence. */
    bool confirmed;      /* The store has that write too. */
    bool contradicted; /* The store has an older value of a key, or another write under the same sequence. */
    bool unexplained;  /* The store lacks a key. It may have deleted it, or never have had it. */
    uint64_t *keys;    /* A hash of the key of each of the copy's last writes, the last first. */
} pt_ancestry;

void pt_ancestry_deinit(pt_ancestry *evidence);

/* Adds what one of the copy's tables shows. A damaged table shows what can be read of it. */
PT_MUST_USE petal_status pt_ancestry_add_table(pt_ancestry *evidence, pt_table *table, petal_db *db,
                                               petal_error *error);

/* After the copy's tables: looks in a part of the store for another key under one of the same sequences. */
PT_MUST_USE petal_status pt_ancestry_check_table(pt_ancestry *evidence, const pt_run *run, size_t index,
                                                 petal_db *db, petal_error *error);
PT_MUST_USE petal_status pt_ancestry_check_memtable(pt_ancestry *evidence, pt_memtable *memtable,
                                                    petal_db *db, petal_error *error);

#endif
