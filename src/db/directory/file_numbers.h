/* Which of the numbered files in a store's folder are the store's own, and where its series of numbers
 * stands.
 *
 * Files may have been made since the manifest was written, and a crash can leave one empty or full of zeros.
 * A foreign file such as 20240102.wal can look the same. So a number just past those known to be used counts
 * as given out, and any later one only if the file's bytes prove it.
 *
 * Invariant: the store deletes no file whose number its series has not reached. */
#ifndef PT_DB_DIRECTORY_FILE_NUMBERS_H
#define PT_DB_DIRECTORY_FILE_NUMBERS_H

#include "format/filename.h"

/* Raises `*next_number` past every number that the store has given out. Appends to `foreign` a pt_file_id for
 * each file that is left beyond it, by rising number. */
PT_MUST_USE petal_status pt_pass_used_numbers(const pt_folder *folder, uint64_t store_id,
                                              uint64_t *next_number, pt_buffer *foreign, petal_error *error);

/* PETAL_OK if the file has the store's whole file header, or is a WAL with one of its records. Otherwise
 * PETAL_NOT_FOUND. What a crash or a full disk leaves of a file header proves nothing, so it counts only
 * under a likely number, `is_near`. */
PT_MUST_USE petal_status pt_file_prove_ours(const pt_folder *folder, pt_file_id id, bool is_near,
                                            petal_error *error);

#endif
