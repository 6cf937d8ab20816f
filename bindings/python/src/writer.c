/* Writes to a store, a transaction, a batch or an ingest. Each method describes its write, and `perform`
 * hands that to whichever the handle is. Any write but a batch's may wait for the disk, and so releases the
 * GIL. */
#include "binding.h"

typedef enum write_kind {
    WRITE_PUT,
    WRITE_DELETE,
    WRITE_ADD,
    WRITE_RANGE,
    WRITE_FROM,
    WRITE_PREFIX
} write_kind;

typedef struct write_request {
    write_kind kind;
    petal_write_options options;
    held_bytes key, value; /* For a range, its bounds. */
    int64_t delta, sum;
} write_request;

#define REQUEST(what)                                                                                        \
    {                                                                                                        \
        .kind = (what), .options.struct_size = sizeof(petal_write_options)                                   \
    }

static petal_status write_to_store(petal_db *db, write_request *w, petal_error *error)
{
    switch (w->kind) {
    case WRITE_PUT:
        return petal_put(db, &w->options, w->key.slice, w->value.slice, error);
    case WRITE_DELETE:
        return petal_delete(db, &w->options, w->key.slice, error);
    case WRITE_ADD:
        return petal_add(db, &w->options, w->key.slice, w->delta, &w->sum, error);
    case WRITE_RANGE:
        return petal_delete_range(db, &w->options, w->key.slice, w->value.slice, error);
    case WRITE_FROM:
        return petal_delete_from(db, &w->options, w->key.slice, error);
    default:
        return petal_delete_prefix(db, &w->options, w->key.slice, error);
    }
}

static petal_status write_to_transaction(petal_txn *txn, write_request *w, petal_error *error)
{
    switch (w->kind) {
    case WRITE_PUT:
        return petal_txn_put(txn, &w->options, w->key.slice, w->value.slice, error);
    case WRITE_DELETE:
        return petal_txn_delete(txn, &w->options, w->key.slice, error);
    case WRITE_ADD:
        return petal_txn_add(txn, &w->options, w->key.slice, w->delta, &w->sum, error);
    case WRITE_RANGE:
        return petal_txn_delete_range(txn, &w->options, w->key.slice, w->value.slice, error);
    case WRITE_FROM:
        return petal_txn_delete_from(txn, &w->options, w->key.slice, error);
    default:
        return petal_txn_delete_prefix(txn, &w->options, w->key.slice, error);
    }
}

static petal_status write_to_batch(petal_batch *batch, const write_request *w, petal_error *error)
{
    switch (w->kind) {
    case WRITE_PUT:
        return petal_batch_put(batch, &w->options, w->key.slice, w->value.slice, error);
    case WRITE_DELETE:
        return petal_batch_delete(batch, &w->options, w->key.slice, error);
    case WRITE_ADD:
        return petal_batch_add(batch, &w->options, w->key.slice, w->delta, error);
    case WRITE_RANGE:
        return petal_batch_delete_range(batch, &w->options, w->key.slice, w->value.slice, error);
    case WRITE_FROM:
        return petal_batch_delete_from(batch, &w->options, w->key.slice, error);
    default:
        return petal_batch_delete_prefix(batch, &w->options, w->key.slice, error);
    }
}

/* Gives 1 if it was written, 0 if the key of an if_absent put is present, and -1 with an exception. */
static int perform_held(handle *self, write_request *w)
{
    if (!handle_enter(self, w->kind == WRITE_PUT ? HANDLE_WRITERS | HANDLE_INGEST : HANDLE_WRITERS))
        return -1;
    petal_error error;
    petal_status status;
    if (self->kind == HANDLE_STORE)
        WITHOUT_GIL(status = write_to_store(self->native, w, &error));
    else if (self->kind == HANDLE_TRANSACTION)
        WITHOUT_GIL(status = write_to_transaction(self->native, w, &error));
    else if (self->kind == HANDLE_INGEST)
        WITHOUT_GIL(status =
                        petal_ingest_put(self->native, &w->options, w->key.slice, w->value.slice, &error));
    else
        status = write_to_batch(self->native, w, &error);
    self->has_writes |= status == PETAL_OK;
    handle_leave(self);
    if (status == PETAL_OK || (status == PETAL_EXISTS && w->options.if_absent))
        return status == PETAL_OK;
    raise_error(&error);
    return -1;
}

static int perform(PyObject *self, write_request *w, PyObject *key, PyObject *second)
{
    const bool held = hold_key(key, &w->key) &&
                      (!second || (w->kind == WRITE_PUT ? hold_value : hold_key)(second, &w->value));
    const int outcome = held ? perform_held((handle *)self, w) : -1;
    held_release(&w->key);
    held_release(&w->value);
    return outcome;
}

static PyObject *writer_put(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    static const signature expected = {
        "put", 2, 2, {"key", "value", "if_absent", "ttl", "expires_at", "sync"}};
    PyObject *given[6] = {0};
    write_request w = REQUEST(WRITE_PUT);
    if (!parse_arguments(&expected, args, count, keywords, given) ||
        !convert_flag(given[2], &w.options.if_absent) || !convert_expiry(given[3], given[4], &w.options) ||
        !convert_flag(given[5], &w.options.sync))
        return NULL;
    const int outcome = perform(self, &w, given[0], given[1]);
    return outcome < 0 ? NULL : PyBool_FromLong(outcome);
}

static PyObject *writer_add(PyObject *self, PyObject *args)
{
    PyObject *key, *ttl, *expires_at, *sync;
    long long delta;
    write_request w = REQUEST(WRITE_ADD);
    if (!PyArg_ParseTuple(args, "OLOOO", &key, &delta, &ttl, &expires_at, &sync) ||
        !convert_flag(sync, &w.options.sync) || !convert_expiry(ttl, expires_at, &w.options))
        return NULL;
    w.delta = delta;
    return perform(self, &w, key, NULL) < 0 ? NULL : PyLong_FromLongLong(w.sum);
}

/* The keys from `first`: that key alone, those with it as a prefix, or those before `stop`. */
static PyObject *delete_keys(PyObject *self, PyObject *args, write_kind kind)
{
    PyObject *sync, *first, *stop = Py_None;
    write_request w = REQUEST(kind);
    if (!PyArg_ParseTuple(args, "OO|O", &sync, &first, &stop) || !convert_flag(sync, &w.options.sync))
        return NULL;
    if (kind == WRITE_RANGE && stop == Py_None)
        w.kind = WRITE_FROM;
    return perform(self, &w, first, w.kind == WRITE_RANGE ? stop : NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *writer_delete(PyObject *self, PyObject *args)
{
    return delete_keys(self, args, WRITE_DELETE);
}

static PyObject *writer_delete_range(PyObject *self, PyObject *args)
{
    return delete_keys(self, args, WRITE_RANGE);
}

static PyObject *writer_delete_prefix(PyObject *self, PyObject *args)
{
    return delete_keys(self, args, WRITE_PREFIX);
}

static int writer_assign(PyObject *self, PyObject *key, PyObject *value)
{
    if (!value && (((handle *)self)->kind & HANDLE_READERS)) {
        const int present = PySequence_Contains(self, key);
        if (present == 0)
            raise_named("KeyNotFoundError", key);
        if (present <= 0)
            return -1;
    }
    write_request w = REQUEST(value ? WRITE_PUT : WRITE_DELETE);
    return perform(self, &w, key, value) < 0 ? -1 : 0;
}

static PyObject *writer_expect(PyObject *object, PyObject *args)
{
    handle *self = (handle *)object;
    PyObject *key_object, *value_object, *result = NULL;
    held_bytes key = {0}, value = {0};
    if (PyArg_ParseTuple(args, "OO", &key_object, &value_object) && hold_key(key_object, &key) &&
        (value_object == Py_None || hold_value(value_object, &value)) && handle_enter(self, HANDLE_BATCH)) {
        petal_error error;
        const petal_status status = value.owner
                                        ? petal_batch_expect(self->native, key.slice, value.slice, &error)
                                        : petal_batch_expect_absent(self->native, key.slice, &error);
        handle_leave(self);
        result = none_or_raise(status, &error);
    }
    held_release(&key);
    held_release(&value);
    return result;
}

static petal_status commit(const handle *self, const petal_write_options *options, petal_error *error)
{
    if (self->kind == HANDLE_TRANSACTION)
        return petal_txn_commit(self->native, options, error);
    if (self->kind == HANDLE_INGEST)
        return petal_ingest_commit(self->native, error);
    /* For a store, this is a write of nothing, which only syncs. */
    return petal_write(handle_store(self), options, self->kind == HANDLE_BATCH ? self->native : NULL, error);
}

static PyObject *commit_outcome(petal_status status, const petal_write_result *result,
                                const petal_error *error)
{
    if (status == PETAL_OK) {
        PyObject *sums = PyList_New(0);
        for (size_t i = 0; sums && i < result->sum_count; i++)
            if (!list_append_take(sums, PyLong_FromLongLong(result->sums[i])))
                Py_CLEAR(sums);
        return sums;
    }
    if ((status != PETAL_CONFLICT && status != PETAL_EXISTS) || result->failed_index == PETAL_NO_INDEX)
        return raise_error(error);
    return PyObject_CallMethod(support_module, "raise_for_key", "iyN", (int)status, error->message,
                               bytes_from_slice(result->failed_key));
}

static PyObject *writer_commit(PyObject *object, PyObject *sync)
{
    handle *self = (handle *)object;
    petal_write_result result = {.failed_index = PETAL_NO_INDEX};
    petal_write_options options = *PETAL_WRITE(.result = &result);
    if (!convert_flag(sync, &options.sync) || !handle_enter(self, HANDLE_WRITERS | HANDLE_INGEST))
        return NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = commit(self, &options, &error));
    handle_leave(self);
    PyObject *outcome = commit_outcome(status, &result, &error);
    petal_write_result_free(&result);
    return outcome;
}

/* Those of a forked child's parent are the parent's to commit. */
static PyObject *writer_has_writes(PyObject *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(((handle *)self)->has_writes && !handle_is_inherited((handle *)self));
}

static PyGetSetDef properties[] = {{"_has_writes", writer_has_writes, NULL, NULL, NULL}, {0}};

static PyMethodDef methods[] = {
    {"put", METHOD(writer_put), METH_FASTCALL | METH_KEYWORDS,
     "put($self, /, key, value, *, if_absent=False, ttl=None, expires_at=None, sync=False)\n--\n\n"
     "Set the key's value. Return True, or False if if_absent is set and the key is present.\n\n"
     "ttl is seconds or a timedelta, kept to the millisecond. expires_at is a Unix time or a datetime.\n"
     "With sync, the write survives a power cut.\n\n"
     "A batch always returns True here, and evaluates if_absent at its commit."},
    {"_add", writer_add, METH_VARARGS, NULL},
    {"_delete", writer_delete, METH_VARARGS, NULL},
    {"_delete_range", writer_delete_range, METH_VARARGS, NULL},
    {"_delete_prefix", writer_delete_prefix, METH_VARARGS, NULL},
    {"_expect", writer_expect, METH_VARARGS, NULL},
    {"_commit", writer_commit, METH_O, NULL},
    {0}};

static PyType_Slot slots[] = {{Py_tp_doc, "The writes of a store, a transaction, a batch or an ingest."},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, properties},
                              {Py_mp_ass_subscript, writer_assign},
                              {0}};

PyType_Spec writer_spec = {"petal._native.Writer", sizeof(handle), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
