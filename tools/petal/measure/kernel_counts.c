#include "measure/measurement.h"
#include "system/system.h"

#include <stdlib.h>
#include <string.h>

static bool find_count(const char *text, const char *label, uint64_t *count)
{
    const char *place = strstr(text, label);
    if (place)
        *count = strtoull(place + strlen(label), NULL, 10);
    return place != NULL;
}

/* Takes exactly one read call. */
kernel_counts kernel_counts_now(void)
{
    kernel_counts counts = {0};
    char text[512] = "";
    counts.known = system_io_counts(text, sizeof text) && find_count(text, "syscr:", &counts.read_calls) &&
                   find_count(text, "\nread_bytes:", &counts.device_bytes);
    return counts;
}

kernel_counts kernel_counts_since(kernel_counts start)
{
    /* Some sandboxes have the file and count nothing in it, not even the read that asked before. */
    const kernel_counts now = kernel_counts_now();
    if (!start.known || !now.known || now.read_calls == start.read_calls)
        return (kernel_counts){0};
    return (kernel_counts){now.read_calls - start.read_calls - 1, now.device_bytes - start.device_bytes,
                           true};
}
