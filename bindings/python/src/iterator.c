/* Scans. An iterator reads ahead without the GIL, and then hands entries out from memory:
 *
 *   key size (size_t) | value size (size_t) | key | value | ...
 *
 * It starts with one entry and doubles, so a short scan wastes little. In a transaction it never reads ahead,
 * since each step must see the latest writes, and whatever it reads can cause a conflict.
 *
 * Invariant: the fields after `base` are touched only between handle_enter and handle_leave. */
#include "binding.h"

#include <stdlib.h>
#include <string.h>

#define READ_AHEAD_ENTRIES 1024
#define READ_AHEAD_BYTES ((size_t)64 << 10)

typedef struct iterator {
    handle base;
    char *ahead;
    size_t capacity, size, position;
    size_t stride; /* How many entries to read next; 0 before the first move. */
    bool reverse, keys, values;
    bool placed; /* The native iterator is on an entry that has not been copied yet. */
    bool ended;
} iterator;

PyTypeObject *iterator_type;

static petal_status move(iterator *self, petal_error *error)
{
    petal_iter *iter = self->base.native;
    if (self->placed)
        return PETAL_OK;
    if (self->stride)
        return self->reverse ? petal_iter_prev(iter, error) : petal_iter_next(iter, error);
    self->stride = 1;
    return self->reverse ? petal_iter_last(iter, error) : petal_iter_first(iter, error);
}

static bool copy_entry(iterator *self)
{
    const petal_slice key = petal_iter_key(self->base.native), value = petal_iter_value(self->base.native);
    const size_t sizes[2] = {key.size, value.size};
    const size_t end = self->size + sizeof sizes + key.size + value.size;
    if (end > self->capacity) {
        const size_t capacity = end + (end < READ_AHEAD_BYTES ? end : 0);
        char *grown = realloc(self->ahead, capacity);
        if (!grown)
            return false;
        self->ahead = grown;
        self->capacity = capacity;
    }
    char *out = self->ahead + self->size;
    memcpy(out, sizes, sizeof sizes);
    if (key.size)
        memcpy(out + sizeof sizes, key.data, key.size);
    if (value.size)
        memcpy(out + sizeof sizes + key.size, value.data, value.size);
    self->size = end;
    return true;
}

/* A failure after some entries waits for its turn, since the next move gives it again. */
static petal_status read_ahead(iterator *self, petal_error *error)
{
    petal_status status;
    size_t count = 0;
    self->size = self->position = 0;
    do {
        status = move(self, error);
        self->placed = status == PETAL_OK && !copy_entry(self);
        if (self->placed) {
            *error = (petal_error){.status = PETAL_NO_MEMORY, .message = "out of memory"};
            status = PETAL_NO_MEMORY;
        }
    } while (status == PETAL_OK && ++count < self->stride && self->size < READ_AHEAD_BYTES);
    self->ended = status == PETAL_NOT_FOUND;
    if (self->base.parent->kind != HANDLE_TRANSACTION && self->stride < READ_AHEAD_ENTRIES)
        self->stride *= 2;
    return self->size ? PETAL_OK : status;
}

static void take_entry(iterator *self, PyObject **key, PyObject **value)
{
    size_t sizes[2];
    memcpy(sizes, self->ahead + self->position, sizeof sizes);
    const char *bytes = self->ahead + self->position + sizeof sizes;
    if (self->keys)
        *key = bytes_from_slice((petal_slice){bytes, sizes[0]});
    if (self->values && (*key || !self->keys))
        *value = bytes_from_slice((petal_slice){bytes + sizes[0], sizes[1]});
    self->position += sizeof sizes + sizes[0] + sizes[1];
}

static PyObject *iterator_next(PyObject *object)
{
    iterator *self = (iterator *)object;
    /* list() and its like never look for Ctrl-C themselves. */
    if (PyErr_CheckSignals() < 0 || !handle_enter(&self->base, HANDLE_ITERATOR))
        return NULL;
    petal_error error;
    petal_status status = PETAL_OK;
    if (self->position == self->size && self->ended)
        status = PETAL_NOT_FOUND;
    else if (self->position == self->size)
        WITHOUT_GIL(status = read_ahead(self, &error));
    PyObject *key = NULL, *value = NULL;
    if (status == PETAL_OK)
        take_entry(self, &key, &value);
    const bool pairs = self->keys && self->values;
    handle_leave(&self->base);
    if (status != PETAL_OK)
        return status == PETAL_NOT_FOUND ? NULL : raise_error(&error);
    if (!pairs)
        return key ? key : value;
    PyObject *pair = key && value ? PyTuple_Pack(2, key, value) : NULL;
    Py_XDECREF(key);
    Py_XDECREF(value);
    return pair;
}

/* Going backwards, the last entry <= key is the last one before the key with a zero byte appended. */
static petal_status seek(iterator *self, petal_slice terminated_key, petal_error *error)
{
    const petal_slice successor = {terminated_key.data, terminated_key.size + 1};
    const petal_status status = self->reverse ? petal_iter_seek_before(self->base.native, successor, error)
                                              : petal_iter_seek(self->base.native, terminated_key, error);
    self->size = self->position = 0;
    self->stride = 1;
    self->placed = status == PETAL_OK;
    self->ended = status == PETAL_NOT_FOUND;
    return self->ended ? PETAL_OK : status;
}

static PyObject *iterator_seek(PyObject *object, PyObject *key_object)
{
    iterator *self = (iterator *)object;
    held_bytes key = {0}; /* A zero byte follows the contents of every bytes and str. */
    PyObject *result = NULL;
    if (hold_key(key_object, &key) && handle_enter(&self->base, HANDLE_ITERATOR)) {
        petal_error error;
        petal_status status;
        WITHOUT_GIL(status = seek(self, key.slice, &error));
        handle_leave(&self->base);
        result = none_or_raise(status, &error);
    }
    held_release(&key);
    return result;
}

static bool iterator_open(iterator *self, handle *source, const held_bytes bounds[3])
{
    if (!handle_enter(source, HANDLE_READERS))
        return false;
    petal_read_options options = handle_read_options(source);
    options.lower = bounds[0].slice;
    options.upper = bounds[1].slice;
    options.prefix = bounds[2].slice;
    options.keys_only = !self->values;
    petal_iter *iter = NULL;
    petal_error error;
    petal_status status;
    WITHOUT_GIL(status = source->kind == HANDLE_TRANSACTION
                             ? petal_txn_iter_new(source->native, &options, &iter, &error)
                             : petal_iter_new(handle_store(source), &options, &iter, &error));
    if (status == PETAL_OK)
        handle_attach(&self->base, HANDLE_ITERATOR, iter, source);
    handle_leave(source);
    if (status != PETAL_OK)
        raise_error(&error);
    return status == PETAL_OK;
}

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *source, *start, *stop, *prefix;
    int reverse, keys, values;
    if (!PyArg_ParseTuple(args, "O!OOOppp", handle_type, &source, &start, &stop, &prefix, &reverse, &keys,
                          &values))
        return NULL;
    iterator *self = (iterator *)handle_new((PyObject *)iterator_type);
    if (!self)
        return NULL;
    self->reverse = reverse;
    self->keys = keys;
    self->values = values;
    held_bytes bounds[3] = {0};
    if (!hold_bound(start, &bounds[0]) || !hold_bound(stop, &bounds[1]) || !hold_bound(prefix, &bounds[2]) ||
        !iterator_open(self, (handle *)source, bounds))
        Py_CLEAR(self);
    for (size_t i = 0; i < 3; i++)
        held_release(&bounds[i]);
    return (PyObject *)self;
}

static PyObject *iterator_exit(PyObject *self, PyObject *Py_UNUSED(args))
{
    return PyObject_CallMethod(self, "close", NULL);
}

static PyObject *iterator_enter(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    return Py_NewRef(self);
}

static void iterator_dealloc(PyObject *self)
{
    free(((iterator *)self)->ahead);
    handle_dealloc(self);
}

static PyMethodDef methods[] = {{"seek", iterator_seek, METH_O,
                                 "seek($self, key, /)\n--\n\nGo on from the key, or if it is absent from the "
                                 "next one in the scan's direction."},
                                {"__enter__", iterator_enter, METH_NOARGS, NULL},
                                {"__exit__", iterator_exit, METH_VARARGS, NULL},
                                {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
                                {0}};

static PyType_Slot slots[] = {{Py_tp_iternext, iterator_next},
                              {Py_tp_iter, PyObject_SelfIter},
                              {Py_tp_doc, "A scan in key order, of the store as it was when the scan began."},
                              {Py_tp_dealloc, iterator_dealloc},
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec iterator_spec = {
    "petal.Iterator", sizeof(iterator), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

PyMethodDef iterator_functions[] = {{"scan", scan, METH_VARARGS, NULL}, {0}};
