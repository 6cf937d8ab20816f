/* The verifier reads all of a store and notes what is wrong. That is the whole of verify, and the start of
 * repair.
 *
 * Invariant: damage is a finding, and the verifier goes on. It fails only if it cannot look: for lack of
 * memory, a refusal by the system, a device that gives no bytes at all, or a file from a later release. It
 * changes nothing. */
#ifndef PT_VERIFY_VERIFIER_H
#define PT_VERIFY_VERIFIER_H

#include "db/directory/locks.h"
#include "tree/manifest.h"
#include "verify/findings.h"
#include "wal/replay.h"

typedef struct pt_verifier {
    petal_options options;
    pt_folder folder;
    pt_reader_locks locks;
    petal_findings *findings;

    bool has_manifest; /* A whole one. If not, `manifest` is zeroed but for the store's id. */
    pt_manifest manifest;
    pt_buffer files;   /* Of pt_file_id, by number: all of the store's tables and WALs that exist. */
    pt_buffer wals;    /* Of pt_wal_file: those of its WALs that it needs. */
    pt_buffer damaged; /* Of pt_file_id: the files that are damaged or missing. */

    pt_buffer impostors;  /* Of pt_file_id: damaged tables that have another table's bytes. */
    pt_buffer unreadable; /* Of pt_unreadable_file. */

    uint64_t next_number;      /* Past every number that the store may have given out. */
    uint64_t largest_sequence; /* In any table. */
    pt_synced synced;          /* How far the WALs must reach, by the manifest and the file SYNCED. */
    /* Up to this write they were whole: by that, their sync marks, or a live writer. */
    uint64_t whole_sequence;
    pt_buffer ranges; /* The range deletes that could be read from tables, encoded. */
} pt_verifier;

/* Checks the arguments of a public call, and opens the folder. Deinit the verifier even after a failure. */
PT_MUST_USE petal_status pt_verifier_init(pt_verifier *verifier, const pt_vfs *vfs, const char *path,
                                          const petal_options *options, petal_error *error);

/* Releases the folder and its locks. Hands the findings to `out` if that is not NULL. */
void pt_verifier_deinit(pt_verifier *verifier, petal_findings **out);

bool pt_verifier_is_damaged(const pt_verifier *verifier, pt_file_id id);
bool pt_verifier_is_impostor(const pt_verifier *verifier, pt_file_id id);

static inline pt_file_id pt_verifier_file_id(const pt_verifier *verifier, pt_file_kind kind, uint64_t number)
{
    return (pt_file_id){kind, verifier->manifest.state.store_id, number};
}

void pt_verifier_note_damaged(pt_verifier *verifier, pt_file_id id);

#define pt_verifier_damage(verifier, id, offset, ...)                                                        \
    (pt_verifier_note_damaged(verifier, id), pt_findings_say((verifier)->findings, PETAL_FINDING_DAMAGE,     \
                                                             pt_file_name(id).text, offset, __VA_ARGS__))

#define pt_verifier_note(verifier, id, offset, ...)                                                          \
    pt_findings_say((verifier)->findings, PETAL_FINDING_NOTE, pt_file_name(id).text, offset, __VA_ARGS__)

#endif
