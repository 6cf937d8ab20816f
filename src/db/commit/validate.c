#include "db/commit/validate.h"

#include "entry/counter_value.h"
#include "entry/operation.h"
#include "tree/changes.h"

/* The leader checks this many bytes of a transaction's keys against the memtables sooner than
 * a preread would. */
#define FEW_READS 512

/* What a key holds. The value is good until the next lookup. */
typedef struct key_state {
    bool is_present;
    petal_slice value;
    uint64_t expires_at;
} key_state;

void pt_validator_init(pt_validator *validator, pt_state *state)
{
    *validator = (pt_validator){.state = state};
    pt_lookup_begin_as_leader(state, &validator->lookup);
}

void pt_validator_deinit(pt_validator *validator)
{
    pt_lookup_end(validator->state, &validator->lookup, validator->lookups, validator->found);
    if (validator->value.data)
        petal_buffer_free(&validator->value);
    if (validator->group_index.memtable)
        pt_batch_index_deinit(&validator->group_index);
}

/* ---- Reading the group and the store ---- */

/* Whether a value with this expiry time, which was there at `sequence`, is gone. */
static bool has_expired(pt_validator *self, uint64_t expires_at, uint64_t sequence)
{
    const pt_entry entry = {.sequence = sequence, .expires_at = expires_at, .kind = PT_PUT_EXPIRING};
    return expires_at && pt_lazy_time_expired(&self->lookup.time, &entry, self->lookup.visible);
}

/* PETAL_NOT_FOUND if the group has not written the key. */
static petal_status read_group(pt_validator *self, petal_slice key, key_state *held, petal_error *error)
{
    if (self->group.count == 0)
        return PETAL_NOT_FOUND;
    pt_entry entry;
    TRY(pt_batch_index_get(&self->group_index, self->group, key, &entry, error));
    const bool is_present = entry.kind != PT_DELETE && !has_expired(self, entry.expires_at, PT_MAX_SEQUENCE);
    *held = is_present ? (key_state){true, entry.value, entry.expires_at} : (key_state){0};
    return PETAL_OK;
}

/* `ask` goes through the whole store, or through its memtables. */
static inline petal_status read_with(petal_status (*ask)(pt_lookup *, pt_query *, petal_error *),
                                     pt_validator *self, const petal_operation *operation, key_state *held,
                                     petal_error *error)
{
    const bool needs_value =
        operation->kind == PETAL_OPERATION_EXPECT || operation->kind == PETAL_OPERATION_ADD;
    pt_query query = {
        .key = operation->key, .hash = pt_hash(operation->key), .value = needs_value ? &self->value : NULL};
    const petal_status status = ask(&self->lookup, &query, error);
    const bool is_present = status == PETAL_OK && query.verdict == PETAL_STEP_FOUND;
    *held = (key_state){is_present, pt_slice(self->value.data, self->value.size),
                        is_present ? query.expires_at : 0};
    self->lookups++;
    self->found += is_present;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status read_store(pt_validator *self, const petal_operation *operation, key_state *held,
                               petal_error *error)
{
    return read_with(pt_lookup_with_pass, self, operation, held, error);
}

/* What an operation's key holds now; or PETAL_NOT_FOUND if that is still what the preread saw. */
static petal_status read_if_changed(pt_validator *self, const pt_dependencies *needs, bool was_preread,
                                    const petal_operation *operation, key_state *held, petal_error *error)
{
    const petal_status status = read_group(self, operation->key, held, error);
    if (status != PETAL_NOT_FOUND)
        return status;
    /* No snapshot guards a preread, so a flush since then may have dropped the traces of a write. */
    const pt_view *view = self->lookup.view;
    if (!was_preread || view->version->sequence > needs->preread_sequence ||
        has_expired(self, needs->first_expiry, needs->preread_sequence))
        return read_store(self, operation, held, error);
    if (needs->preread_sequence == self->lookup.visible)
        return PETAL_NOT_FOUND;

    const uint64_t hits = self->lookup.memtable_hits;
    const petal_status recent = read_with(pt_lookup_ask_memtables, self, operation, held, error);
    /* If the memtables have no entry for it, only a range delete can have changed it, and `held` says
     * absent. */
    const pt_range_query query = pt_range_query_for(
        &(pt_entry){.key = operation->key, .sequence = needs->preread_sequence}, PT_MAX_SEQUENCE);
    const bool is_answered =
        recent != PETAL_OK || self->lookup.memtable_hits > hits || pt_view_find_range(view, &query, NULL);
    return is_answered ? recent : PETAL_NOT_FOUND;
}

/* ---- Conditions and adds ---- */

static petal_status blame(pt_dependencies *needs, size_t index, const petal_operation *operation,
                          petal_status status)
{
    if (status != PETAL_OK) {
        needs->has_failed = true;
        needs->failed_index = index;
        needs->failed_key = operation->key;
    }
    return status;
}

static petal_status evaluate_condition(const petal_operation *condition, const key_state *held,
                                       petal_error *error)
{
    if (condition->kind == PETAL_OPERATION_EXPECT) {
        if (!held->is_present)
            return pt_error_set(error, PETAL_CONFLICT,
                                "the key was expected to have a value, but it is absent");
        if (!pt_slice_equal(held->value, condition->value))
            return pt_error_set(error, PETAL_CONFLICT, "the key does not have the expected value");
    } else if (held->is_present) {
        return condition->if_absent ? pt_error_set(error, PETAL_EXISTS, "the key is already present")
                                    : pt_error_set(error, PETAL_CONFLICT,
                                                   "the key was expected to be absent, but it is present");
    }
    return PETAL_OK;
}

static petal_status take_counter(pt_add *add, const key_state *held, petal_error *error)
{
    *add = (pt_add){.expires_at = held->expires_at, .is_present = held->is_present};
    if (held->is_present)
        TRY(pt_counter_parse(held->value, &add->value, error));
    add->is_known = true;
    return PETAL_OK;
}

static petal_status preread_operations(pt_validator *self, pt_dependencies *needs, petal_error *error)
{
    pt_add *add = needs->adds;
    pt_reader reader = pt_reader_over(needs->operations);
    petal_operation operation;
    for (size_t index = 0; pt_operation_next(&reader, &operation); index++) {
        if (pt_operation_is_plain(&operation))
            continue;
        key_state held;
        TRY(read_store(self, &operation, &held, error));
        needs->first_expiry = pt_first_expiry(needs->first_expiry, held.expires_at);
        if (operation.kind == PETAL_OPERATION_ADD)
            pt_ignore(take_counter(add++, &held, NULL)); /* The batch may put a number there first. */
        else
            TRY(blame(needs, index, &operation, evaluate_condition(&operation, &held, error)));
    }
    return PETAL_OK;
}

static bool preread_still_holds(const pt_validator *self, const pt_dependencies *needs)
{
    return needs->has_preread && needs->preread_sequence == self->lookup.visible && !needs->first_expiry &&
           !self->group.count;
}

static petal_status validate_conditions(pt_validator *self, pt_dependencies *needs, petal_error *error)
{
    if (preread_still_holds(self, needs))
        return PETAL_OK;
    pt_reader reader = pt_reader_over(needs->operations);
    petal_operation operation;
    for (size_t index = 0; pt_operation_next(&reader, &operation); index++) {
        if (!pt_operation_is_condition(&operation))
            continue;
        key_state held;
        const petal_status status =
            read_if_changed(self, needs, needs->has_preread, &operation, &held, error);
        if (status == PETAL_NOT_FOUND)
            continue;
        TRY(status);
        TRY(blame(needs, index, &operation, evaluate_condition(&operation, &held, error)));
    }
    return PETAL_OK;
}

/* Turns an add into a put, whose value lies in `text`. */
static petal_status resolve_add(pt_validator *self, pt_dependencies *needs, size_t index,
                                petal_operation *operation, pt_add *add, pt_counter_text *text,
                                petal_error *error)
{
    key_state held;
    const petal_status status = read_if_changed(self, needs, add->is_known, operation, &held, error);
    if (status != PETAL_NOT_FOUND) {
        TRY(status);
        TRY(blame(needs, index, operation, take_counter(add, &held, error)));
    }
    TRY(blame(needs, index, operation, pt_counter_sum(&add->value, operation->delta, error)));
    operation->kind = PETAL_OPERATION_PUT;
    operation->value = pt_counter_format(add->value, text);
    if (add->is_present)
        operation->expires_at = add->expires_at;
    return PETAL_OK;
}

static void append_to_group(pt_validator *self, const pt_entry *entry, pt_buffer *joined)
{
    joined->size = (size_t)(pt_batch_encode(joined->data + joined->size, entry) - joined->data);
    self->group = (pt_writes){pt_buffer_slice(joined), self->group.count + 1};
}

/* Each write joins the group at once, so that an add sees the earlier writes of its own batch. */
static petal_status append_writes(pt_validator *self, pt_dependencies *needs, pt_buffer *joined,
                                  petal_error *error)
{
    pt_add *add = needs->adds;
    pt_reader reader = pt_reader_over(needs->operations);
    petal_operation operation;
    for (size_t index = 0; pt_operation_next(&reader, &operation); index++) {
        if (!pt_operation_writes(&operation))
            continue;
        pt_counter_text text;
        if (operation.kind == PETAL_OPERATION_ADD)
            TRY(resolve_add(self, needs, index, &operation, add++, &text, error));
        const pt_entry entry = pt_operation_entry(&operation);
        append_to_group(self, &entry, joined);
    }
    return PETAL_OK;
}

/* ---- A list of puts ---- */

static petal_status update_presence(pt_validator *self, const pt_dependencies *needs, petal_error *error)
{
    const pt_put_list *puts = needs->puts;
    for (size_t i = 0; i < puts->count; i++) {
        if (puts->presence[i] == PT_REPEATED)
            continue;
        key_state held;
        const petal_operation put = {.kind = PETAL_OPERATION_PUT, .key = puts->keys[i]};
        const petal_status status = read_if_changed(self, needs, true, &put, &held, error);
        if (status == PETAL_NOT_FOUND)
            continue;
        TRY(status);
        puts->presence[i] = held.is_present ? PETAL_OK : PETAL_NOT_FOUND;
    }
    return PETAL_OK;
}

static petal_status append_absent_puts(pt_validator *self, const pt_dependencies *needs, pt_buffer *joined,
                                       petal_error *error)
{
    if (!preread_still_holds(self, needs))
        TRY(update_presence(self, needs, error));
    for (size_t i = 0; i < needs->puts->count; i++) {
        if (needs->puts->presence[i] == PETAL_NOT_FOUND) {
            const pt_entry put = pt_put_list_get(needs->puts, i);
            append_to_group(self, &put, joined);
        }
    }
    return PETAL_OK;
}

/* ---- A transaction's reads ---- */

static petal_status changed_in_group(pt_validator *self, const pt_read *read, bool *changed,
                                     petal_error *error)
{
    if (!read->is_key) {
        TRY(pt_batch_index_catch_up(&self->group_index, self->group, error));
        return pt_memtable_span_changed(self->group_index.memtable, &read->bounds, 0, changed, error);
    }
    pt_entry entry;
    const petal_status status =
        pt_batch_index_get(&self->group_index, self->group, read->bounds.lower, &entry, error);
    *changed = status == PETAL_OK;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status validate_reads(pt_validator *self, const pt_dependencies *needs, petal_error *error)
{
    const pt_read_set *reads = needs->reads;
    if (has_expired(self, reads->first_expiry, reads->sequence))
        return pt_error_set(error, PETAL_CONFLICT, "a value that the transaction read has expired since");
    const uint64_t since = needs->has_preread ? needs->preread_sequence : reads->sequence;
    if (since == self->lookup.visible && self->group.count == 0)
        return PETAL_OK;
    if (self->state->sharing && self->lookup.view->version->sequence > since)
        return pt_error_set(
            error, PETAL_CONFLICT,
            "other handles have flushed their writes, so the transaction's reads cannot be proved");
    pt_read read;
    for (pt_reader reader = pt_reader_over(pt_buffer_slice(&reads->bytes));
         pt_read_set_next(&reader, &read);) {
        bool changed = false;
        if (self->group.count)
            TRY(changed_in_group(self, &read, &changed, error));
        if (!changed && since != self->lookup.visible)
            TRY(pt_read_changed(self->lookup.view, &read, since, &changed, error));
        if (changed)
            return pt_read_conflict(&read, error);
    }
    return PETAL_OK;
}

/* ---- The two steps ---- */

static void use_time_of(pt_validator *self, const pt_dependencies *needs)
{
    self->lookup.time.fixed = needs->time;
}

static bool reads_need_preread(const pt_read_set *reads, const pt_view *view)
{
    return reads->has_spans || reads->bytes.size > FEW_READS || view->version->sequence > reads->sequence;
}

/* The sequence may have run ahead of the view, into a later memtable or an ingested table. */
static uint64_t last_write_seen(const pt_lookup *lookup)
{
    return PT_MIN(lookup->visible, pt_view_sequence(lookup->view));
}

static petal_status preread(pt_validator *self, pt_dependencies *needs, petal_error *error)
{
    if (needs->operations.size == 0 && !reads_need_preread(needs->reads, self->lookup.view))
        return PETAL_OK;
    const uint64_t seen = last_write_seen(&self->lookup);
    if (needs->reads)
        TRY(validate_reads(self, needs, error));
    TRY(preread_operations(self, needs, error));
    needs->preread_sequence = seen;
    needs->has_preread = true;
    return PETAL_OK;
}

petal_status pt_preread(pt_state *state, const pt_writer *writer, petal_error *error)
{
    pt_dependencies *needs = writer->dependencies;
    if (needs->operations.size == 0 && needs->reads->sequence == pt_state_sequence(state))
        return PETAL_OK;
    pt_validator validator = {.state = state};
    pt_lookup_begin(state, &(petal_read_options){0}, &validator.lookup);
    use_time_of(&validator, needs);
    const petal_status status = preread(&validator, needs, error);
    pt_validator_deinit(&validator);
    return status;
}

petal_status pt_preread_puts(pt_state *state, pt_dependencies *needs, size_t *absent, petal_error *error)
{
    pt_lookup lookup;
    pt_lookup_begin(state, &(petal_read_options){0}, &lookup);
    needs->preread_sequence = last_write_seen(&lookup);
    pt_queries queries = {
        .count = needs->puts->count, .keys = needs->puts->keys, .results = needs->puts->presence};
    TRY(pt_lookup_answer_all(state, &lookup, &queries, error));
    needs->first_expiry = queries.first_expiry;
    needs->has_preread = true;
    *absent = queries.count - queries.found;
    return PETAL_OK;
}

petal_status pt_validate(pt_validator *validator, const pt_writer *writer, pt_writes group, pt_buffer *joined,
                         petal_error *error)
{
    PT_ASSERT(pt_state_is_leader(validator->state));
    pt_dependencies *needs = writer->dependencies;
    use_time_of(validator, needs);
    validator->group = group;
    needs->saw_group = group.count > 0;
    if (needs->puts)
        return append_absent_puts(validator, needs, joined, error);
    if (needs->reads)
        TRY(validate_reads(validator, needs, error));
    TRY(validate_conditions(validator, needs, error));
    if (!needs->makes_batch)
        return PETAL_OK;

    const petal_status status = append_writes(validator, needs, joined, error);
    if (status != PETAL_OK) {
        joined->size = group.bytes.size;
        if (validator->group_index.count > group.count)
            pt_batch_index_deinit(&validator->group_index);
    }
    return status;
}
