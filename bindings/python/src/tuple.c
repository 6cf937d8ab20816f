/* Python's tuples as the ordered keys of petal/tuple.h.
 *
 * An int is a signed element if it fits one, and otherwise unsigned. Unsigned elements sort after signed
 * ones, so all ints from -2**63 to 2**64 - 1 keep their order. */
#include "binding.h"

#include <petal/tuple.h>
#include <string.h>

static bool to_integer(PyObject *object, petal_element *element)
{
    PyObject *number = PyNumber_Index(object);
    if (!number)
        return false;
    int overflow;
    *element = petal_element_int(PyLong_AsLongLongAndOverflow(number, &overflow));
    if (overflow)
        *element = petal_element_uint(PyLong_AsUnsignedLongLong(number));
    Py_DECREF(number);
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    raise_message("InvalidError", "an int in a tuple key must be from -2**63 to 2**64 - 1");
    return false;
}

/* NumPy's float16 and float32 are not of Python's type, but a double holds them exactly. */
static bool is_float(PyObject *object)
{
    Py_buffer view;
    if (PyFloat_Check(object))
        return true;
    if (!PyNumber_Check(object) || PyObject_GetBuffer(object, &view, PyBUF_FULL_RO) < 0) {
        PyErr_Clear();
        return false;
    }
    const bool found = view.ndim == 0 && view.format && strpbrk(view.format, "efd") == view.format;
    PyBuffer_Release(&view);
    return found;
}

static bool to_element(PyObject *object, petal_element *element, held_bytes *held)
{
    if (PyIndex_Check(object) && !PySequence_Check(object)) /* An array has __index__ too. */
        return to_integer(object, element);
    if (is_float(object))
        *element = petal_element_double(PyFloat_AsDouble(object));
    else if (hold_plain_bytes(object, held))
        *element = petal_element_bytes(held->slice);
    return !PyErr_Occurred();
}

PyObject *tuple_pack(PyObject *Py_UNUSED(module), PyObject *tuple)
{
    if (!PyTuple_Check(tuple))
        return PyErr_Format(PyExc_TypeError, "expected a tuple, not %R", Py_TYPE(tuple));
    const size_t count = (size_t)PyTuple_Size(tuple);
    petal_element *elements = PyMem_Calloc(count, sizeof *elements);
    held_bytes *held = PyMem_Calloc(count, sizeof *held);
    bool converted = elements && held;
    PyObject *result = converted ? NULL : PyErr_NoMemory();
    for (size_t i = 0; converted && i < count; i++)
        converted = to_element(PyTuple_GetItem(tuple, (Py_ssize_t)i), &elements[i], &held[i]);
    if (converted) {
        petal_buffer key = {0};
        petal_error error;
        result = petal_tuple_encode(count, elements, &key, &error) == PETAL_OK ? bytes_take_buffer(&key)
                                                                               : raise_error(&error);
        petal_buffer_free(&key);
    }
    for (size_t i = 0; held && i < count; i++)
        held_release(&held[i]);
    PyMem_Free(held);
    PyMem_Free(elements);
    return result;
}

static PyObject *from_element(const petal_element *element)
{
    switch (element->kind) {
    case PETAL_ELEMENT_INT:
        return PyLong_FromLongLong(element->int_value);
    case PETAL_ELEMENT_UINT:
        return PyLong_FromUnsignedLongLong(element->uint_value);
    case PETAL_ELEMENT_DOUBLE:
        return PyFloat_FromDouble(element->double_value);
    default:
        return bytes_from_slice(element->bytes);
    }
}

static PyObject *tuple_unpack(PyObject *Py_UNUSED(module), PyObject *object)
{
    held_bytes key = {0};
    if (!hold_value(object, &key))
        return NULL;
    /* Each element takes at least one byte. */
    const size_t capacity = key.slice.size < PETAL_MAX_KEY_SIZE ? key.slice.size : PETAL_MAX_KEY_SIZE;
    petal_element *elements = PyMem_Malloc(capacity * sizeof *elements);
    petal_buffer storage = {0};
    petal_error error;
    size_t count = 0;
    PyObject *list = NULL;
    if (!elements)
        PyErr_NoMemory();
    else if (petal_tuple_decode(key.slice, capacity, elements, &count, &storage, &error) != PETAL_OK)
        raise_error(&error);
    else
        list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        if (!list_append_take(list, from_element(&elements[i])))
            Py_CLEAR(list);
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    petal_buffer_free(&storage);
    PyMem_Free(elements);
    held_release(&key);
    return tuple;
}

PyMethodDef tuple_functions[] = {{"pack", tuple_pack, METH_O,
                                  "pack($module, elements, /)\n--\n\nReturn the key of a tuple of str, "
                                  "bytes, int and float. Keys sort as their tuples do."},
                                 {"unpack", tuple_unpack, METH_O,
                                  "unpack($module, key, /)\n--\n\nReturn the tuple that a key was packed "
                                  "from. A str comes back as bytes."},
                                 {0}};
