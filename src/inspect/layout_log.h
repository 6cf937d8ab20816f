/* The parts of a log, and the writes in its records. */
#ifndef PT_INSPECT_LAYOUT_LOG_H
#define PT_INSPECT_LAYOUT_LOG_H

#include "inspect/layout_state.h"

PT_MUST_USE petal_status pt_layout_log_part(petal_layout *layout, petal_error *error);
PT_MUST_USE petal_status pt_layout_log_entry(petal_layout *layout);

#endif
