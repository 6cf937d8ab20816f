#include "support/model_txn.h"

#include "txn/txn.h"

#include "base/error.h"
#include "support/test.h"

static petal_status check_key(petal_txn *txn, const model_reader *reader, size_t index, petal_error *error)
{
    const petal_slice key = model_slice(&reader->keys->sorted[index]);
    petal_buffer value = {0};
    uint64_t expires_at = 0;
    petal_status status = petal_txn_get_with_expiry(txn, NULL, key, &value, &expires_at, error);
    status = model_judge("petal_txn_get", key, model_visible(reader->keys, &reader->state, index), status,
                         &(petal_slice){value.data, value.size}, &expires_at, error);
    petal_buffer_free(&value);
    return status;
}

static petal_status send_edit(petal_txn *txn, const model_edit *edit, petal_error *error)
{
    const petal_slice key = model_slice(&edit->key);
    uint8_t room[MODEL_MAX_VALUE_SIZE];
    const petal_write_options expiry = model_expiry(txn->db, edit);
    switch (edit->verb) {
    case MODEL_PUT:
        return petal_txn_put(txn, &expiry, key, model_value(edit->value_seed, room), error);
    case MODEL_DELETE:
        return petal_txn_delete(txn, NULL, key, error);
    case MODEL_DELETE_RANGE:
        return petal_txn_delete_range(txn, NULL, key, model_slice(&edit->upper), error);
    case MODEL_DELETE_FROM:
        return petal_txn_delete_from(txn, NULL, key, error);
    default:
        return petal_txn_delete_prefix(txn, NULL, key, error);
    }
}

static petal_status read_and_edit(model_txn *t, const model_reader *live, uint64_t *random,
                                  petal_error *error)
{
    const model_keys *keys = live->keys;
    t->read_count = test_below(random, MODEL_MAX_READS + 1);
    for (size_t i = 0; i < t->read_count; i++) {
        const size_t index = t->reads[i].index = test_below(random, keys->count);
        t->reads[i].was_present = model_visible(keys, &live->state, index).digest != 0;
        TRY(check_key(t->txn, live, index, error));
    }
    model_any_commit(keys, live->state.now, random, &t->write);
    for (size_t i = 0; i < t->write.count; i++)
        TRY(send_edit(t->txn, &t->write.edits[i], error));

    /* It sees its own writes, and such a read can cause no conflict. */
    model_reader own = *live;
    EXPECT(model_apply(keys, &own.state, &t->write) == PETAL_OK);
    return check_key(t->txn, &own, model_find(keys, model_slice(&t->write.edits[0].key)), error);
}

petal_status model_txn_begin(model_txn *t, const model_reader *live, uint64_t *random, petal_error *error)
{
    *t = (model_txn){.db = live->db};
    TRY(petal_txn_new(live->db, NULL, &t->txn, error));
    const petal_status status = read_and_edit(t, live, random, error);
    if (status != PETAL_OK)
        model_txn_deinit(t);
    return status;
}

void model_txn_note(model_txn *t, const model_keys *keys, const model_write *write)
{
    for (size_t i = 0; i < t->read_count; i++)
        t->reads[i].overwritten |= model_touches(write, model_slice(&keys->sorted[t->reads[i].index]));
}

static bool is_present(const model_txn *t, size_t read, const model_reader *live)
{
    return model_visible(live->keys, &live->state, t->reads[read].index).digest != 0;
}

bool model_txn_conflicts(const model_txn *t, const model_reader *live)
{
    for (size_t i = 0; i < t->read_count; i++)
        if (t->reads[i].overwritten || (t->reads[i].was_present && !is_present(t, i, live)))
            return true;
    return false;
}

bool model_txn_reads_hold(const model_txn *t, const model_reader *live)
{
    for (size_t i = 0; i < t->read_count; i++)
        if (t->reads[i].was_present != is_present(t, i, live) ||
            (t->reads[i].overwritten && t->reads[i].was_present))
            return false;
    return true;
}

void model_txn_deinit(model_txn *t)
{
    petal_txn_free(t->txn);
    t->txn = NULL;
}
