#include "measure/memory_limit.h"

#include "cli/format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PROGRAM_BYTES (16 << 20) /* Code, stacks and buffers. */

static void lower_to(memory_limit *limit, uint64_t bytes, const char *source)
{
    if (bytes > 0 && bytes < limit->bytes)
        *limit = (memory_limit){bytes, source};
}

/* 0 if the file is missing or says "max". */
static uint64_t number_in_file(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    const bool has_line = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    return has_line ? strtoull(text, NULL, 10) : 0;
}

/* A group is also bound by the limit of each group above it. */
static void lower_to_groups(memory_limit *limit, const char *root, char *group, const char *file_name)
{
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[1024];
        snprintf(path, sizeof path, "%s%.900s/%s", root, group, file_name);
        lower_to(limit, number_in_file(path), "the control group's memory limit");
    }
}

static void lower_to_control_group(memory_limit *limit)
{
    FILE *file = fopen("/proc/self/cgroup", "r");
    if (!file)
        return;
    char line[1024];
    while (fgets(line, sizeof line, file)) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            lower_to_groups(limit, "/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                            "memory.limit_in_bytes");
        else if (strncmp(line, "0::", 3) == 0)
            lower_to_groups(limit, "/sys/fs/cgroup", line + 3, "memory.max");
    }
    fclose(file);
}

memory_limit memory_limit_now(void)
{
    memory_limit limit = {SIZE_MAX / 2, "the address space"};
    const long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0)
        lower_to(&limit, (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE), "the machine's memory");
    lower_to_control_group(&limit);
    struct rlimit own;
    if (getrlimit(RLIMIT_AS, &own) == 0 && own.rlim_cur != RLIM_INFINITY)
        lower_to(&limit, own.rlim_cur, "ulimit -v");
    if (getrlimit(RLIMIT_DATA, &own) == 0 && own.rlim_cur != RLIM_INFINITY)
        lower_to(&limit, own.rlim_cur, "ulimit -d");
    return limit;
}

petal_status memory_limit_check(memory_limit limit, double bytes, const char *what, const char *way_out,
                                petal_error *error)
{
    bytes += PROGRAM_BYTES;
    if (bytes <= (double)limit.bytes)
        return PETAL_OK;
    return fail_usage(error, "%s would take about %s of memory, and the limit is %s (%s); %s", what,
                      format_size((uint64_t)fmin(bytes, 0x1p63)).text, format_size(limit.bytes).text,
                      limit.source, way_out);
}
