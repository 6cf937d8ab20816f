#include "measure/measurement.h"

#include "inspect/display_names.h"

#include <math.h>

uint64_t table_bytes_read(const petal_read_counts *reads)
{
    return reads->block_bytes + reads->index_bytes + reads->filter_bytes + reads->merge_bytes;
}

filter_counts measurement_overall_counts(const measurement *measured)
{
    filter_counts sum = measured->absent_counts.all;
    const filter_counts *present = &measured->present_counts.all;
    filter_trials_add(&sum.trials, present->trials);
    sum.range_skips += present->range_skips;
    sum.true_positives += present->true_positives;
    sum.unfiltered += present->unfiltered;
    sum.predicted_false_positives += present->predicted_false_positives;
    return sum;
}

uint64_t measurement_break_even(const measurement *measured)
{
    const pass *on = &measured->absent_on;
    const pass *off = &measured->absent_off;
    if (on->block_reads >= off->block_reads || on->bytes_read >= off->bytes_read)
        return 0;
    const double passes = fmax(share_of(measured->loading_reads, off->block_reads - on->block_reads),
                               share_of(measured->loading_bytes, off->bytes_read - on->bytes_read));
    return (uint64_t)ceil(passes * (double)measured->absent.count);
}
