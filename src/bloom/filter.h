/* Making, clearing, merging and freeing whole filters. */
#ifndef PT_BLOOM_FILTER_H
#define PT_BLOOM_FILTER_H

#include "bloom/stage.h"

/* An empty filter, from options with no field left "default". */
PT_MUST_USE petal_status pt_bloom_make(const petal_bloom_options *options, petal_bloom **out,
                                       petal_error *error);

#endif
