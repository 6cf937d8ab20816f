#include "replay/experiment.h"

#include <math.h>
#include <stdlib.h>

void experiment_deinit(experiment *result)
{
    free(result->passes);
}

uint64_t scaled_up(uint64_t count, double share)
{
    return share < 1 ? (uint64_t)round((double)count / share) : count;
}

double ratio_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : (double)NAN;
}

double saving_of(uint64_t reads_on, uint64_t reads_off)
{
    return 1 - ratio_of(reads_on, reads_off);
}

double pass_saving(const replay_pass *on, const replay_pass *off)
{
    return off->options.filter == PETAL_FILTER_NONE ? saving_of(on->reads.block_reads, off->reads.block_reads)
                                                    : (double)NAN;
}

course_part course_stretch(const replay_pass *counted, size_t parts, size_t index)
{
    course_part sum = {0};
    for (size_t i = index * COURSE_PARTS / parts; i < (index + 1) * COURSE_PARTS / parts; i++) {
        const course_part *part = &counted->course[i];
        sum = (course_part){sum.operations + part->operations, sum.gets + part->gets,
                            sum.absent + part->absent, sum.block_reads + part->block_reads};
    }
    return sum;
}

size_t course_parts_to_draw(const experiment *result)
{
    const uint64_t total = op_counts_total(result->counts);
    return total >= UINT64_C(100) * COURSE_PARTS ? COURSE_PARTS : total >= COURSE_PARTS ? 10 : 1;
}
