#include "backup/ancestry.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "table/reader.h"

#define LAST_WRITES 4096

/* In place of a key's hash. All the keys of an ingest have one sequence. */
#define NO_KEY UINT64_C(0)
#define SEVERAL_KEYS UINT64_C(1)

typedef struct witness {
    pt_ancestry *evidence;
    pt_lookup lookup; /* In the store. */
    size_t step_count;
    petal_buffer value;
    uint64_t lookups, found;
} witness;

/* A flush or a compaction may have turned an expired put into a tombstone on either side. */
static bool is_same_write(const pt_entry *theirs, const petal_step *ours, const petal_buffer *value)
{
    if (ours->verdict == PETAL_STEP_DELETED)
        return theirs->kind != PT_PUT;
    if (theirs->kind == PT_DELETE)
        return ours->expires_at != 0;
    const bool has_both_values = ours->verdict == PETAL_STEP_FOUND && !theirs->large;
    return theirs->expires_at == ours->expires_at && theirs->value.size == ours->value_size &&
           (!has_both_values || pt_slice_equal(theirs->value, pt_slice(value->data, value->size)));
}

/* Looks a key up in the store. `*ours` is the step that found an entry, or else a blank one. */
static petal_status look_up(witness *self, petal_slice key, const petal_step **ours, petal_error *error)
{
    petal_step *steps = self->lookup.steps;
    pt_query query;
    memset(steps, 0, self->step_count * sizeof *steps);
    pt_lookup_plan(&self->lookup, &query, key);
    query.value = &self->value;
    const petal_status status = pt_lookup_resolve(&self->lookup, &query, error);
    self->lookups++;
    self->found += status == PETAL_OK;

    *ours = steps;
    while ((*ours)->sequence == 0 && *ours + 1 < steps + self->step_count)
        ++*ours;
    return status;
}

static petal_status begin_lookups(witness *self, petal_db *db, petal_error *error)
{
    pt_db_begin_lookup(db, PETAL_READ(.skip_cache = true), &self->lookup);
    self->step_count = PT_MEMTABLES + self->lookup.view->version->run_count;
    self->lookup.steps = pt_alloc(self->step_count * sizeof(petal_step));
    return self->lookup.steps ? PETAL_OK : pt_error_no_memory(error);
}

static void end_lookups(witness *self, petal_db *db)
{
    pt_db_end_lookup(db, &self->lookup, self->lookups, self->found);
    pt_free(self->lookup.steps);
    petal_buffer_free(&self->value);
}

/* Where the key of the copy's write with this sequence is noted; NULL if it is not one of the last. */
static uint64_t *key_slot(const pt_ancestry *evidence, uint64_t sequence)
{
    return sequence <= evidence->last_write && evidence->last_write - sequence < LAST_WRITES
               ? &evidence->keys[evidence->last_write - sequence]
               : NULL;
}

static uint64_t hash_of(petal_slice key)
{
    return PT_MAX(pt_hash(key), SEVERAL_KEYS + 1);
}

/* ---- The copy's writes ---- */

static petal_status weigh(witness *self, const pt_entry *theirs, petal_error *error)
{
    uint64_t *slot = key_slot(self->evidence, theirs->sequence);
    if (slot)
        *slot = *slot == NO_KEY ? hash_of(theirs->key) : SEVERAL_KEYS;

    const petal_step *ours = NULL;
    const petal_status status = look_up(self, theirs->key, &ours, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    pt_ancestry *evidence = self->evidence;
    if (ours->sequence == theirs->sequence) {
        evidence->contradicted |= !is_same_write(theirs, ours, &self->value);
        evidence->confirmed |= theirs->sequence == evidence->last_write;
    } else if (ours->sequence < theirs->sequence) {
        evidence->contradicted |= status == PETAL_OK;
        evidence->unexplained |= theirs->kind != PT_DELETE;
    }
    return PETAL_OK;
}

static petal_status weigh_all(witness *self, pt_table_reader *reader, petal_error *error)
{
    petal_status status = pt_table_seek(reader, pt_slice("", 0), error);
    for (; status == PETAL_OK; status = pt_table_next(reader, error))
        if (pt_table_reader_entry(reader)->sequence + LAST_WRITES > self->evidence->last_write)
            TRY(weigh(self, pt_table_reader_entry(reader), error));
    self->evidence->unexplained |= status == PETAL_CORRUPT;
    return status == PETAL_NOT_FOUND || status == PETAL_CORRUPT ? PETAL_OK : status;
}

petal_status pt_ancestry_add_table(pt_ancestry *evidence, pt_table *table, petal_db *db, petal_error *error)
{
    if (table->properties.entries == 0 ||
        table->properties.largest_sequence + LAST_WRITES <= evidence->last_write)
        return PETAL_OK;
    if (!evidence->keys)
        evidence->keys = pt_alloc_zeroed(LAST_WRITES, sizeof *evidence->keys);
    if (!evidence->keys)
        return pt_error_no_memory(error);
    witness self = {.evidence = evidence};
    pt_table_reader reader;
    pt_table_reader_init(&reader, table, PT_READ_COMPACTION, PT_NO_SLOT);
    petal_status status = begin_lookups(&self, db, error);
    if (status == PETAL_OK)
        status = weigh_all(&self, &reader, error);
    end_lookups(&self, db);
    pt_table_reader_deinit(&reader);
    return status;
}

/* ---- The store's writes ---- */

/* Only a live entry counts. The copy may have dropped any other, and kept another key of the same ingest. */
static petal_status check_entry(witness *self, const pt_entry *entry, petal_error *error)
{
    const uint64_t *slot = key_slot(self->evidence, entry->sequence);
    if (!slot || *slot == NO_KEY || *slot == SEVERAL_KEYS || *slot == hash_of(entry->key))
        return PETAL_OK;
    const petal_step *newest = NULL;
    const petal_status status = look_up(self, entry->key, &newest, error);
    self->evidence->contradicted |= status == PETAL_OK && newest->sequence == entry->sequence;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status check_all(witness *self, pt_cursor *cursor, petal_error *error)
{
    petal_status status = cursor->calls->seek(cursor, pt_slice("", 0), error);
    for (; status == PETAL_OK && !self->evidence->contradicted; status = cursor->calls->next(cursor, error))
        TRY(check_entry(self, cursor->entry, error));
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

/* Takes the cursor, which is NULL if memory was short. */
static petal_status check_cursor(pt_ancestry *evidence, pt_cursor *cursor, petal_db *db, petal_error *error)
{
    if (!cursor)
        return pt_error_no_memory(error);
    witness self = {.evidence = evidence};
    petal_status status = begin_lookups(&self, db, error);
    if (status == PETAL_OK)
        status = check_all(&self, cursor, error);
    end_lookups(&self, db);
    pt_cursor_free(cursor);
    return status;
}

petal_status pt_ancestry_check_table(pt_ancestry *evidence, const pt_run *run, size_t index, petal_db *db,
                                     petal_error *error)
{
    const pt_properties *properties = &run->tables[index]->properties;
    if (!evidence->keys || properties->smallest_sequence > evidence->last_write ||
        properties->largest_sequence + LAST_WRITES <= evidence->last_write)
        return PETAL_OK;
    return check_cursor(evidence, pt_run_cursor_new(run, (pt_span){index, index + 1}, PT_READ_UNCACHED, NULL),
                        db, error);
}

petal_status pt_ancestry_check_memtable(pt_ancestry *evidence, pt_memtable *memtable, petal_db *db,
                                        petal_error *error)
{
    return evidence->keys ? check_cursor(evidence, pt_memtable_cursor_new(memtable), db, error) : PETAL_OK;
}

void pt_ancestry_deinit(pt_ancestry *evidence)
{
    pt_free(evidence->keys);
}
