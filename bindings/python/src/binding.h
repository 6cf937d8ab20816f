/* What the files of the extension module, petal._native, share. The module holds the calls that must be fast,
 * and all that touches a pointer. The classes that users see are in ../petal/, and derive from its types.
 *
 * Invariant: no argument and no order of calls can crash it, even from a program that imports it directly. */
#ifndef PETAL_PYTHON_BINDING_H
#define PETAL_PYTHON_BINDING_H

#include <Python.h>

#include <petal/petal.h>

/* ---- handle.c ---- */

/* Each is a bit, so that a call can name all the kinds that it accepts. */
typedef enum handle_kind {
    HANDLE_STORE = 1,
    HANDLE_SNAPSHOT = 2,
    HANDLE_TRANSACTION = 4,
    HANDLE_BATCH = 8,
    HANDLE_INGEST = 16,
    HANDLE_ITERATOR = 32
} handle_kind;

#define HANDLE_READERS (HANDLE_STORE | HANDLE_SNAPSHOT | HANDLE_TRANSACTION)
#define HANDLE_WRITERS (HANDLE_STORE | HANDLE_TRANSACTION | HANDLE_BATCH)

/* The GIL guards every field. All zeros is a closed handle. */
typedef struct handle {
    PyObject base;
    void *native;          /* The petal_db, petal_iter and so on; NULL once freed. */
    struct handle *parent; /* What it was made from: a strong reference, or NULL for a store. */
    struct handle *first_child, *next_sibling, *previous_sibling; /* The stores are each other's siblings. */
    size_t calls;        /* Those in progress on it and on its descendants. */
    size_t transacts;    /* Those of the calls that run a function of the user's. */
    unsigned long forks; /* How many forks lay behind the process that made it. */
    handle_kind kind;
    bool open;
    bool shared;     /* A shared store, which a forked child opens again. */
    bool has_writes; /* It has taken a write. */
    bool wanted;     /* A thread found it taken, so a newcomer pauses once to let that thread go first. */
} handle;

extern PyTypeObject *handle_type;
extern PyType_Spec handle_spec;

bool handle_watch_forks(void);
/* A closed instance of `type`, which must derive from Handle. */
handle *handle_new(PyObject *type);
/* Opens a new handle. The caller has entered `parent`, if there is one. */
void handle_attach(handle *self, handle_kind kind, void *native, handle *parent);
/* Whether it is a shared store that this forked child has yet to open again. */
bool handle_awaits_reopen(const handle *self);
/* Raises unless the handle is open and of one of `kinds`. It first opens a store that awaits that. */
bool handle_check(handle *self, unsigned kinds);
/* As handle_check, and then keeps the native object alive, with or without the GIL, until handle_leave. */
bool handle_enter(handle *self, unsigned kinds);
void handle_leave(handle *self);
/* As handle_enter and handle_leave, for a call of a store that runs Python code in between. If that code
 * closed the store, leaving finishes the close and gives its status. */
bool handle_enter_transact(handle *store);
petal_status handle_leave_transact(handle *store, petal_error *error);
bool handle_is_inherited(const handle *self);
petal_status handle_close(handle *self, petal_error *error);
petal_db *handle_store(const handle *self);
/* Options that read through the handle, if it is a snapshot. */
petal_read_options handle_read_options(const handle *self);
void handle_dealloc(PyObject *object);

/* ---- convert.c ---- */

/* Bytes that stay fixed without the GIL, since `owner` is immutable. Zero it first, and release it once. */
typedef struct held_bytes {
    petal_slice slice;
    PyObject *owner;
} held_bytes;

bool hold_value(PyObject *object, held_bytes *out);
bool hold_plain_bytes(PyObject *object, held_bytes *out); /* Refuses an array of wider items. */
bool hold_key(PyObject *object, held_bytes *out);         /* As that, and also takes a tuple. */
bool hold_bound(PyObject *object, held_bytes *out);       /* Also takes None, which leaves the data NULL. */
void held_release(held_bytes *held);

/* Loops over many keys take this many at a time, and look for Ctrl-C in between. */
#define CHUNK_KEYS 256

typedef struct key_chunk {
    petal_slice slices[CHUNK_KEYS];
    PyObject *owners[CHUNK_KEYS];
    size_t count;
} key_chunk;

/* An iterator over `keys`. It refuses one str or bytes, whose characters would pass for keys. */
PyObject *keys_iterate(PyObject *keys);
/* Takes the next keys; the count is 0 at the end. After a failure it holds those that came before. */
bool chunk_fill(key_chunk *chunk, PyObject *iterator);
void chunk_release(key_chunk *chunk);

PyObject *bytes_from_slice(petal_slice slice);
PyObject *bytes_take_buffer(petal_buffer *buffer);
/* Appends `item` and drops the reference to it. False if it is NULL. */
bool list_append_take(PyObject *list, PyObject *item);
/* False for an argument that was not given. */
bool convert_flag(PyObject *given, bool *flag);
/* Sets .ttl_ms or .expires_at from the arguments of those names, which may be NULL or None. */
bool convert_expiry(PyObject *ttl, PyObject *expires_at, petal_write_options *options);
/* Converters for "O&". */
int convert_u64(PyObject *object, void *out);
int convert_u32(PyObject *object, void *out);

/* The parameters of a METH_FASTCALL method, for which the stable ABI has no parser. */
typedef struct signature {
    const char *function;
    Py_ssize_t required, positional;
    const char *names[7]; /* Ended by NULL. */
} signature;

/* Sets the borrowed `out[i]` for each name that was given. The caller has zeroed them. */
bool parse_arguments(const signature *expected, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                     PyObject **out);

/* ---- module.c ---- */

/* The module petal._support, which has the exceptions. */
extern PyObject *support_module;

/* These set an exception and return NULL. They run Python code, so leave the handle first. */
PyObject *raise_error(const petal_error *error);
PyObject *raise_named(const char *class_name, PyObject *argument);
PyObject *raise_message(const char *class_name, const char *message);
PyObject *none_or_raise(petal_status status, const petal_error *error);

/* ---- reader.c ---- */

/* Gives 1 if the key is present, 0 if it is absent, and -1 with an exception. Both outputs may be NULL. */
int reader_look_up(handle *self, petal_slice key, petal_buffer *value, uint64_t *expires_at);

/* ---- The other files ---- */

extern PyTypeObject *iterator_type;
extern PyType_Spec reader_spec, writer_spec, iterator_spec, view_spec, bloom_spec;
extern PyMethodDef store_functions[], maintenance_functions[], iterator_functions[], tuple_functions[],
    convert_functions[], transact_functions[], put_many_functions[];

PyObject *tuple_pack(PyObject *module, PyObject *tuple);

/* A method table holds functions of several shapes under one type. */
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

#define WITHOUT_GIL(statement)                                                                               \
    do {                                                                                                     \
        PyThreadState *const saved_thread = PyEval_SaveThread();                                             \
        statement;                                                                                           \
        PyEval_RestoreThread(saved_thread);                                                                  \
    } while (0)

#endif
