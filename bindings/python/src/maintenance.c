/* The calls that work on a whole store or a range of it, from flush to repair. All of them release the GIL.
 */
#include "binding.h"

static PyObject *run(PyObject *args, petal_status (*call)(petal_db *db, petal_error *error))
{
    handle *store;
    if (!PyArg_ParseTuple(args, "O!", handle_type, &store) || !handle_enter(store, HANDLE_STORE))
        return NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = call(store->native, &error));
    handle_leave(store);
    return none_or_raise(status, &error);
}

static PyObject *flush(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, petal_flush);
}

static PyObject *compact(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, petal_compact);
}

static PyObject *wait_idle(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, petal_wait_idle);
}

static PyObject *refresh(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run(args, petal_refresh);
}

/* Estimates the range's size, or without `bytes` compacts it. */
static bool run_on_range(PyObject *args, uint64_t *bytes)
{
    handle *store;
    PyObject *start, *stop, *prefix;
    held_bytes bounds[3] = {0};
    petal_status status = PETAL_INVALID;
    if (PyArg_ParseTuple(args, "O!OOO", handle_type, &store, &start, &stop, &prefix) &&
        hold_bound(start, &bounds[0]) && hold_bound(stop, &bounds[1]) && hold_bound(prefix, &bounds[2]) &&
        handle_enter(store, HANDLE_STORE)) {
        const petal_read_options *range =
            PETAL_READ(.lower = bounds[0].slice, .upper = bounds[1].slice, .prefix = bounds[2].slice);
        petal_error error;
        WITHOUT_GIL(status = bytes ? petal_estimate_size(store->native, range, bytes, &error)
                                   : petal_compact_range(store->native, range, &error));
        handle_leave(store);
        if (status != PETAL_OK)
            raise_error(&error);
    }
    for (size_t i = 0; i < 3; i++)
        held_release(&bounds[i]);
    return status == PETAL_OK;
}

static PyObject *compact_range(PyObject *Py_UNUSED(module), PyObject *args)
{
    return run_on_range(args, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *estimate_size(PyObject *Py_UNUSED(module), PyObject *args)
{
    uint64_t bytes = 0;
    return run_on_range(args, &bytes) ? PyLong_FromUnsignedLongLong(bytes) : NULL;
}

static PyObject *backup(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *store;
    const char *path;
    int update;
    if (!PyArg_ParseTuple(args, "O!yp", handle_type, &store, &path, &update) ||
        !handle_enter(store, HANDLE_STORE))
        return NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = update ? petal_backup_update(store->native, path, NULL, &error)
                                : petal_backup(store->native, path, &error));
    handle_leave(store);
    return none_or_raise(status, &error);
}

static PyObject *clone_store(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *store;
    const char *path;
    if (!PyArg_ParseTuple(args, "O!y", handle_type, &store, &path) || !handle_enter(store, HANDLE_STORE))
        return NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = petal_clone(store->native, path, &error));
    handle_leave(store);
    return none_or_raise(status, &error);
}

static PyObject *bound_or_none(petal_slice bound)
{
    return bound.data ? bytes_from_slice(bound) : Py_NewRef(Py_None);
}

/* Damage that comes with findings is a result, not a failure, if `damage_is_result`. */
static PyObject *examine(PyObject *args, bool damage_is_result,
                         petal_status (*call)(const char *, const petal_options *, petal_findings **,
                                              petal_error *))
{
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    petal_findings *findings = NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = call(path, NULL, &findings, &error));
    const bool listed = status == PETAL_OK || (damage_is_result && status == PETAL_CORRUPT && findings);
    PyObject *list = listed ? PyList_New(0) : raise_error(&error);
    for (size_t i = 0; list && i < petal_findings_count(findings); i++) {
        const petal_finding *f = petal_findings_get(findings, i);
        if (!list_append_take(list, Py_BuildValue("iyyKNN", f->kind, f->file, f->message,
                                                  (unsigned long long)f->offset, bound_or_none(f->smallest),
                                                  bound_or_none(f->largest))))
            Py_CLEAR(list);
    }
    petal_findings_free(findings);
    return list;
}

static PyObject *verify(PyObject *Py_UNUSED(module), PyObject *args)
{
    return examine(args, true, petal_verify);
}

static PyObject *repair(PyObject *Py_UNUSED(module), PyObject *args)
{
    return examine(args, false, petal_repair);
}

static PyObject *destroy(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = petal_destroy(path, &error));
    return none_or_raise(status, &error);
}

PyMethodDef maintenance_functions[] = {{"flush", flush, METH_VARARGS, NULL},
                                       {"compact", compact, METH_VARARGS, NULL},
                                       {"wait_idle", wait_idle, METH_VARARGS, NULL},
                                       {"refresh", refresh, METH_VARARGS, NULL},
                                       {"compact_range", compact_range, METH_VARARGS, NULL},
                                       {"estimate_size", estimate_size, METH_VARARGS, NULL},
                                       {"backup", backup, METH_VARARGS, NULL},
                                       {"clone", clone_store, METH_VARARGS, NULL},
                                       {"verify", verify, METH_VARARGS, NULL},
                                       {"repair", repair, METH_VARARGS, NULL},
                                       {"destroy", destroy, METH_VARARGS, NULL},
                                       {0}};
