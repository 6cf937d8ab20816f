/* The standalone filters. They never wait for anything, so the GIL stays held, and is their lock.
 *
 * Invariant: `filter` is set before the object is seen, and freed only with it. */
#include "binding.h"

#include <petal/bloom.h>

typedef struct bloom {
    PyObject base;
    petal_bloom *filter;
} bloom;

static petal_bloom *filter_of(PyObject *self)
{
    return ((bloom *)self)->filter;
}

/* Takes the result of to_bytes, or the options in the order that petal/_bloom.py gives them. */
static PyObject *bloom_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    petal_bloom *filter = NULL;
    petal_error error;
    petal_status status;
    if (PyTuple_Size(args) == 1) {
        held_bytes bytes = {0};
        if (!hold_value(PyTuple_GetItem(args, 0), &bytes))
            return NULL;
        WITHOUT_GIL(status = petal_bloom_from_bytes(bytes.slice, &filter, &error));
        held_release(&bytes);
    } else {
        petal_bloom_options o = *PETAL_BLOOM(.capacity = 0);
        int kind;
        if (!PyArg_ParseTuple(args, "O&diO&O&O&O&O&", convert_u64, &o.capacity, &o.error_rate, &kind,
                              convert_u64, &o.bits, convert_u32, &o.probes, convert_u64, &o.seed, convert_u32,
                              &o.region_bits, convert_u32, &o.growth))
            return NULL;
        o.kind = (petal_bloom_kind)kind;
        WITHOUT_GIL(status = petal_bloom_new(&o, &filter, &error));
    }
    if (status != PETAL_OK)
        return raise_error(&error);
    bloom *self = (bloom *)PyType_GenericAlloc(type, 0);
    if (self)
        self->filter = filter;
    else
        petal_bloom_free(filter);
    return (PyObject *)self;
}

static void bloom_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    petal_bloom_free(filter_of(self));
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

static int bloom_contains(PyObject *self, PyObject *object)
{
    held_bytes item = {0};
    if (!hold_key(object, &item))
        return -1;
    const bool maybe = petal_bloom_may_contain(filter_of(self), item.slice);
    held_release(&item);
    return maybe;
}

static PyObject *change(PyObject *self, PyObject *object,
                        petal_status (*call)(petal_bloom *, petal_slice, bool *, petal_error *))
{
    held_bytes item = {0};
    if (!hold_key(object, &item))
        return NULL;
    bool changed = false;
    petal_error error;
    const petal_status status = call(filter_of(self), item.slice, &changed, &error);
    held_release(&item);
    return status == PETAL_OK ? PyBool_FromLong(changed) : raise_error(&error);
}

static PyObject *bloom_add(PyObject *self, PyObject *item)
{
    return change(self, item, petal_bloom_add);
}

static PyObject *bloom_remove(PyObject *self, PyObject *item)
{
    return change(self, item, petal_bloom_remove);
}

/* Tests the items and appends the answers to `answers`, or if that is NULL adds them. An item that has been
 * taken is added even if a later one raises. */
static bool for_many(PyObject *self, PyObject *items, PyObject *answers)
{
    PyObject *iterator = keys_iterate(items);
    key_chunk chunk;
    for (bool more = iterator != NULL; more;) {
        bool good = chunk_fill(&chunk, iterator);
        bool results[CHUNK_KEYS] = {0};
        petal_error error;
        const petal_status status =
            answers
                ? petal_bloom_may_contain_many(filter_of(self), chunk.count, chunk.slices, results, &error)
                : petal_bloom_add_many(filter_of(self), chunk.count, chunk.slices, NULL, &error);
        if (status != PETAL_OK) {
            PyErr_Clear(); /* That items are missing matters more than why they ended. */
            raise_error(&error);
            good = false;
        }
        for (size_t i = 0; good && answers && i < chunk.count; i++)
            good = list_append_take(answers, PyBool_FromLong(results[i]));
        more = good && chunk.count == CHUNK_KEYS;
        chunk_release(&chunk);
    }
    Py_XDECREF(iterator);
    return !PyErr_Occurred();
}

static PyObject *bloom_update(PyObject *self, PyObject *items)
{
    return for_many(self, items, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *bloom_contains_many(PyObject *self, PyObject *items)
{
    PyObject *answers = PyList_New(0);
    if (answers && !for_many(self, items, answers))
        Py_CLEAR(answers);
    return answers;
}

static PyObject *bloom_merge(PyObject *self, PyTypeObject *base, PyObject *const *args, Py_ssize_t count,
                             PyObject *keywords)
{
    if (count != 1 || keywords || !PyObject_TypeCheck(args[0], base))
        return PyErr_Format(PyExc_TypeError, "merge() takes one other filter");
    petal_error error;
    return none_or_raise(petal_bloom_merge(filter_of(self), filter_of(args[0]), &error), &error);
}

static PyObject *bloom_clear(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    petal_bloom_clear(filter_of(self));
    return Py_NewRef(Py_None);
}

static PyObject *bloom_to_bytes(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    petal_buffer bytes = {0};
    petal_error error;
    if (petal_bloom_to_bytes(filter_of(self), &bytes, &error) == PETAL_OK)
        return bytes_take_buffer(&bytes);
    petal_buffer_free(&bytes);
    return raise_error(&error);
}

static PyObject *bloom_info(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    petal_bloom_info i;
    petal_error error;
    petal_bloom_info_init(&i, sizeof i);
    if (petal_bloom_get_info(filter_of(self), &i, &error) != PETAL_OK)
        return raise_error(&error);
    return Py_BuildValue("sKdKIKKKddIN", petal_bloom_kind_name(i.kind), (unsigned long long)i.capacity,
                         i.error_rate, (unsigned long long)i.bits, i.probes, (unsigned long long)i.seed,
                         (unsigned long long)i.bytes, (unsigned long long)i.items, i.fill, i.current_rate,
                         i.stages, PyBool_FromLong(i.overfull));
}

static PyMethodDef methods[] = {
    {"add", bloom_add, METH_O, "add($self, item, /)\n--\n\nAdd the item. Return True if it was surely new."},
    {"remove", bloom_remove, METH_O,
     "remove($self, item, /)\n--\n\nUndo one add, in a counting or deletable filter. Return whether anything "
     "changed.\n\n"
     "Remove only what you added, or other items may test absent."},
    {"update", bloom_update, METH_O, "update($self, items, /)\n--\n\nAdd each item, faster than one by one."},
    {"contains_many", bloom_contains_many, METH_O,
     "contains_many($self, items, /)\n--\n\nReturn, for each item, whether it may be in the filter."},
    {"merge", METHOD(bloom_merge), METH_METHOD | METH_FASTCALL | METH_KEYWORDS,
     "merge($self, other, /)\n--\n\nAdd all that another filter holds. It must have been made with the same "
     "options."},
    {"clear", bloom_clear, METH_NOARGS, "clear($self, /)\n--\n\nMake the filter as it was when new."},
    {"to_bytes", bloom_to_bytes, METH_NOARGS,
     "to_bytes($self, /)\n--\n\nReturn the filter in the format that the C library and the command read."},
    {"_info", bloom_info, METH_NOARGS, NULL},
    {0}};

static PyType_Slot slots[] = {{Py_tp_doc, "The compiled part of a Bloom filter."},
                              {Py_tp_new, bloom_new},
                              {Py_tp_dealloc, bloom_dealloc},
                              {Py_tp_methods, methods},
                              {Py_sq_contains, bloom_contains},
                              {0}};

PyType_Spec bloom_spec = {"petal._native.Filter", sizeof(bloom), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
