/* The module petal._native: its types and functions, and the way from a petal_error to an exception. */
#include "binding.h"

PyObject *support_module;

static PyObject *raise_take(PyObject *exception)
{
    if (exception) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_DECREF(exception);
    }
    return NULL;
}

PyObject *raise_error(const petal_error *error)
{
    return raise_take(PyObject_CallMethod(support_module, "from_status", "iiy", (int)error->status,
                                          error->os_error, error->message));
}

PyObject *raise_named(const char *class_name, PyObject *argument)
{
    return argument ? raise_take(PyObject_CallMethod(support_module, class_name, "(O)", argument)) : NULL;
}

PyObject *raise_message(const char *class_name, const char *message)
{
    return raise_take(PyObject_CallMethod(support_module, class_name, "s", message));
}

PyObject *none_or_raise(petal_status status, const petal_error *error)
{
    return status == PETAL_OK ? Py_NewRef(Py_None) : raise_error(error);
}

/* The reference is never dropped: like the module, a type lasts as long as the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool fill_module(PyObject *module)
{
    if (support_module) {
        PyErr_SetString(PyExc_ImportError, "petal can be loaded only once in a process");
        return false;
    }
    if (!handle_watch_forks()) {
        PyErr_NoMemory();
        return false;
    }
    support_module = PyImport_ImportModule("petal._support");
    handle_type = support_module ? add_type(module, &handle_spec, NULL) : NULL;
    iterator_type = handle_type ? add_type(module, &iterator_spec, handle_type) : NULL;
    return iterator_type && add_type(module, &reader_spec, handle_type) &&
           add_type(module, &writer_spec, handle_type) && add_type(module, &view_spec, NULL) &&
           add_type(module, &bloom_spec, NULL) && PyModule_AddFunctions(module, convert_functions) == 0 &&
           PyModule_AddFunctions(module, transact_functions) == 0 &&
           PyModule_AddFunctions(module, put_many_functions) == 0 &&
           PyModule_AddFunctions(module, store_functions) == 0 &&
           PyModule_AddFunctions(module, maintenance_functions) == 0 &&
           PyModule_AddFunctions(module, iterator_functions) == 0 &&
           PyModule_AddFunctions(module, tuple_functions) == 0 &&
           PyModule_AddStringConstant(module, "VERSION", petal_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT,
                                     .m_name = "petal._native",
                                     .m_doc = "The compiled part of petal. It is private.",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
