/* The parts of a WAL, and the writes in its records. */
#ifndef PT_INSPECT_LAYOUT_WAL_H
#define PT_INSPECT_LAYOUT_WAL_H

#include "inspect/layout_state.h"

PT_MUST_USE petal_status pt_layout_wal_part(petal_layout *layout, petal_error *error);
PT_MUST_USE petal_status pt_layout_wal_entry(petal_layout *layout);

#endif
