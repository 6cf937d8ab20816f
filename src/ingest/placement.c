#include "ingest/placement.h"

unsigned pt_ingest_level(const pt_version *version, const pt_properties *table, unsigned busy_level)
{
    if (busy_level == PT_ANY_LEVEL)
        return 0;
    unsigned level = PT_LAST_LEVEL;
    for (size_t r = 0; r < version->run_count; r++) {
        const pt_run *run = &version->runs[r];
        const pt_span overlap = pt_run_overlap(run, table->smallest, table->largest);
        if (overlap.begin < overlap.end) {
            level = run->level ? run->level - 1 : 0;
            break;
        }
    }
    return level > 0 && level == busy_level ? level - 1 : level;
}
