/* The parts of a table file, and the entries of its blocks. */
#ifndef PT_INSPECT_LAYOUT_TABLE_H
#define PT_INSPECT_LAYOUT_TABLE_H

#include "inspect/layout_state.h"

PT_MUST_USE petal_status pt_layout_table_part(petal_layout *layout, petal_error *error);
PT_MUST_USE petal_status pt_layout_table_entry(petal_layout *layout, petal_error *error);

/* Adds one to what petal_layout_table gives. */
PT_MUST_USE petal_status pt_layout_add_table(petal_layout *layout, const pt_table_metadata *metadata,
                                             petal_error *error);

/* If the current entry has a large value, reads that. A damaged one stays empty. */
PT_MUST_USE petal_status pt_layout_table_value(petal_layout *layout, petal_error *error);

#endif
