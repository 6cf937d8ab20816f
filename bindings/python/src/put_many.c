/* Store.put_many: holds every pair, and then makes one call without the GIL. */
#include "binding.h"

typedef struct pairs {
    petal_slice *keys, *values;
    PyObject **owners; /* Of each pair's key and value. */
    size_t count, capacity, bytes;
} pairs;

static void pairs_deinit(pairs *all)
{
    for (size_t i = 0; i < 2 * all->count; i++)
        Py_DECREF(all->owners[i]);
    PyMem_Free(all->keys);
    PyMem_Free(all->values);
    PyMem_Free(all->owners);
}

static bool grow(pairs *all)
{
    const size_t capacity = all->capacity ? 2 * all->capacity : CHUNK_KEYS;
    petal_slice *keys = PyMem_Realloc(all->keys, capacity * sizeof *keys);
    all->keys = keys ? keys : all->keys;
    petal_slice *values = PyMem_Realloc(all->values, capacity * sizeof *values);
    all->values = values ? values : all->values;
    PyObject **owners = PyMem_Realloc(all->owners, 2 * capacity * sizeof(PyObject *));
    all->owners = owners ? owners : all->owners;
    if (!keys || !values || !owners) {
        PyErr_NoMemory();
        return false;
    }
    all->capacity = capacity;
    return true;
}

static bool add_pair(pairs *all, PyObject *given)
{
    PyObject *pair = PyTuple_CheckExact(given) && PyTuple_Size(given) == 2
                         ? Py_NewRef(given)
                         : PyObject_CallMethod(support_module, "as_pair", "(O)", given);
    held_bytes key = {0}, value = {0};
    const bool held = pair && (all->count < all->capacity || grow(all)) &&
                      hold_key(PyTuple_GetItem(pair, 0), &key) &&
                      hold_value(PyTuple_GetItem(pair, 1), &value);
    Py_XDECREF(pair);
    if (!held) {
        held_release(&key);
        return false;
    }
    all->keys[all->count] = key.slice;
    all->values[all->count] = value.slice;
    all->owners[2 * all->count] = key.owner;
    all->owners[2 * all->count++ + 1] = value.owner;
    all->bytes += 1 + key.slice.size + value.slice.size;
    return true;
}

/* Pairs without end are refused as soon as they cannot fit. */
static bool take_pairs(pairs *all, PyObject *iterable)
{
    PyObject *iterator = PyObject_GetIter(iterable);
    for (bool more = iterator != NULL; more;) {
        PyObject *pair = PyIter_Next(iterator);
        more = pair && add_pair(all, pair) && (all->count % CHUNK_KEYS || PyErr_CheckSignals() == 0);
        Py_XDECREF(pair);
        if (more && all->bytes > PETAL_MAX_BATCH_SIZE) {
            raise_message("InvalidError",
                          "put_many is one commit, of at most 1 GiB: give the pairs in parts");
            more = false;
        }
    }
    Py_XDECREF(iterator);
    return !PyErr_Occurred();
}

static PyObject *put_pairs(handle *store, const petal_write_options *options, const pairs *all,
                           petal_status *results)
{
    if (!handle_enter(store, HANDLE_STORE))
        return NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(
        status = petal_put_many(store->native, options, all->count, all->keys, all->values, results, &error));
    handle_leave(store);
    if (status != PETAL_OK)
        return raise_error(&error);
    PyObject *stored = PyList_New((Py_ssize_t)all->count);
    for (size_t i = 0; stored && i < all->count; i++)
        PyList_SetItem(stored, (Py_ssize_t)i, PyBool_FromLong(results[i] == PETAL_OK));
    return stored;
}

static PyObject *put_many(PyObject *Py_UNUSED(module), PyObject *args)
{
    handle *store;
    PyObject *iterable, *if_absent, *ttl, *expires_at, *sync, *stored = NULL;
    petal_write_options *options = PETAL_WRITE(.sync = false);
    pairs all = {0};
    if (PyArg_ParseTuple(args, "O!OOOOO", handle_type, &store, &iterable, &if_absent, &ttl, &expires_at,
                         &sync) &&
        convert_flag(if_absent, &options->if_absent) && convert_flag(sync, &options->sync) &&
        convert_expiry(ttl, expires_at, options) && handle_check(store, HANDLE_STORE) &&
        take_pairs(&all, iterable)) {
        petal_status *results = PyMem_Calloc(all.count, sizeof *results);
        stored = results ? put_pairs(store, options, &all, results) : PyErr_NoMemory();
        PyMem_Free(results);
    }
    pairs_deinit(&all);
    return stored;
}

PyMethodDef put_many_functions[] = {{"put_many", put_many, METH_VARARGS, NULL}, {0}};
