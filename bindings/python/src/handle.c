/* The lifetimes of the library's objects. Handles form a tree: a store, what was begun on it, and their
 * iterators. Closing one refuses new calls, waits for those in progress, and frees it with its descendants.
 *
 * Invariants:
 *  1. No Python code runs between handle_enter and handle_leave: no conversion, no exception, and no new
 *     container, which could start the garbage collector. So a thread never waits for itself. Only transact
 *     runs Python code in a call, and a close from within that is finished when the call ends.
 *  2. An object that the library allows to one thread at a time has at most one call in progress.
 *  3. A forked child closes its copies of every store's files at the fork, and touches no native object that
 *     it inherited after that. It opens a shared store again at its first use. */
#include "binding.h"

#ifdef _WIN32
#include <windows.h>
#define at_fork_in_child(function) ((void)(function), true) /* There is no fork. */
#define sleep_briefly() Sleep(1)
#else
#include <pthread.h>
#include <time.h>
#define at_fork_in_child(function) (pthread_atfork(NULL, NULL, function) == 0)
#define sleep_briefly() nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL)
#endif

#define SHAREABLE (HANDLE_STORE | HANDLE_SNAPSHOT)

PyTypeObject *handle_type;
static unsigned long forks;
static handle *first_store;
static _Thread_local size_t own_transacts; /* How many calls of transact this thread is in. */

static void let_go_in_child(void)
{
    forks++;
    for (handle *store = first_store; store; store = store->next_sibling) {
        (void)petal_close(store->native, NULL);
        store->native = store->first_child = NULL;
        store->calls = store->transacts = 0;
    }
    first_store = NULL;
    own_transacts = 0;
}

bool handle_watch_forks(void)
{
    return at_fork_in_child(let_go_in_child);
}

handle *handle_new(PyObject *type)
{
    if (!PyType_Check(type) || !PyType_IsSubtype((PyTypeObject *)type, handle_type)) {
        PyErr_SetString(PyExc_TypeError, "expected a subclass of Handle");
        return NULL;
    }
    return (handle *)PyType_GenericAlloc((PyTypeObject *)type, 0);
}

static handle **first_sibling(const handle *self)
{
    return self->parent ? &self->parent->first_child : &first_store;
}

void handle_attach(handle *self, handle_kind kind, void *native, handle *parent)
{
    self->native = native;
    self->kind = kind;
    self->forks = forks;
    self->open = true;
    self->parent = (handle *)Py_XNewRef((PyObject *)parent);
    handle **first = first_sibling(self);
    self->previous_sibling = NULL;
    self->next_sibling = *first;
    if (*first)
        (*first)->previous_sibling = self;
    *first = self;
}

bool handle_is_inherited(const handle *self)
{
    return self->kind && self->forks != forks;
}

bool handle_awaits_reopen(const handle *self)
{
    return handle_is_inherited(self) && self->shared && self->open;
}

/* Why the handle cannot be used, or NULL if it can. An ancestor's reason comes first. */
static const char *why_closed(const handle *self)
{
    if (handle_is_inherited(self) && !self->shared)
        return self->parent ? "this belongs to the process that began it: begin another in this forked child"
                            : "the store belongs to the process that opened it: open it again in this forked "
                              "child, or open it with shared=True before the fork";
    const handle *closed = NULL;
    for (const handle *each = self; each; each = each->parent)
        if (!each->open)
            closed = each;
    if (!closed)
        return NULL;
    switch (closed->kind) {
    case HANDLE_STORE:
        return "the store is closed";
    case HANDLE_SNAPSHOT:
        return "the snapshot is closed";
    case HANDLE_TRANSACTION:
        return "the transaction is over";
    case HANDLE_BATCH:
        return "the batch is closed";
    case HANDLE_INGEST:
        return "the ingest is over";
    case HANDLE_ITERATOR:
        return "the iterator is closed";
    }
    return "the object was never opened";
}

bool handle_check(handle *self, unsigned kinds)
{
    while (handle_awaits_reopen(self)) {
        PyObject *done = PyObject_CallMethod((PyObject *)self, "_reopen", NULL);
        if (!done)
            return false;
        Py_DECREF(done);
    }
    const char *reason = why_closed(self);
    if (reason) {
        raise_message("ClosedError", reason);
        return false;
    }
    if (!(self->kind & kinds)) {
        PyErr_SetString(PyExc_TypeError, "this kind of object does not support the call");
        return false;
    }
    return true;
}

/* Whether to pause before using an object that is for one thread at a time. A busy thread gives the GIL up
 * only inside its calls, so a waiting thread would never find the object free unless the busy one gave way.
 */
static bool must_wait_for_turn(handle *self, bool has_waited)
{
    if (self->kind & SHAREABLE)
        return false;
    if (self->parent->kind == HANDLE_TRANSACTION)
        self = self->parent;
    if (self->calls)
        self->wanted = true;
    else if (has_waited)
        self->wanted = false;
    return self->wanted;
}

/* Lets other threads finish their calls. Waiting is rare, and polling keeps locks off the common path. Gives
 * false if the interpreter is exiting, since a daemon thread then never returns from its call. */
static bool pause_briefly(void)
{
    const bool running = Py_IsInitialized();
    if (running)
        WITHOUT_GIL(sleep_briefly());
    return running;
}

static void count_call(handle *self)
{
    for (; self; self = self->parent)
        self->calls++;
}

bool handle_enter(handle *self, unsigned kinds)
{
    for (bool has_waited = false; handle_check(self, kinds); has_waited = true) {
        if (!must_wait_for_turn(self, has_waited)) {
            count_call(self);
            return true;
        }
        if (!pause_briefly()) {
            PyErr_SetString(PyExc_RuntimeError,
                            "a thread was using this object when the interpreter stopped it");
            break;
        }
    }
    return false;
}

void handle_leave(handle *self)
{
    for (; self; self = self->parent)
        self->calls--;
}

petal_db *handle_store(const handle *self)
{
    while (self->parent)
        self = self->parent;
    return self->native;
}

petal_read_options handle_read_options(const handle *self)
{
    return *PETAL_READ(.snapshot = self->kind == HANDLE_SNAPSHOT ? self->native : NULL);
}

static petal_status native_free(handle_kind kind, void *native, petal_error *error)
{
    switch (kind) {
    case HANDLE_STORE:
        return petal_close(native, error);
    case HANDLE_SNAPSHOT:
        petal_snapshot_free(native);
        break;
    case HANDLE_TRANSACTION:
        petal_txn_free(native);
        break;
    case HANDLE_BATCH:
        petal_batch_free(native);
        break;
    case HANDLE_INGEST:
        petal_ingest_free(native);
        break;
    case HANDLE_ITERATOR:
        petal_iter_free(native);
        break;
    }
    return PETAL_OK;
}

/* Takes the native object out of the tree. */
static void *detach(handle *self)
{
    void *native = self->native;
    self->native = NULL;
    if (self->previous_sibling)
        self->previous_sibling->next_sibling = self->next_sibling;
    else
        *first_sibling(self) = self->next_sibling;
    if (self->next_sibling)
        self->next_sibling->previous_sibling = self->previous_sibling;
    return native;
}

/* The GIL stays held, or another thread could deallocate a child in the middle of the walk. */
static void free_descendants(handle *self)
{
    while (self->first_child) {
        handle *child = self->first_child;
        free_descendants(child);
        child->open = false;
        (void)native_free(child->kind, detach(child), NULL);
    }
}

petal_status handle_close(handle *self, petal_error *error)
{
    self->open = false;
    if (handle_is_inherited(self) || (self->transacts && own_transacts))
        return PETAL_OK;
    while (self->calls || (self->native && must_wait_for_turn(self, true))) {
        if (!pause_briefly()) {
            if (self->native)
                (void)detach(self); /* The process is ending, and the WAL has every write. */
            return PETAL_OK;
        }
    }
    if (!self->native)
        return PETAL_OK;
    free_descendants(self);
    void *native = detach(self);
    petal_status status;
    count_call(self);
    WITHOUT_GIL(status = native_free(self->kind, native, error));
    handle_leave(self);
    return status;
}

bool handle_enter_transact(handle *store)
{
    if (!handle_enter(store, HANDLE_STORE))
        return false;
    store->transacts++;
    own_transacts++;
    return true;
}

petal_status handle_leave_transact(handle *store, petal_error *error)
{
    if (!store->transacts) /* The function forked, and this is the child. */
        return PETAL_OK;
    store->transacts--;
    own_transacts--;
    handle_leave(store);
    return store->open ? PETAL_OK : handle_close(store, error);
}

/* There is no tp_clear, since a cycle also passes through some instance's attributes, which Python clears. */
static int handle_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT((PyObject *)Py_TYPE(self));
    Py_VISIT((PyObject *)((handle *)self)->parent);
    return 0;
}

void handle_dealloc(PyObject *object)
{
    handle *self = (handle *)object;
    PyObject_GC_UnTrack(object);
    petal_error error;
    if (handle_close(self, &error) != PETAL_OK) {
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        raise_error(&error);
        PyErr_WriteUnraisable(NULL);
        PyErr_Restore(type, value, traceback);
    }
    Py_XDECREF((PyObject *)self->parent);
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF((PyObject *)type);
}

static PyObject *close_method(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    petal_error error;
    return none_or_raise(handle_close((handle *)self, &error), &error);
}

static PyObject *handle_closed(PyObject *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(why_closed((handle *)self) != NULL);
}

static PyMethodDef methods[] = {{"close", close_method, METH_NOARGS,
                                 "close($self, /)\n--\n\nClose this and all that was made from it, once "
                                 "other threads' calls have returned.\n\n"
                                 "What was not committed is dropped. Closing again does nothing."},
                                {0}};

static PyGetSetDef properties[] = {{"closed", handle_closed, NULL, "Whether it can no longer be used.", NULL},
                                   {0}};

static PyType_Slot slots[] = {{Py_tp_doc, "An object of the library, which can be closed."},
                              {Py_tp_dealloc, handle_dealloc},
                              {Py_tp_traverse, handle_traverse},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, properties},
                              {0}};

PyType_Spec handle_spec = {
    "petal._native.Handle", sizeof(handle), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_GC, slots};
