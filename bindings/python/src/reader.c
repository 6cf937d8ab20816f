/* Lookups in a store, a snapshot or a transaction.
 *
 * A lookup asks the filters first, and keeps the GIL if they rule the key out: in a program with busy
 * threads, getting the GIL back costs thousands of times what that answer does. */
#include "binding.h"

static bool surely_absent(const handle *self, const petal_read_options *options, petal_slice key)
{
    /* A transaction must record that it read the key, present or not. */
    return self->kind != HANDLE_TRANSACTION && !petal_may_contain(handle_store(self), options, key);
}

int reader_look_up(handle *self, petal_slice key, petal_buffer *value, uint64_t *expires_at)
{
    if (!handle_enter(self, HANDLE_READERS))
        return -1;
    const petal_read_options options = handle_read_options(self);
    petal_error error;
    petal_status status = PETAL_NOT_FOUND;
    uint64_t unused;
    if (!expires_at)
        expires_at = &unused;
    if (self->kind == HANDLE_TRANSACTION)
        WITHOUT_GIL(status =
                        petal_txn_get_with_expiry(self->native, &options, key, value, expires_at, &error));
    else if (!surely_absent(self, &options, key))
        WITHOUT_GIL(status =
                        petal_get_with_expiry(handle_store(self), &options, key, value, expires_at, &error));
    handle_leave(self);
    if (status == PETAL_OK)
        return 1;
    if (value && value->data)
        petal_buffer_free(value);
    if (status == PETAL_NOT_FOUND)
        return 0;
    raise_error(&error);
    return -1;
}

static int look_up(PyObject *self, PyObject *key_object, petal_buffer *value, uint64_t *expires_at)
{
    held_bytes key = {0};
    const int found =
        hold_key(key_object, &key) ? reader_look_up((handle *)self, key.slice, value, expires_at) : -1;
    held_release(&key);
    return found;
}

/* It keeps the GIL throughout, and so need not enter the handle, which could mean waiting. */
static PyObject *reader_may_contain(PyObject *object, PyObject *key_object)
{
    handle *self = (handle *)object;
    held_bytes key = {0};
    PyObject *answer = NULL;
    if (!hold_key(key_object, &key))
        return NULL;
    if (handle_awaits_reopen(self)) {
        answer = Py_NewRef(Py_True);
    } else if (handle_check(self, HANDLE_READERS)) {
        const petal_read_options options = handle_read_options(self);
        answer = PyBool_FromLong(!surely_absent(self, &options, key.slice));
    }
    held_release(&key);
    return answer;
}

static int reader_contains(PyObject *self, PyObject *key)
{
    return look_up(self, key, NULL, NULL);
}

/* Without a fallback, an absent key raises. */
static PyObject *value_or(PyObject *self, PyObject *key, PyObject *fallback)
{
    petal_buffer value = {0};
    const int found = look_up(self, key, &value, NULL);
    if (found)
        return found < 0 ? NULL : bytes_take_buffer(&value);
    return fallback ? Py_NewRef(fallback) : raise_named("KeyNotFoundError", key);
}

static PyObject *reader_subscript(PyObject *self, PyObject *key)
{
    return value_or(self, key, NULL);
}

static PyObject *reader_get(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    static const signature expected = {"get", 1, 2, {"key", "default"}};
    PyObject *given[2] = {0};
    if (!parse_arguments(&expected, args, count, keywords, given))
        return NULL;
    return value_or(self, given[0], given[1] ? given[1] : Py_None);
}

static PyObject *reader_expires_at(PyObject *self, PyObject *key)
{
    uint64_t expires_at = 0;
    const int found = look_up(self, key, NULL, &expires_at);
    if (found <= 0)
        return found < 0 ? NULL : raise_named("KeyNotFoundError", key);
    return expires_at ? PyLong_FromUnsignedLongLong(expires_at) : Py_NewRef(Py_None);
}

typedef struct many_lookups {
    key_chunk keys;
    petal_buffer values[CHUNK_KEYS];
    petal_status results[CHUNK_KEYS];
} many_lookups;

static petal_status get_chunk(const handle *self, many_lookups *many, petal_error *error)
{
    const petal_read_options options = handle_read_options(self);
    if (self->kind != HANDLE_TRANSACTION)
        return petal_get_many(handle_store(self), &options, many->keys.count, many->keys.slices, many->values,
                              many->results, error);
    for (size_t i = 0; i < many->keys.count; i++) {
        many->results[i] = petal_txn_get(self->native, NULL, many->keys.slices[i], &many->values[i], error);
        if (many->results[i] != PETAL_OK && many->results[i] != PETAL_NOT_FOUND)
            return many->results[i];
    }
    return PETAL_OK;
}

static bool append_chunk(handle *self, many_lookups *many, PyObject *fallback, PyObject *list)
{
    if (!handle_enter(self, HANDLE_READERS))
        return false;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = get_chunk(self, many, &error));
    handle_leave(self);
    if (status != PETAL_OK) {
        raise_error(&error);
        return false;
    }
    for (size_t i = 0; i < many->keys.count; i++) {
        const petal_slice value = {many->values[i].data, many->values[i].size};
        if (!list_append_take(list,
                              many->results[i] == PETAL_OK ? bytes_from_slice(value) : Py_NewRef(fallback)))
            return false;
    }
    return true;
}

static PyObject *reader_get_many(PyObject *self, PyObject *args)
{
    PyObject *iterator, *fallback;
    if (!PyArg_ParseTuple(args, "OO", &iterator, &fallback) || !handle_check((handle *)self, HANDLE_READERS))
        return NULL;
    iterator = keys_iterate(iterator);
    if (!iterator)
        return NULL;
    many_lookups *many = PyMem_Calloc(1, sizeof *many);
    PyObject *list = many ? PyList_New(0) : PyErr_NoMemory();
    for (bool more = true; many && list && more;) {
        if (!chunk_fill(&many->keys, iterator) || !append_chunk((handle *)self, many, fallback, list))
            Py_CLEAR(list);
        more = many->keys.count == CHUNK_KEYS;
        chunk_release(&many->keys);
    }
    for (size_t i = 0; many && i < CHUNK_KEYS; i++)
        petal_buffer_free(&many->values[i]);
    PyMem_Free(many);
    Py_DECREF(iterator);
    return list;
}

static PyMethodDef methods[] = {
    {"get", METHOD(reader_get), METH_FASTCALL | METH_KEYWORDS,
     "get($self, /, key, default=None)\n--\n\nReturn the key's value, or default if it is absent."},
    {"expires_at", reader_expires_at, METH_O,
     "expires_at($self, key, /)\n--\n\nReturn the Unix time at which the key expires, or None if it never "
     "does.\n\n"
     "Raises KeyError if it is absent."},
    {"may_contain", reader_may_contain, METH_O,
     "may_contain($self, key, /)\n--\n\nReturn False if the key is surely absent, or True if only a lookup "
     "can "
     "tell.\n\n"
     "It answers from memory and never blocks, so an event loop may call it. A transaction always says "
     "True."},
    {"_get_many", reader_get_many, METH_VARARGS, NULL},
    {0}};

static PyType_Slot slots[] = {{Py_tp_doc, "The lookups of a store, a snapshot or a transaction."},
                              {Py_tp_methods, methods},
                              {Py_mp_subscript, reader_subscript},
                              {Py_sq_contains, reader_contains},
                              {0}};

PyType_Spec reader_spec = {"petal._native.Reader", sizeof(handle), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
