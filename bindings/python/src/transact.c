/* Store.transact, by petal_transact, which retries and keeps slow transactions from starving.
 *
 * The library runs without the GIL, and the body takes it for each attempt. An attempt's Transaction borrows
 * the library's, and is closed before the body returns, whoever still refers to it. */
#include "binding.h"

typedef struct transact_call {
    PyObject *type, *function;
    handle *store;
    PyThreadState *thread;
    bool gave_up; /* The function raised, or asked for a rollback. */
} transact_call;

static bool run_function(transact_call *call, petal_txn *txn)
{
    handle *transaction = handle_new(call->type);
    if (!transaction)
        return false;
    handle_attach(transaction, HANDLE_TRANSACTION, txn, call->store);
    PyObject *wants_commit = PyObject_CallFunctionObjArgs(call->function, transaction, NULL);
    const bool commits = wants_commit == Py_True && handle_check(transaction, HANDLE_TRANSACTION);
    (void)handle_close(transaction, NULL); /* Freeing a borrowed transaction does nothing. */
    Py_XDECREF(wants_commit);
    Py_DECREF((PyObject *)transaction);
    return commits;
}

static petal_status body(petal_txn *txn, void *context, petal_error *Py_UNUSED(error))
{
    transact_call *call = context;
    PyEval_RestoreThread(call->thread);
    call->gave_up = !run_function(call, txn);
    call->thread = PyEval_SaveThread();
    return call->gave_up ? PETAL_INVALID : PETAL_OK;
}

/* The function is given a transaction of `type`, and returns True to commit it. */
static PyObject *transact(PyObject *Py_UNUSED(module), PyObject *args)
{
    transact_call call = {0};
    int sync;
    if (!PyArg_ParseTuple(args, "OO!Op", &call.type, handle_type, &call.store, &call.function, &sync) ||
        !handle_enter_transact(call.store))
        return NULL;
    petal_db *db = call.store->native;
    petal_error error, close_error;
    call.thread = PyEval_SaveThread();
    const petal_status status = petal_transact(db, PETAL_WRITE(.sync = sync), body, &call, &error);
    PyEval_RestoreThread(call.thread);
    const petal_status closed = handle_leave_transact(call.store, &close_error);
    if (PyErr_Occurred())
        return NULL;
    return status == PETAL_OK || call.gave_up ? none_or_raise(closed, &close_error) : raise_error(&error);
}

PyMethodDef transact_functions[] = {{"transact", transact, METH_VARARGS, NULL}, {0}};
