/* Opening and closing a store for a verb, with failures that name the way out. A store that is not there is
 * bad input, never an absent key. */
#ifndef COMMAND_CLI_STORE_H
#define COMMAND_CLI_STORE_H

#include "cli/arguments.h"

#include <petal/inspect.h>

extern const flag mapped_flag, wait_flag;

/* For .on_event: they print on stderr every event, or only that the open dropped writes. */
void store_print_event(void *context, const petal_event *event);
void store_print_loss(void *context, const petal_event *event);

/* .on_event is store_print_loss by default. */
petal_status store_open(const char *path, const petal_options *options, petal_db **out, petal_error *error);

/* Opens the store that the first operand names, beside any other shared handles. It waits for a writer that
 * is not shared, as --wait says. The status is the library's. */
petal_status store_try_to_join(const arguments *args, const petal_options *options, petal_db **out,
                               petal_error *error);

/* For a call that needs the store to itself: after PETAL_BUSY it sleeps, and returns true, until --wait is
 * over.
 * `*waited` starts at 0. */
bool store_should_retry(const arguments *args, petal_status status, uint64_t *waited);

/* Read-only, so it changes nothing and works beside a writer. */
petal_status store_open_to_read(const char *path, petal_db **out, petal_error *error);

/* The same for the store that the first operand names, and with --mapped if that is given. */
petal_status store_open_to_search(const arguments *args, petal_db **out, petal_error *error);

/* The statistics of the whole store. */
petal_status store_totals(petal_db *db, petal_store_stats *totals, petal_error *error);

/* False also if the store cannot be read. */
bool store_is_replica(const char *path);

/* Closes `db`, which may be NULL, after work that ended in `status`. The first failure is
 * the one reported. */
petal_status store_close(petal_db *db, petal_status status, petal_error *error);

/* For the other calls that take a store's path: treats their status as store_open does. */
petal_status store_explain(const char *path, petal_status status, petal_error *error);

/* The same for petal_open's, where damage also has a way out. */
petal_status store_explain_open(const char *path, petal_status status, petal_error *error);

/* Visits the entries in order. `label` and `total`, which may be 0, are for the progress bar. */
typedef petal_status entry_visitor(void *context, const petal_iter *iter, petal_error *error);
petal_status store_scan(petal_db *db, const petal_read_options *options, const char *label, uint64_t total,
                        entry_visitor *visit, void *context, petal_error *error);

#endif
