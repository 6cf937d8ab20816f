/* The lookups of a typed view, which are here so that an absent key costs little more than in the store. The
 * rest of a view is in ../petal/_view.py.
 *
 * Invariant: the fields are set before the object is seen, and never change. */
#include "binding.h"

#include <string.h>

#define SHORT_KEY_SIZE 256

typedef struct view {
    PyObject base;
    PyObject *arguments; /* Those of __new__, which own the rest. */
    handle *source;
    PyObject *string_type; /* The type of its keys, if that is str or bytes. */
    PyObject *pack_key, *load_value;
    /* What comes before and after a string with no zero byte, which stands in its packed key as it is. */
    petal_slice before, after;
} view;

static PyObject *view_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    view fields = {0};
    PyObject *before, *after;
    if (!PyArg_ParseTuple(args, "O!OOOSS", handle_type, &fields.source, &fields.pack_key, &fields.load_value,
                          &fields.string_type, &before, &after))
        return NULL;
    view *self = (view *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    fields.base = self->base;
    fields.arguments = Py_NewRef(args);
    fields.before = (petal_slice){PyBytes_AsString(before), (size_t)PyBytes_Size(before)};
    fields.after = (petal_slice){PyBytes_AsString(after), (size_t)PyBytes_Size(after)};
    *self = fields;
    return (PyObject *)self;
}

static int view_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT((PyObject *)Py_TYPE(self));
    Py_VISIT(((view *)self)->arguments);
    return 0;
}

static void view_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((view *)self)->arguments);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

/* Packs the commonest keys in `space`, and gives their size. For any other it gives 0. */
static size_t pack_short_key(const view *self, petal_slice text, char space[SHORT_KEY_SIZE])
{
    const size_t size = self->before.size + text.size + self->after.size;
    if (size > SHORT_KEY_SIZE || memchr(text.data, 0, text.size))
        return 0;
    memcpy(space, self->before.data, self->before.size);
    memcpy(space + self->before.size, text.data, text.size);
    memcpy(space + self->before.size + text.size, self->after.data, self->after.size);
    return size;
}

static int look_up(PyObject *object, PyObject *key, petal_buffer *value)
{
    const view *self = (view *)object;
    char space[SHORT_KEY_SIZE];
    held_bytes held = {0};
    if ((PyObject *)Py_TYPE(key) == self->string_type) {
        if (!hold_value(key, &held))
            return -1;
        const size_t size = pack_short_key(self, held.slice, space);
        held_release(&held);
        if (size)
            return reader_look_up(self->source, (petal_slice){space, size}, value, NULL);
    }
    PyObject *packed = PyObject_CallFunctionObjArgs(self->pack_key, key, NULL);
    const int found =
        packed && hold_value(packed, &held) ? reader_look_up(self->source, held.slice, value, NULL) : -1;
    held_release(&held);
    Py_XDECREF(packed);
    return found;
}

static int view_contains(PyObject *self, PyObject *key)
{
    return look_up(self, key, NULL);
}

/* Without a fallback, an absent key raises. */
static PyObject *value_or(PyObject *self, PyObject *key, PyObject *fallback)
{
    petal_buffer value = {0};
    const int found = look_up(self, key, &value);
    if (found == 0)
        return fallback ? Py_NewRef(fallback) : raise_named("KeyNotFoundError", key);
    PyObject *bytes = found < 0 ? NULL : bytes_take_buffer(&value);
    PyObject *loaded = bytes ? PyObject_CallFunctionObjArgs(((view *)self)->load_value, bytes, NULL) : NULL;
    Py_XDECREF(bytes);
    return loaded;
}

static PyObject *view_subscript(PyObject *self, PyObject *key)
{
    return value_or(self, key, NULL);
}

static PyObject *view_get(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    static const signature expected = {"get", 1, 2, {"key", "default"}};
    PyObject *given[2] = {0};
    if (!parse_arguments(&expected, args, count, keywords, given))
        return NULL;
    return value_or(self, given[0], given[1] ? given[1] : Py_None);
}

static PyMethodDef methods[] = {
    {"get", METHOD(view_get), METH_FASTCALL | METH_KEYWORDS,
     "get($self, /, key, default=None)\n--\n\nReturn the key's value, or default if it is absent."},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {0}};

static PyType_Slot slots[] = {{Py_tp_doc, "The lookups of a typed view."},
                              {Py_tp_new, view_new},
                              {Py_tp_dealloc, view_dealloc},
                              {Py_tp_traverse, view_traverse},
                              {Py_tp_methods, methods},
                              {Py_mp_subscript, view_subscript},
                              {Py_sq_contains, view_contains},
                              {0}};

PyType_Spec view_spec = {
    "petal._native.ViewReader", sizeof(view), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_GC, slots};
