/* What the playground's page asks of the engine. It uses the library's public calls alone, and also builds
 * natively, so that the tests can put the same requests to both.
 *
 *   request   NAME WORD...     one line; a key, a value or other text is "0x" and its bytes in hex
 *   reply     {"event":...}    a line for each flush and compaction that the request caused
 *             {...}            the result, or {"error":MESSAGE}, with "refused":true if nothing was changed
 *
 * Invariant: the same requests always leave the same tables, whatever was looked at in between. Reads can
 * make a compaction due, so the page looks through a read-only handle of its own. */
#ifndef PLAYGROUND_PLAYGROUND_H
#define PLAYGROUND_PLAYGROUND_H

#include "cli/json.h"

#include <petal/inspect.h>

#define STORE_FOLDER "playground.db"

typedef struct flip {
    int descriptor;
    uint64_t offset;
    bool in_manifest;
} flip;

typedef struct session {
    petal_db *db; /* NULL from a crash until the recovery. */
    petal_snapshot *snapshot;
    uint64_t snapshot_sequence;
    petal_options options;
    bool stepping; /* Each event also has the store's state at that moment. */
    bool ignore_events;
    uint64_t dropped_writes; /* By the last recovery: whole ones, after a damaged record. */
    flip flips[100];         /* Since the live handle was opened. */
    size_t flip_count;

    /* Of the store's whole life. The engine's own counters start again at each open. */
    uint64_t flushes, flush_bytes, compactions, compaction_bytes;
    uint64_t earlier_user_bytes, earlier_log_bytes;

    /* Where each series of poured keys has got to. */
    uint64_t poured, scattered, ascending, deleted;
} session;

typedef struct page_request {
    session *session;
    char **words; /* After the name. */
    size_t word_count;
    buffer *decoded;  /* For each word. */
    petal_db *reader; /* A read-only handle, for the requests that are listed as needing one. */
    json *out;        /* An open object. */
} page_request;

/* Prints the reply to one request. */
void playground_answer(char *line);

uint64_t word_number(const page_request *asked, size_t index);
petal_slice word_data(const page_request *asked, size_t index);
const char *word_text(const page_request *asked, size_t index);
bool word_is(const page_request *asked, size_t index, const char *text);

typedef petal_status request_handler(const page_request *asked, petal_error *error);

/* writes.c */
request_handler answer_put, answer_delete, answer_pour, answer_flush, answer_compact, answer_snapshot,
    answer_release, answer_load_file;
/* store.c */
request_handler answer_new, answer_crash, answer_recover, answer_verify, answer_repair, answer_backup;
petal_status open_reader(const session *self, petal_db **out, petal_error *error);
/* damage.c */
request_handler answer_flip;
void flips_toggle(const session *self); /* Takes them back, or makes them again. */
void flips_forget(session *self, bool only_manifest);
/* state.c */
request_handler answer_state;
void print_event(void *context, const petal_event *event);
/* reads.c */
request_handler answer_trace, answer_scan, answer_measure, answer_false_positive, answer_what_if;
/* files.c */
request_handler answer_layout, answer_block, answer_versions;
petal_status store_file_path(const char *name, buffer *path, petal_error *error);
petal_status json_log_tail(json *out, const char *name, petal_error *error);
/* bloom.c */
request_handler answer_bloom, answer_solve;
/* requests.c */
request_handler answer_number;

/* folder.c. A folder that does not exist counts as empty. */
typedef petal_status file_visitor(void *context, const char *path, const char *name, petal_error *error);
petal_status folder_visit(const char *folder, file_visitor *visit, void *context, petal_error *error);
petal_status folder_remove(const char *folder, petal_error *error);
petal_status folder_copy(const char *folder, const char *to, petal_error *error);
uint64_t file_size(const char *path); /* 0 for what is not a file. */
bool name_is_log(const char *name);

#endif
