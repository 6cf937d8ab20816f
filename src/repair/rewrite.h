/* Repair with a whole manifest. Sound tables stay as they are. Each damaged one is rewritten from what can be
 * read of it and takes its old place, and the manifest's copy of its properties says what is missing. */
#ifndef PT_REPAIR_REWRITE_H
#define PT_REPAIR_REWRITE_H

#include "repair/repairer.h"

/* Sets the repairer's `version`. */
PT_MUST_USE petal_status pt_repair_rewrite(pt_repairer *repairer, petal_error *error);

#endif
