/* Verifying one table, in one scan. The builder writes each part after what it describes, so the verifier
 * gathers what the part ought to say and then compares: blocks for a leaf, leaves for the top index, hashes
 * for the filter, and counts for the properties.
 *
 * After damage those tallies are incomplete. From there on only what can be judged by itself is reported:
 * checksums, the order of keys, and the filter. */
#ifndef PT_VERIFY_TABLE_H
#define PT_VERIFY_TABLE_H

#include "verify/verifier.h"

/* `metadata` is NULL if there is no manifest. */
PT_MUST_USE petal_status pt_verify_table(pt_verifier *verifier, pt_file_id id,
                                         const pt_table_metadata *metadata, petal_error *error);

#endif
