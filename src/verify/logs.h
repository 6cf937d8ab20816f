/* Verifying the logs. Where replay stops at the first gap, this notes them all, and judges them once every
 * sync mark is known. The rules are those of wal/replay.h. */
#ifndef PT_VERIFY_LOGS_H
#define PT_VERIFY_LOGS_H

#include "verify/verifier.h"

PT_MUST_USE petal_status pt_verify_logs(pt_verifier *verifier, petal_error *error);

/* Opens each of `logs` in turn, oldest first, until `read` gives anything but PETAL_OK. */
typedef petal_status pt_log_visitor(void *context, pt_log_reader *log, petal_error *error);
PT_MUST_USE petal_status pt_verifier_visit_logs(const pt_verifier *verifier, pt_log_visitor *read,
                                                void *context, petal_error *error);

#endif
