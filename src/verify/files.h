/* The first step of a verification: is there a store, is its manifest whole, and which files are its own?
 *
 * Invariant: a name alone makes no file ours, unless the manifest lists it. It must also have our file
 * header, or bytes whose checksums pass under our id. */
#ifndef PT_VERIFY_FILES_H
#define PT_VERIFY_FILES_H

#include "verify/verifier.h"

/* Reads the manifest and tells the store's files from others. PETAL_NOT_FOUND if there is no store. It may be
 * called again, to start afresh. */
PT_MUST_USE petal_status pt_verify_find_files(pt_verifier *verifier, petal_error *error);

#endif
