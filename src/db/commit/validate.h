/* Evaluating a write that depends on what the store holds: a batch with conditions or adds, or a transaction.
 *
 *   1. The preread. Before it joins the queue, the writer looks up what it depends on, so that a read
 *      from disk holds no one else up. It notes the sequence as of which it did so.
 *   2. Validation. The queue's leader, who alone can change the store, looks only at what was written since:
 *      first the writes that are ahead in its own group, and then the memtables. It reads a table only if a
 *      flush or an ingest came between the two steps.
 *
 * Invariant: the outcome is that of running the group's writers one by one, in the queue's order. The preread
 * only saves time. The WAL gets plain puts and deletes, so recovery evaluates nothing. */
#ifndef PT_DB_COMMIT_VALIDATE_H
#define PT_DB_COMMIT_VALIDATE_H

#include "db/batch/index.h"
#include "db/commit/commit.h"
#include "db/commit/read_set.h"
#include "db/state/lookups.h"
#include "entry/operation.h"

/* A counter as the preread found it. After validation, `value` is the sum. */
typedef struct pt_add {
    int64_t value;
    uint64_t expires_at;
    bool is_known, is_present;
} pt_add;

/* The puts of a petal_put_many. */
typedef struct pt_put_list {
    size_t count;
    const petal_slice *keys, *values; /* The values may be NULL. */
    uint64_t expires_at;
    /* With .if_absent, for each key: PETAL_NOT_FOUND if it is to be put, PETAL_OK if it is present, or
     * PT_REPEATED if an earlier put of the list has it, and so will leave it present either way. */
    petal_status *presence;
} pt_put_list;

#define PT_REPEATED PETAL_EXISTS

static inline pt_entry pt_put_list_get(const pt_put_list *puts, size_t index)
{
    return pt_entry_put(puts->keys[index], puts->values ? puts->values[index] : pt_slice("", 0),
                        puts->expires_at);
}

/* What a writer depends on. Set the first group, and zero the rest. */
typedef struct pt_dependencies {
    petal_slice operations; /* As in entry/operation.h. Empty unless there is a condition or an add. */
    bool makes_batch; /* Validation makes the WAL's batch from those. The writer's only gives its size. */
    pt_add *adds;     /* One for each add, zeroed. */
    size_t add_count;
    const pt_put_list *puts;  /* In place of operations, and with `makes_batch`; or NULL. */
    const pt_read_set *reads; /* A transaction's, or NULL. Its snapshot must still be registered. */
    const pt_timeline *time;  /* By which to evaluate expiry, or NULL for the store's clock. */

    bool has_preread;
    uint64_t preread_sequence; /* All was well as of this sequence, */
    uint64_t first_expiry;     /* and stays so until this time, unless it is 0. */

    bool has_failed; /* One operation is to blame: */
    size_t failed_index;
    petal_slice failed_key;
    bool saw_group; /* The outcome may rest on writes that were not yet committed. */
} pt_dependencies;

/* Step 1. A failure is the write's outcome. */
PT_MUST_USE petal_status pt_preread(pt_state *state, const pt_writer *writer, petal_error *error);

/* Step 1 for a list of puts. It fills in their presence, and counts the keys that are absent. */
PT_MUST_USE petal_status pt_preread_puts(pt_state *state, pt_dependencies *needs, size_t *absent,
                                         petal_error *error);

/* Whether step 2 has nothing to do for a writer behind `group_count` writes, because nothing has happened
 * since its preread. That is the usual case for an .if_absent put. */
static inline bool pt_preread_suffices(const pt_state *state, const pt_dependencies *needs,
                                       uint64_t group_count)
{
    return needs->has_preread && needs->preread_sequence == pt_state_sequence(state) && group_count == 0 &&
           !needs->first_expiry && !needs->reads && !needs->makes_batch;
}

/* The leader's state while it validates the writers of one group. */
typedef struct pt_validator {
    pt_state *state;
    pt_lookup lookup;
    uint64_t lookups, found;
    petal_buffer value;
    pt_writes group; /* The writes that were accepted so far. */
    pt_batch_index group_index;
} pt_validator;

void pt_validator_init(pt_validator *validator, pt_state *state);
void pt_validator_deinit(pt_validator *validator);

/* Step 2, for a writer behind `group`. With `makes_batch`, `joined` holds the group and has room
 * for its batch and the growth of its adds, and on success the writer's plain writes are appended to it.
 * The validator's `group` then has them too. */
PT_MUST_USE petal_status pt_validate(pt_validator *validator, const pt_writer *writer, pt_writes group,
                                     pt_buffer *joined, petal_error *error);

#endif
