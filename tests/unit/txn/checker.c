#include "unit/txn/checker.h"

#define LAST_BIT (2 * KEYS)

typedef struct replay {
    world *state;
    const record *txn;
    uint64_t now;
    footprint result;
    int lower, upper; /* The iterator's bounds, */
    int position;     /* and its key, or NO_BOUND. */
} replay;

static int bit_of(int key)
{
    return (2 * key) + 1;
}

static uint64_t bits(int first, int last)
{
    return first > last ? 0 : (UINT64_C(2) << last) - (UINT64_C(1) << first);
}

static int first_bit(int lower)
{
    return lower == NO_BOUND ? 0 : bit_of(lower);
}

static int last_bit(int upper)
{
    return upper == NO_BOUND ? LAST_BIT : bit_of(upper) - 1;
}

/* A transaction judges its own writes by the time of its snapshot. */
static answer look(replay *self, int key)
{
    const cell *found = &self->state->cells[key];
    const uint64_t now = found->is_own ? self->txn->snapshot_time : self->now;
    if (!found->is_set || (found->expires_at && found->expires_at <= now))
        return (answer){.status = PETAL_NOT_FOUND};
    if (!found->is_own && found->expires_at && found->expires_at < self->result.first_expiry)
        self->result.first_expiry = found->expires_at;
    return (answer){.value = found->value, .expires_at = found->expires_at};
}

static answer get(replay *self, int key)
{
    if (!self->state->cells[key].is_own)
        self->result.read |= bits(bit_of(key), bit_of(key));
    return look(self, key);
}

static void set(replay *self, int key, bool is_set, int64_t value, uint64_t expires_at)
{
    self->state->cells[key] = (cell){is_set, true, value, expires_at};
    self->result.written |= bits(bit_of(key), bit_of(key));
}

/* Reads from this bit on, in one direction, to the first live key within the bounds. */
static answer scan(replay *self, int from, int direction)
{
    const int first = first_bit(self->lower);
    const int last = last_bit(self->upper);
    int bit = from;
    if (direction > 0 ? bit < first : bit > last)
        bit = direction > 0 ? first : last;
    for (self->position = NO_BOUND; bit >= first && bit <= last; bit += direction) {
        self->result.read |= bits(bit, bit);
        answer found = bit % 2 ? look(self, bit / 2) : (answer){.status = PETAL_NOT_FOUND};
        if (found.status == PETAL_OK) {
            found.key = self->position = bit / 2;
            return found;
        }
    }
    return (answer){.status = PETAL_NOT_FOUND};
}

static answer replay_move(replay *self, const step *move)
{
    const int direction = move->kind == STEP_NEXT ? 1 : -1;
    switch (move->kind) {
    case STEP_FIRST:
        return scan(self, 0, 1);
    case STEP_LAST:
        return scan(self, LAST_BIT, -1);
    case STEP_SEEK:
        return scan(self, bit_of(move->key), 1);
    case STEP_SEEK_BEFORE:
        return scan(self, bit_of(move->key) - 1, -1);
    default:
        return self->position == NO_BOUND ? (answer){.status = PETAL_NOT_FOUND}
                                          : scan(self, bit_of(self->position) + direction, direction);
    }
}

static answer replay_step(replay *self, const step *next)
{
    switch (next->kind) {
    case STEP_GET:
        return get(self, next->key);
    case STEP_PUT:
    case STEP_PUT_IF_ABSENT:
        if (next->kind == STEP_PUT_IF_ABSENT && get(self, next->key).status == PETAL_OK)
            return (answer){.status = PETAL_EXISTS};
        set(self, next->key, true, next->value, next->expires_at);
        break;
    case STEP_ADD: {
        const answer old = get(self, next->key);
        const int64_t sum = old.value + next->value;
        set(self, next->key, true, sum, old.status == PETAL_OK ? old.expires_at : next->expires_at);
        return (answer){.value = sum};
    }
    case STEP_DELETE:
        set(self, next->key, false, 0, 0);
        break;
    case STEP_DELETE_RANGE:
        for (int key = next->key; key < (next->upper == NO_BOUND ? KEYS : next->upper); key++)
            set(self, key, false, 0, 0);
        self->result.written |= bits(bit_of(next->key), last_bit(next->upper));
        break;
    case STEP_NEW_ITERATOR:
        self->lower = next->key;
        self->upper = next->upper;
        self->position = NO_BOUND;
        break;
    default:
        return replay_move(self, next);
    }
    return (answer){0};
}

footprint checker_replay(world *state, const record *txn, uint64_t now)
{
    replay self = {state,    txn,      now,     {.agrees = true, .first_expiry = UINT64_MAX},
                   NO_BOUND, NO_BOUND, NO_BOUND};
    for (size_t i = 0; i < txn->step_count; i++) {
        const answer *seen = &txn->steps[i].answer;
        const answer due = replay_step(&self, &txn->steps[i]);
        if (due.status != seen->status || due.key != seen->key || due.value != seen->value ||
            due.expires_at != seen->expires_at)
            self.result.agrees = false;
    }
    for (int key = 0; key < KEYS; key++)
        state->cells[key].is_own = false;
    return self.result;
}

static int by_commit(const void *a, const void *b)
{
    const record *x = a;
    const record *y = b;
    return (x->commit > y->commit) - (x->commit < y->commit);
}

/* Whether those whose snapshots lie in first <= sequence < end saw this world. */
static bool snapshots_agree(const record *records, size_t count, const world *state, uint64_t first,
                            uint64_t end)
{
    for (size_t i = 0; i < count; i++) {
        if (records[i].snapshot < first || records[i].snapshot >= end)
            continue;
        world copy = *state;
        if (!checker_replay(&copy, &records[i], records[i].snapshot_time).agrees)
            return false;
    }
    return true;
}

bool checker_accepts(record *records, size_t count, world *state)
{
    qsort(records, count, sizeof *records, by_commit);
    uint64_t sequence = 0;
    for (size_t i = 0; i < count; i++) {
        if (records[i].commit == 0)
            continue;
        if (!snapshots_agree(records, count, state, sequence, records[i].commit) ||
            !checker_replay(state, &records[i], records[i].commit_time).agrees)
            return false;
        sequence = records[i].commit;
    }
    return snapshots_agree(records, count, state, sequence, UINT64_MAX);
}
