/* Verifying one table, in one scan of its file. frames.h evaluates what each sound frame says. This part
 * reports the bytes that are in no sound frame, and a file that does not end as a table must. */
#ifndef PT_VERIFY_TABLE_H
#define PT_VERIFY_TABLE_H

#include "verify/verifier.h"

/* `metadata` is NULL if there is no manifest. */
PT_MUST_USE petal_status pt_verify_table(pt_verifier *verifier, pt_file_id id,
                                         const pt_table_metadata *metadata, petal_error *error);

#endif
