#include "unit/txn/script.h"

#include "txn/txn.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct text {
    char bytes[24];
} text;

static text key_text(int key)
{
    text result;
    snprintf(result.bytes, sizeof result.bytes, "k%02d", key);
    return result;
}

static int64_t number_in(petal_slice bytes)
{
    text copy = {{0}};
    EXPECT(bytes.size > 0 && bytes.size < sizeof copy.bytes);
    memcpy(copy.bytes, bytes.data, bytes.size);
    return strtoll(copy.bytes + (copy.bytes[0] == 'k'), NULL, 10);
}

void script_begin(script *self, petal_db *db, record *into, bool stays_in_keys, uint64_t *random)
{
    *self = (script){.record = into,
                     .length = 1 + test_below(random, 1 + test_below(random, MOST_STEPS)),
                     .only_reads = test_below(random, 5) == 0,
                     .stays_in_keys = stays_in_keys};
    const bool declared = self->only_reads && test_below(random, 2);
    EXPECT_OK(petal_txn_new(db, PETAL_TXN(.read_only = declared), &self->txn, &error));
    *into = (record){.snapshot = self->txn->snapshot->sequence,
                     .snapshot_time = self->txn->snapshot->time.now / 1000};
}

static step_kind choose_kind(const script *self, uint64_t *random)
{
    static const step_kind writes[] = {STEP_PUT, STEP_PUT,    STEP_PUT,           STEP_PUT,         STEP_PUT,
                                       STEP_ADD, STEP_DELETE, STEP_PUT_IF_ABSENT, STEP_DELETE_RANGE};
    static const step_kind moves[] = {STEP_FIRST, STEP_LAST, STEP_SEEK, STEP_SEEK_BEFORE, STEP_NEXT,
                                      STEP_NEXT,  STEP_NEXT, STEP_PREV, STEP_PREV,        STEP_PREV};
    const size_t dice = test_below(random, 20);
    if (dice < 8 && !self->only_reads)
        return writes[test_below(random, sizeof writes / sizeof *writes)];
    if (dice < 11)
        return STEP_GET;
    return !self->iter || dice == 11 ? STEP_NEW_ITERATOR
                                     : moves[test_below(random, sizeof moves / sizeof *moves)];
}

static step choose_step(const script *self, uint64_t *random)
{
    step next = {.kind = choose_kind(self, random),
                 .key = (int)test_below(random, KEYS),
                 .value = (int64_t)test_below(random, 2000000) - 1000000};
    next.upper = next.key + (int)test_below(random, next.kind == STEP_DELETE_RANGE ? 4 : 10);
    if (next.upper >= KEYS)
        next.upper = NO_BOUND;
    if (next.kind == STEP_NEW_ITERATOR && !self->stays_in_keys && test_below(random, 6) == 0)
        next.key = NO_BOUND;
    if (next.kind <= STEP_ADD && test_below(random, 3) == 0)
        next.expires_at = self->record->snapshot_time + test_below(random, 5);
    return next;
}

static answer run_move(petal_iter *iter, step_kind kind, petal_slice key)
{
    const petal_status status = kind == STEP_FIRST         ? petal_iter_first(iter, NULL)
                                : kind == STEP_LAST        ? petal_iter_last(iter, NULL)
                                : kind == STEP_SEEK        ? petal_iter_seek(iter, key, NULL)
                                : kind == STEP_SEEK_BEFORE ? petal_iter_seek_before(iter, key, NULL)
                                : kind == STEP_NEXT        ? petal_iter_next(iter, NULL)
                                                           : petal_iter_prev(iter, NULL);
    if (status != PETAL_OK)
        return (answer){.status = status};
    return (answer){status, (int)number_in(petal_iter_key(iter)), number_in(petal_iter_value(iter)),
                    petal_iter_expiry(iter)};
}

static answer run_get(petal_txn *txn, petal_slice key)
{
    petal_buffer value = {0};
    answer result = {0};
    result.status = petal_txn_get_with_expiry(txn, NULL, key, &value, &result.expires_at, NULL);
    if (result.status == PETAL_OK)
        result.value = number_in(pt_slice(value.data, value.size));
    petal_buffer_free(&value);
    return result;
}

static answer run_step(script *self, const step *next)
{
    const text key_bytes = key_text(next->key);
    const text upper_bytes = key_text(next->upper);
    const petal_slice key = next->key == NO_BOUND ? (petal_slice){0} : petal_str(key_bytes.bytes);
    const petal_slice upper = next->upper == NO_BOUND ? (petal_slice){0} : petal_str(upper_bytes.bytes);
    const petal_write_options *options =
        PETAL_WRITE(.expires_at = next->expires_at, .if_absent = next->kind == STEP_PUT_IF_ABSENT);
    text value;
    snprintf(value.bytes, sizeof value.bytes, "%" PRId64, next->value);
    answer result = {0};
    switch (next->kind) {
    case STEP_GET:
        return run_get(self->txn, key);
    case STEP_PUT:
    case STEP_PUT_IF_ABSENT:
        return (answer){.status = petal_txn_put(self->txn, options, key, petal_str(value.bytes), NULL)};
    case STEP_ADD:
        result.status = petal_txn_add(self->txn, options, key, next->value, &result.value, NULL);
        return result;
    case STEP_DELETE:
        return (answer){.status = petal_txn_delete(self->txn, NULL, key, NULL)};
    case STEP_DELETE_RANGE:
        return (answer){.status = upper.data ? petal_txn_delete_range(self->txn, NULL, key, upper, NULL)
                                             : petal_txn_delete_from(self->txn, NULL, key, NULL)};
    case STEP_NEW_ITERATOR:
        if (self->iter && next->value % 2)
            return (answer){
                .status = petal_iter_set_bounds(self->iter, PETAL_READ(.lower = key, .upper = upper), NULL)};
        petal_iter_free(self->iter);
        result.status =
            petal_txn_iter_new(self->txn, PETAL_READ(.lower = key, .upper = upper), &self->iter, NULL);
        return result;
    default:
        return run_move(self->iter, next->kind, key);
    }
}

bool script_step(script *self, uint64_t *random)
{
    if (self->record->step_count == self->length)
        return false;
    step *next = &self->record->steps[self->record->step_count++];
    *next = choose_step(self, random);
    next->answer = run_step(self, next);
    return true;
}

void script_end(script *self, uint64_t *random)
{
    const bool iterator_first = test_below(random, 2);
    petal_iter_free(iterator_first ? self->iter : NULL);
    petal_txn_free(self->txn);
    petal_iter_free(iterator_first ? NULL : self->iter);
    *self = (script){0};
}

void script_expect_world(petal_db *db, const world *state, uint64_t now)
{
    petal_txn *txn = NULL;
    EXPECT_OK(petal_txn_new(db, NULL, &txn, &error));
    record reads = {.step_count = 1};
    for (int key = 0; key < KEYS; key++) {
        reads.steps[0] =
            (step){.kind = STEP_GET, .key = key, .answer = run_get(txn, petal_str(key_text(key).bytes))};
        world copy = *state;
        EXPECT(checker_replay(&copy, &reads, now).agrees);
    }
    petal_txn_free(txn);
}
