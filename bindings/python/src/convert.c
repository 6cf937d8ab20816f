/* Python's objects as the library's arguments, and back.
 *
 * Invariant: a slice points into a bytes or a str to which we hold a reference. Any other buffer is copied,
 * so it may change or be resized while the library works. */
#include "binding.h"

#include <string.h>

/* In a buffer's format, "O" is a pointer to an object, unless it lies in a :name:. */
static bool has_pointers(const char *format)
{
    for (bool in_name = false; *format; format++) {
        in_name ^= *format == ':';
        if (*format == 'O' && !in_name)
            return true;
    }
    return false;
}

/* Many things export a buffer whose bytes are not what the user means: a NumPy number or date, an array of
 * pointers to objects. An array of wider items will do as a value, but not as a key, where it would differ
 * from the same numbers in another type. */
static bool check_buffer(PyObject *object, bool is_key, const char *expected)
{
    Py_buffer view;
    bool fits = PyObject_CheckBuffer(object) && (PySequence_Check(object) || !PyNumber_Check(object));
    if (fits && PyObject_GetBuffer(object, &view, PyBUF_FULL_RO) < 0)
        return false;
    if (!fits) {
        PyErr_Format(PyExc_TypeError, "%s, not %R", expected, Py_TYPE(object));
        return false;
    }
    const char *format = view.format ? view.format : "B";
    const char *item = format + strspn(format, "@=<>!");
    fits = view.ndim > 0 && (is_key ? view.itemsize == 1 && strchr("Bbc", *item) : !has_pointers(item));
    if (!fits)
        PyErr_Format(PyExc_TypeError, "%s, not a %R with items of format '%s'", expected, Py_TYPE(object),
                     format);
    PyBuffer_Release(&view);
    return fits;
}

static bool hold(PyObject *object, bool is_key, const char *expected, held_bytes *out)
{
    Py_ssize_t size = 0;
    const bool is_bytes = PyBytes_CheckExact(object);
    if (!is_bytes && (PyUnicode_CheckExact(object) || PyUnicode_Check(object))) {
        const char *text = PyUnicode_AsUTF8AndSize(object, &size);
        if (text)
            *out = (held_bytes){{text, (size_t)size}, Py_NewRef(object)};
        return text != NULL;
    }
    if (!is_bytes && !PyBytes_Check(object) && !check_buffer(object, is_key, expected))
        return false;
    PyObject *bytes = is_bytes ? Py_NewRef(object) : PyBytes_FromObject(object);
    char *data = NULL;
    if (!bytes || PyBytes_AsStringAndSize(bytes, &data, &size) < 0) {
        Py_XDECREF(bytes);
        return false;
    }
    *out = (held_bytes){{data, (size_t)size}, bytes};
    return true;
}

bool hold_value(PyObject *object, held_bytes *out)
{
    return hold(object, false, "expected str or a bytes-like object", out);
}

bool hold_plain_bytes(PyObject *object, held_bytes *out)
{
    return hold(object, true, "a tuple key may hold str, bytes, int and float", out);
}

bool hold_key(PyObject *object, held_bytes *out)
{
    if (PyBytes_CheckExact(object) || PyUnicode_CheckExact(object) || !PyTuple_Check(object))
        return hold(object, true, "a key must be str, a bytes-like object or a tuple", out);
    PyObject *packed = tuple_pack(NULL, object);
    const bool held = packed && hold_value(packed, out);
    Py_XDECREF(packed);
    return held;
}

bool hold_bound(PyObject *object, held_bytes *out)
{
    return !object || object == Py_None || hold_key(object, out);
}

void held_release(held_bytes *held)
{
    Py_CLEAR(held->owner);
}

PyObject *keys_iterate(PyObject *keys)
{
    if (PyUnicode_Check(keys) || PyBytes_Check(keys))
        return PyErr_Format(PyExc_TypeError, "expected an iterable of keys, not one key");
    return PyObject_GetIter(keys);
}

bool chunk_fill(key_chunk *chunk, PyObject *iterator)
{
    chunk->count = 0;
    if (PyErr_CheckSignals() < 0)
        return false;
    while (chunk->count < CHUNK_KEYS) {
        PyObject *key = PyIter_Next(iterator);
        held_bytes held = {0};
        const bool got = key && hold_key(key, &held);
        Py_XDECREF(key);
        if (!got)
            break;
        chunk->slices[chunk->count] = held.slice;
        chunk->owners[chunk->count++] = held.owner;
    }
    return !PyErr_Occurred();
}

void chunk_release(key_chunk *chunk)
{
    while (chunk->count)
        Py_DECREF(chunk->owners[--chunk->count]);
}

PyObject *bytes_from_slice(petal_slice slice)
{
    return PyBytes_FromStringAndSize(slice.data, (Py_ssize_t)slice.size);
}

PyObject *bytes_take_buffer(petal_buffer *buffer)
{
    PyObject *bytes = bytes_from_slice((petal_slice){buffer->data, buffer->size});
    petal_buffer_free(buffer);
    return bytes;
}

bool list_append_take(PyObject *list, PyObject *item)
{
    const bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

static bool unsigned_up_to(PyObject *object, uint64_t limit, uint64_t *out)
{
    PyObject *number = PyNumber_Index(object);
    if (!number)
        return false;
    *out = PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    if (!PyErr_Occurred() && *out <= limit)
        return true;
    PyErr_Clear();
    PyObject *message = PyUnicode_FromFormat("%R is negative or too large", object);
    raise_named("InvalidError", message);
    Py_XDECREF(message);
    return false;
}

int convert_u64(PyObject *object, void *out)
{
    return unsigned_up_to(object, UINT64_MAX, out);
}

int convert_u32(PyObject *object, void *out)
{
    uint64_t number = 0;
    const bool fits = unsigned_up_to(object, UINT32_MAX, &number);
    *(uint32_t *)out = (uint32_t)number;
    return fits;
}

bool convert_flag(PyObject *given, bool *flag)
{
    const int truth = given ? PyObject_IsTrue(given) : 0;
    *flag = truth > 0;
    return truth >= 0;
}

bool convert_expiry(PyObject *ttl, PyObject *expires_at, petal_write_options *options)
{
    if ((!ttl || ttl == Py_None) && (!expires_at || expires_at == Py_None))
        return true;
    PyObject *pair = PyObject_CallMethod(support_module, "expiry", "OO", ttl ? ttl : Py_None,
                                         expires_at ? expires_at : Py_None);
    const bool converted = pair && convert_u64(PyTuple_GetItem(pair, 0), &options->ttl_ms) &&
                           convert_u64(PyTuple_GetItem(pair, 1), &options->expires_at);
    Py_XDECREF(pair);
    return converted;
}

bool parse_arguments(const signature *expected, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                     PyObject **out)
{
    if (count > expected->positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %zd positional arguments (%zd given)",
                     expected->function, expected->positional, count);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        out[i] = args[i];
    for (Py_ssize_t i = 0; keywords && i < PyTuple_Size(keywords); i++) {
        PyObject *name = PyTuple_GetItem(keywords, i);
        size_t place = 0;
        while (expected->names[place] && PyUnicode_CompareWithASCIIString(name, expected->names[place]) != 0)
            place++;
        if (!expected->names[place] || out[place]) {
            PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", expected->function,
                         expected->names[place] ? "multiple values for" : "an unexpected keyword", name);
            return false;
        }
        out[place] = args[count + i];
    }
    for (Py_ssize_t i = count; i < expected->required; i++) {
        if (!out[i]) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'", expected->function,
                         expected->names[i]);
            return false;
        }
    }
    return true;
}

static PyObject *as_bytes(PyObject *object, bool (*hold_as)(PyObject *, held_bytes *))
{
    held_bytes held = {0};
    PyObject *bytes = hold_as(object, &held) ? bytes_from_slice(held.slice) : NULL;
    held_release(&held);
    return bytes;
}

static PyObject *key_bytes(PyObject *Py_UNUSED(module), PyObject *key)
{
    return as_bytes(key, hold_key);
}

static PyObject *value_bytes(PyObject *Py_UNUSED(module), PyObject *value)
{
    return as_bytes(value, hold_value);
}

PyMethodDef convert_functions[] = {
    {"key_bytes", key_bytes, METH_O, NULL}, {"value_bytes", value_bytes, METH_O, NULL}, {0}};
