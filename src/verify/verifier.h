/* An audit reads all of a store and notes what is wrong. That is the whole of verify, and the start of
 * repair.
 *
 * Invariant: damage is a finding, and the audit goes on. It fails only if it cannot look: for lack of memory,
 * a refusal by the system, or a file from a later release. It changes nothing. */
#ifndef PT_VERIFY_VERIFIER_H
#define PT_VERIFY_VERIFIER_H

#include "verify/findings.h"
#include "wal/replay.h"
#include "tree/manifest.h"

typedef struct pt_audit {
    petal_options options;
    pt_folder folder;
    petal_findings *findings;

    bool has_manifest; /* A whole one. If not, `manifest` is zeroed but for the store's id. */
    pt_manifest manifest;
    pt_buffer files; /* Of pt_label, by number: this store's tables and logs that are there, needed or not. */
    pt_buffer logs;  /* Of pt_log_extent: those of its logs that it needs. */
    pt_buffer damaged; /* Of pt_label: the files that are damaged or missing. */

    uint64_t next_number;      /* Past every name in the folder. */
    uint64_t largest_sequence; /* In any table. */
    uint64_t synced_sequence;  /* The furthest mark in any log. */
    pt_buffer ranges;          /* The range deletes that could be read from tables, encoded. */
} pt_audit;

/* Checks the arguments of a public call, and opens the folder. End the audit even after a failure. */
PT_MUST_USE petal_status pt_audit_begin(pt_audit *audit, const pt_system *system, const char *path,
                                        const petal_options *options, petal_error *error);

/* Reads the manifest and tells the store's files from others. PETAL_NOT_FOUND if there is no store. It may be
 * called again, to start afresh. */
PT_MUST_USE petal_status pt_audit_find_files(pt_audit *audit, petal_error *error);

/* Then reads them all. The caller holds a lock that keeps them from being deleted. */
PT_MUST_USE petal_status pt_audit_read_files(pt_audit *audit, petal_error *error);

/* Releases the folder and its lock. Hands the findings to `out` if that is not NULL. */
void pt_audit_end(pt_audit *audit, petal_findings **out);

bool pt_audit_is_damaged(const pt_audit *audit, pt_label label);

static inline pt_label pt_audit_label(const pt_audit *audit, pt_file_kind kind, uint64_t number)
{
    return (pt_label){kind, audit->manifest.state.store_id, number};
}

/* Opens each of `logs` in turn, oldest first, until `read` gives anything but PETAL_OK. */
typedef petal_status pt_log_visitor(void *context, pt_log_reader *log, petal_error *error);
PT_MUST_USE petal_status pt_audit_visit_logs(const pt_audit *audit, pt_log_visitor *read, void *context,
                                             petal_error *error);

/* ---- For the audit's own parts ---- */

void pt_audit_mark_damaged(pt_audit *audit, pt_label label);

#define pt_audit_damage(audit, label, offset, ...)                                                           \
    (pt_audit_mark_damaged(audit, label), pt_findings_say((audit)->findings, PETAL_FINDING_DAMAGE,           \
                                                          pt_label_name(label).text, offset, __VA_ARGS__))

#define pt_audit_note(audit, label, offset, ...)                                                             \
    pt_findings_say((audit)->findings, PETAL_FINDING_NOTE, pt_label_name(label).text, offset, __VA_ARGS__)

/* `listing` is NULL if there is no manifest. */
PT_MUST_USE petal_status pt_audit_table(pt_audit *audit, pt_label label, const pt_listing *listing,
                                        petal_error *error);
PT_MUST_USE petal_status pt_audit_logs(pt_audit *audit, petal_error *error);

#endif
