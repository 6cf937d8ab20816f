/* Verifying the WALs. Where replay stops at the first gap, this notes them all, and evaluates them once every
 * sync mark is known. The rules are those of wal/replay.h. */
#ifndef PT_VERIFY_WALS_H
#define PT_VERIFY_WALS_H

#include "verify/verifier.h"

PT_MUST_USE petal_status pt_verify_wals(pt_verifier *verifier, petal_error *error);

/* Opens each of `wals` in turn, oldest first, until `read` gives anything but PETAL_OK. */
typedef petal_status pt_wal_visitor(void *context, pt_wal_reader *wal, petal_error *error);
PT_MUST_USE petal_status pt_verifier_visit_wals(const pt_verifier *verifier, pt_wal_visitor *read,
                                                void *context, petal_error *error);

#endif
