/* A random log, and a model of what it does. Entry `index` of a seed is always the same, so any store can go
 * on from wherever it is. The entries fight over a few keys, with conditions, adds and short expiry times,
 * and their times sometimes step back. The model uses nothing of the library's but its reading of a batch. */
#ifndef TESTS_APPLY_SCRIPT_H
#define TESTS_APPLY_SCRIPT_H

#include "store/apply/applying.h"

#include <stdio.h>

#define SCRIPT_KEYS 24

typedef struct script_value {
    bool is_present;
    int64_t number;
    uint64_t expires_at;
} script_value;

/* After one entry. */
typedef struct script_state {
    petal_status outcome;
    size_t failed_index;
    uint64_t log_time;
    script_value values[SCRIPT_KEYS];
} script_state;

typedef struct script {
    uint64_t seed, length;
    script_state *states; /* By index, from 0 for the empty store. */
} script;

static inline uint64_t script_time(const script *self, uint64_t index)
{
    uint64_t random = self->seed * 77 + index;
    return START + index / 2 + test_below(&random, 4);
}

/* The numbers that a value may be. An add to the last one overflows. */
static inline store_text script_number(uint64_t *random)
{
    store_text number;
    const int64_t small = (int64_t)test_below(random, 3);
    (void)snprintf(number.text, sizeof number.text, "%lld",
                   (long long)(test_below(random, 12) ? small : INT64_MAX));
    return number;
}

static inline petal_batch *script_batch(const script *self, uint64_t index)
{
    uint64_t random = self->seed << 32 | index;
    petal_batch *batch = NULL;
    EXPECT_OK(petal_batch_new(&batch, &error));
    for (size_t count = test_below(&random, 4); count > 0; count--) {
        const size_t number = test_below(&random, SCRIPT_KEYS);
        const store_text name = store_key(number), upper = store_key(number + 2),
                         text = script_number(&random);
        const petal_slice key = petal_str(name.text), value = petal_str(text.text);
        const uint64_t expiry =
            test_below(&random, 5) ? script_time(self, index) + test_below(&random, 30) : 0;
        const size_t kind = test_below(&random, 16);
        if (kind < 8)
            EXPECT_OK(petal_batch_put(batch, PETAL_WRITE(.expires_at = expiry, .if_absent = kind < 4), key,
                                      value, &error));
        else if (kind < 12)
            EXPECT_OK(petal_batch_add(batch, PETAL_WRITE(.expires_at = expiry), key, 1, &error));
        else if (kind == 12)
            EXPECT_OK(petal_batch_expect(batch, key, value, &error));
        else if (kind == 13)
            EXPECT_OK(petal_batch_expect_absent(batch, key, &error));
        else if (kind == 14)
            EXPECT_OK(petal_batch_delete(batch, NULL, key, &error));
        else
            EXPECT_OK(petal_batch_delete_range(batch, NULL, key, petal_str(upper.text), &error));
    }
    return batch;
}

/* ---- The model ---- */

static inline bool script_is_live(const script_value *value, uint64_t time)
{
    return value->is_present && (value->expires_at == 0 || value->expires_at > time);
}

/* Reads the digits at the end of a key, or a value. */
static inline int64_t script_digits(petal_slice text)
{
    int64_t number = 0;
    for (const char *c = text.data; c < (const char *)text.data + text.size; c++)
        number = *c <= '9' ? 10 * number + (*c - '0') : 0;
    return number;
}

static inline petal_status script_judge(script_state *state, const petal_operation *operation)
{
    const script_value *value = &state->values[script_digits(operation->key)];
    const bool is_live = script_is_live(value, state->log_time);
    if (operation->kind == PETAL_OPERATION_EXPECT)
        return is_live && value->number == script_digits(operation->value) ? PETAL_OK : PETAL_CONFLICT;
    if (operation->kind == PETAL_OPERATION_EXPECT_ABSENT)
        return is_live ? PETAL_CONFLICT : PETAL_OK;
    return operation->if_absent && is_live ? PETAL_EXISTS : PETAL_OK;
}

static inline petal_status script_write(script_state *state, const petal_operation *operation)
{
    const int64_t number = script_digits(operation->key);
    script_value *value = &state->values[number];
    if (operation->kind == PETAL_OPERATION_PUT) {
        *value = (script_value){true, script_digits(operation->value), operation->expires_at};
    } else if (operation->kind == PETAL_OPERATION_ADD) {
        if (!script_is_live(value, state->log_time))
            *value = (script_value){true, 0, operation->expires_at};
        if (value->number == INT64_MAX)
            return PETAL_INVALID;
        value->number++;
    } else if (operation->kind == PETAL_OPERATION_DELETE) {
        value->is_present = false;
    } else if (operation->kind == PETAL_OPERATION_DELETE_RANGE) {
        for (int64_t i = number; i < PT_MIN(script_digits(operation->upper), SCRIPT_KEYS); i++)
            state->values[i].is_present = false;
    }
    return PETAL_OK;
}

static inline void script_visit(script_state *state, const petal_batch *batch,
                                petal_status (*visit)(script_state *, const petal_operation *))
{
    petal_operation operation;
    for (size_t position = 0, index = 0;
         state->outcome == PETAL_OK && petal_batch_next(batch, &position, &operation, NULL) == PETAL_OK;
         index++) {
        state->outcome = visit(state, &operation);
        state->failed_index = state->outcome == PETAL_OK ? PETAL_NO_INDEX : index;
    }
}

static inline script script_new(uint64_t seed, uint64_t length)
{
    const script self = {seed, length, calloc(length + 1, sizeof(script_state))};
    EXPECT(self.states);
    for (uint64_t index = 1; index <= length; index++) {
        const script_state *before = &self.states[index - 1];
        script_state *state = &self.states[index];
        *state = (script_state){
            PETAL_OK, PETAL_NO_INDEX, PT_MAX(before->log_time, script_time(&self, index)), {{0}}};
        memcpy(state->values, before->values, sizeof state->values);
        petal_batch *batch = script_batch(&self, index);
        script_visit(state, batch, script_judge);
        script_visit(state, batch, script_write);
        if (state->outcome != PETAL_OK)
            memcpy(state->values, before->values, sizeof state->values);
        petal_batch_free(batch);
    }
    return self;
}

static inline void script_free(script *self)
{
    free(self->states);
}

/* ---- A store against the model ---- */

/* Tries the store's next entry, and checks its outcome if it was applied. Only petal_apply meets faults. */
static inline petal_status script_try_next(const script *self, petal_db *db, bool sync)
{
    const bool was_spared = test_spared;
    test_spared = true;
    const uint64_t index = position_of(db).index + 1;
    EXPECT(index <= self->length);
    const petal_log_position position = position_at(index, script_time(self, index));
    petal_batch *batch = script_batch(self, index);
    petal_write_result result = {0};
    petal_error outcome = {.status = PETAL_BUSY};
    test_spared = was_spared;
    const petal_status status =
        petal_apply(db, PETAL_WRITE(.sync = sync, .result = &result), &position, batch, &outcome, NULL);

    const script_state *state = &self->states[index];
    if (position_of(db).index != index)
        EXPECT(status != PETAL_OK && outcome.status == PETAL_BUSY && result.failed_index == PETAL_NO_INDEX);
    else if (outcome.status != state->outcome || result.failed_index != state->failed_index)
        FAIL("entry %llu gave \"%s\", not \"%s\"", (unsigned long long)index,
             petal_status_name(outcome.status), petal_status_name(state->outcome));
    petal_write_result_free(&result);
    petal_batch_free(batch);
    return status;
}

static inline void script_run_to(const script *self, petal_db *db, uint64_t index)
{
    while (position_of(db).index < PT_MIN(index, self->length))
        EXPECT(script_try_next(self, db, false) == PETAL_OK);
}

/* The store must hold exactly what its position says, as read on a machine whose clock shows `now`. */
static inline void script_check(const script *self, petal_db *db, uint64_t now)
{
    const uint64_t index = position_of(db).index;
    EXPECT(index <= self->length);
    const script_state *state = &self->states[index];
    if (index)
        expect_position(db, index, state->log_time);
    size_t live = 0;
    for (size_t i = 0; i < SCRIPT_KEYS; i++) {
        store_text number;
        (void)snprintf(number.text, sizeof number.text, "%lld", (long long)state->values[i].number);
        const bool is_live = script_is_live(&state->values[i], PT_MAX(now, state->log_time));
        store_expect(db, store_key(i).text, is_live ? number.text : NULL);
        live += is_live;
    }
    EXPECT(store_count_keys(db) == live);
}

#endif
