/* Opening a store, beginning things on it, and asking it about itself. */
#include "binding.h"

#include <petal/inspect.h>

/* The options come as a tuple, in the order that petal/_options.py gives them. */
static bool parse_options(PyObject *tuple, petal_options *o)
{
    int filter, budget, compression, flags[8];
    petal_options_init(o, sizeof *o);
    if (!PyArg_ParseTuple(tuple, "O&diiiO&O&O&O&O&ppppppppO&", convert_u64, &o->memtable_size,
                          &o->filter_bits_per_key, &filter, &budget, &compression, convert_u32,
                          &o->block_size, convert_u32, &o->prefix_length, convert_u32, &o->prefix_delimiter,
                          convert_u64, &o->cache_size, convert_u32, &o->max_open_files, &flags[0], &flags[1],
                          &flags[2], &flags[3], &flags[4], &flags[5], &flags[6], &flags[7], convert_u64,
                          &o->lock_timeout_ms))
        return false;
    o->filter = (petal_filter_kind)filter;
    o->filter_budget = (petal_filter_budget)budget;
    o->compression = (petal_compression)compression;
    o->create = flags[0];
    o->read_only = flags[1];
    o->preload_filters = flags[2];
    o->direct_reads = flags[3];
    o->no_threads = flags[4];
    o->manual_compaction = flags[5];
    o->mapped = flags[6];
    o->shared = flags[7];
    return true;
}

/* Opens a new handle, or in a forked child one that awaits that. Of several threads that do so at once, the
 * first to finish wins. */
static PyObject *store_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *self;
    PyObject *tuple;
    const char *path;
    petal_options options;
    if (!PyArg_ParseTuple(args, "O!yO!", handle_type, &self, &path, &PyTuple_Type, &tuple) ||
        !parse_options(tuple, &options))
        return NULL;
    petal_db *db;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = petal_open(path, &options, &db, &error));
    if (status == PETAL_OK && (!self->kind || handle_awaits_reopen(self))) {
        handle_attach(self, HANDLE_STORE, db, NULL);
        self->shared = options.shared;
    } else if (status == PETAL_OK) {
        WITHOUT_GIL(status = petal_close(db, &error));
    }
    return none_or_raise(status, &error);
}

static petal_status native_new(petal_db *db, handle_kind kind, bool read_only, void **out, petal_error *error)
{
    union {
        petal_snapshot *snapshot;
        petal_txn *txn;
        petal_batch *batch;
        petal_ingest *ingest;
        void *any;
    } made = {0};
    petal_status status;
    switch (kind) {
    case HANDLE_SNAPSHOT:
        status = petal_snapshot_new(db, &made.snapshot, error);
        break;
    case HANDLE_TRANSACTION:
        status = petal_txn_new(db, PETAL_TXN(.read_only = read_only), &made.txn, error);
        break;
    case HANDLE_BATCH:
        status = petal_batch_new(&made.batch, error);
        break;
    default:
        status = petal_ingest_new(db, NULL, &made.ingest, error);
        break;
    }
    *out = made.any;
    return status;
}

static PyObject *begin(PyObject *args, handle_kind kind)
{
    PyObject *type;
    handle *store;
    int read_only = 0;
    if (!PyArg_ParseTuple(args, "OO!|p", &type, handle_type, &store, &read_only))
        return NULL;
    handle *self = handle_new(type);
    if (!self || !handle_enter(store, HANDLE_STORE)) {
        Py_XDECREF((PyObject *)self);
        return NULL;
    }
    void *native;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = native_new(store->native, kind, read_only, &native, &error));
    if (status == PETAL_OK)
        handle_attach(self, kind, native, store);
    handle_leave(store);
    if (status == PETAL_OK)
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return raise_error(&error);
}

static PyObject *begin_snapshot(PyObject *Py_UNUSED(module), PyObject *args)
{
    return begin(args, HANDLE_SNAPSHOT);
}

static PyObject *begin_transaction(PyObject *Py_UNUSED(module), PyObject *args)
{
    return begin(args, HANDLE_TRANSACTION);
}

static PyObject *begin_batch(PyObject *Py_UNUSED(module), PyObject *args)
{
    return begin(args, HANDLE_BATCH);
}

static PyObject *begin_ingest(PyObject *Py_UNUSED(module), PyObject *args)
{
    return begin(args, HANDLE_INGEST);
}

static PyObject *store_options(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *store;
    if (!PyArg_ParseTuple(args, "O!", handle_type, &store) || !handle_enter(store, HANDLE_STORE))
        return NULL;
    petal_options o = *PETAL_OPTIONS(.create = false);
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = petal_get_options(store->native, &o, &error));
    handle_leave(store);
    if (status != PETAL_OK)
        return raise_error(&error);
    return Py_BuildValue("KdiiiIIIKIiiiiiiiiK", (unsigned long long)o.memtable_size, o.filter_bits_per_key,
                         o.filter, o.filter_budget, o.compression, o.block_size, o.prefix_length,
                         o.prefix_delimiter, (unsigned long long)o.cache_size, o.max_open_files, o.create,
                         o.read_only, o.preload_filters, o.direct_reads, o.no_threads, o.manual_compaction,
                         o.mapped, o.shared, (unsigned long long)o.lock_timeout_ms);
}

static PyObject *store_stats(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *store;
    if (!PyArg_ParseTuple(args, "O!", handle_type, &store) || !handle_enter(store, HANDLE_STORE))
        return NULL;
    petal_buffer json = {0};
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = petal_stats_json(store->native, &json, &error));
    handle_leave(store);
    if (status == PETAL_OK)
        return bytes_take_buffer(&json);
    petal_buffer_free(&json);
    return raise_error(&error);
}

/* The value or None, and a tuple for each step. */
static PyObject *describe_trace(const petal_trace *trace)
{
    PyObject *steps = PyList_New(0);
    const petal_step *s;
    for (size_t i = 0; steps && (s = petal_trace_step(trace, i)); i++)
        if (!list_append_take(steps, Py_BuildValue("iKIKKK", s->verdict, (unsigned long long)s->table,
                                                   s->level, (unsigned long long)s->block_reads,
                                                   (unsigned long long)s->cache_hits,
                                                   (unsigned long long)s->bytes_read)))
            Py_CLEAR(steps);
    if (!steps)
        return NULL;
    return Py_BuildValue(
        "NN", petal_trace_found(trace) ? bytes_from_slice(petal_trace_value(trace)) : Py_NewRef(Py_None),
        steps);
}

static PyObject *store_explain(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *store;
    PyObject *key_object, *result = NULL;
    held_bytes key = {0};
    if (PyArg_ParseTuple(args, "O!O", handle_type, &store, &key_object) && hold_key(key_object, &key) &&
        handle_enter(store, HANDLE_STORE)) {
        petal_trace *trace;
        petal_error error;
        petal_status status;
        WITHOUT_GIL(status = petal_trace_new(store->native, NULL, key.slice, &trace, &error));
        handle_leave(store);
        result = status == PETAL_OK ? describe_trace(trace) : raise_error(&error);
        petal_trace_free(trace);
    }
    held_release(&key);
    return result;
}

PyMethodDef store_functions[] = {{"open", store_open, METH_VARARGS, NULL},
                                 {"snapshot", begin_snapshot, METH_VARARGS, NULL},
                                 {"transaction", begin_transaction, METH_VARARGS, NULL},
                                 {"batch", begin_batch, METH_VARARGS, NULL},
                                 {"ingest", begin_ingest, METH_VARARGS, NULL},
                                 {"options", store_options, METH_VARARGS, NULL},
                                 {"stats", store_stats, METH_VARARGS, NULL},
                                 {"explain", store_explain, METH_VARARGS, NULL},
                                 {0}};
