/* Small files that are read or written whole, and files that are kept ready for a full disk. */
#ifndef PT_OS_SMALL_FILE_H
#define PT_OS_SMALL_FILE_H

#include "os/file.h"

/* Fills an empty buffer, and stops once that holds more than `limit`. PETAL_NOT_FOUND if there is no file. */
PT_MUST_USE petal_status pt_folder_read_all(const pt_folder *folder, const char *name, uint64_t limit,
                                            pt_buffer *out, petal_error *error);

/* Replaces any file of that name with a synced one of these bytes. That is not atomic. */
PT_MUST_USE petal_status pt_folder_write(const pt_folder *folder, const char *name, petal_slice bytes,
                                         petal_error *error);

/* Writes in place, and syncs the file. */
PT_MUST_USE petal_status pt_folder_overwrite(const pt_folder *folder, const char *name, uint64_t offset,
                                             petal_slice bytes, petal_error *error);

/* Makes a file, or grows it with zeros, so that its first `size` bytes can be written on a full disk. One
 * that is over twice as large is cut back. */
PT_MUST_USE petal_status pt_folder_keep_room(const pt_folder *folder, const char *name, uint64_t size,
                                             petal_error *error);

/* The size of such a file. PETAL_NO_SPACE if it is missing, or if writing it would change another folder's
 * file too, as after `cp -al`. */
PT_MUST_USE petal_status pt_folder_find_room(const pt_folder *folder, const char *name, uint64_t *size,
                                             petal_error *error);

PT_MUST_USE petal_status pt_file_write_zeros(const pt_file *file, uint64_t offset, uint64_t end,
                                             petal_error *error);

#endif
