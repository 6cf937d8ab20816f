#include "backup/ancestry.h"

#include "base/alloc.h"
#include "table/reader.h"

#define LAST_WRITES 4096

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

static petal_status weigh(witness *self, const pt_entry *theirs, petal_error *error)
{
    petal_step *steps = self->lookup.steps;
    pt_query query;
    memset(steps, 0, self->step_count * sizeof *steps);
    pt_lookup_plan(&self->lookup, &query, theirs->key);
    query.value = &self->value;
    const petal_status status = pt_lookup_resolve(&self->lookup, &query, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    self->lookups++;
    self->found += status == PETAL_OK;

    const petal_step *ours = steps; /* The step that found an entry, or else a blank one. */
    while (ours->sequence == 0 && ours + 1 < steps + self->step_count)
        ours++;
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
    witness self = {.evidence = evidence};
    pt_table_reader reader;
    pt_table_reader_init(&reader, table, PT_READ_COMPACTION, PT_NO_SLOT);
    pt_db_begin_lookup(db, PETAL_READ(.skip_cache = true), &self.lookup);
    self.step_count = PT_MEMTABLES + self.lookup.view->version->run_count;
    self.lookup.steps = pt_alloc(self.step_count * sizeof(petal_step));
    const petal_status status =
        self.lookup.steps ? weigh_all(&self, &reader, error) : pt_error_no_memory(error);
    pt_db_end_lookup(db, &self.lookup, self.lookups, self.found);
    pt_free(self.lookup.steps);
    petal_buffer_free(&self.value);
    pt_table_reader_deinit(&reader);
    return status;
}
