/* The list in which verify and repair say what they saw and did.
 *
 * Invariant: as with a buffer, an add that cannot get memory only flags the list, so callers check once. */
#ifndef PT_VERIFY_FINDINGS_H
#define PT_VERIFY_FINDINGS_H

#include "base/buffer.h"

struct petal_findings {
    pt_buffer items; /* Of petal_finding *, each one allocation with its text and keys. */
};

/* Copies all that the finding points to. */
void pt_findings_add(petal_findings *findings, const petal_finding *finding);

void pt_findings_say(petal_findings *findings, petal_finding_kind kind, const char *file, uint64_t offset,
                     const char *format, ...) PT_PRINTF(5);

/* A bound whose data is NULL is no bound. */
static inline void pt_findings_add_risk(petal_findings *findings, const char *file, petal_slice smallest,
                                        petal_slice largest, const char *message)
{
    pt_findings_add(findings,
                    &(petal_finding){file, message, smallest, largest, 0, PETAL_FINDING_AT_RISK, 0});
}

/* Appends the list as lines of ASCII. */
void pt_findings_print(const petal_findings *findings, pt_buffer *out);

#endif
