/* What the statistics share with the other ways of looking at a store. */
#ifndef PT_INSPECT_STATS_H
#define PT_INSPECT_STATS_H

#include "table/properties.h"

#include <petal/inspect.h>

static inline double pt_ratio(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* What a table's properties tell: not its place in the tree, nor its reads. It borrows their keys. */
petal_table_stats pt_describe_table(uint64_t number, uint64_t file_size, const pt_properties *properties);

#endif
