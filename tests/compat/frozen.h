/* The golden stores in the source tree. A test opens only a copy of one, since opening may change a store. */
#ifndef TESTS_COMPAT_FROZEN_H
#define TESTS_COMPAT_FROZEN_H

#include <stddef.h>

/* Copies the store at FOLDER/NAME to the path `copy`, in place of any earlier copy there. */
void frozen_copy(const char *folder, const char *name, const char *copy);

/* Calls `visit` with the path of each folder in tests/compat/KIND, and a path for its copies. Gives the
 * number of folders. */
size_t frozen_for_each(const char *kind, void (*visit)(const char *folder, const char *copy));

#endif
