/* A compaction may run for minutes and cannot be stopped, so the verbs do not poll for an interrupt. Another
 * thread removes the folder from under the verb, and then ends the process. */
#include "measure/scratch.h"

#include "cli/format.h"
#include "cli/output.h"
#include "system/system.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_SWEEPS 100 /* The verb may add a file while its folder is being emptied. */

const flag scratch_flag = {"scratch", FLAG_PATH, "DIR",
                           .help = "Keep the throwaway stores here; by default with temporary files"};

static const char *parent;
static char folder[sizeof(scratch_path) - 64];
static atomic_bool is_named, is_interrupted;

static bool remove_folder(void)
{
    for (int sweep = 0; sweep < MOST_SWEEPS && system_exists(folder); sweep++)
        system_remove_tree(folder);
    return !system_exists(folder);
}

static void clean_up(void)
{
    is_interrupted = true;
    while (!is_named) /* That is about to be known. */
        system_sleep(1);
    (void)remove_folder();
}

petal_status scratch_make(const arguments *args, petal_error *error)
{
    parent = flag_text(args, &scratch_flag, system_temporary_folder());
    snprintf(folder, sizeof folder, "%s/petal-%s-XXXXXX", parent, args->verb->name);
    system_on_interrupt(clean_up);
    const int failure = system_make_folder(folder) ? 0 : errno;
    if (failure)
        folder[0] = '\0';
    is_named = true;
    return failure ? fail_os(error, failure, "cannot use %s for scratch files (" SCRATCH_ADVICE ")", parent)
                   : PETAL_OK;
}

void scratch_remove(void)
{
    const bool is_gone = remove_folder();
    while (is_interrupted) /* The verb has failed for lack of its files, which it should not report. */
        system_sleep(1000);
    if (!is_gone)
        note("could not remove the scratch folder %s", folder);
}

scratch_path scratch_path_of(const char *name)
{
    scratch_path path;
    snprintf(path.text, sizeof path.text, "%s/%.60s", folder, name);
    return path;
}

petal_status scratch_check_space(double bytes, petal_error *error)
{
    uint64_t available = 0;
    if (!system_free_space(folder, &available) || bytes <= (double)available)
        return PETAL_OK;
    return fail_with(error, PETAL_NO_SPACE,
                     "the replay needs about %s of disk space, and %s has %s free; " SCRATCH_ADVICE
                     ", and --sample 1%% needs a hundredth",
                     format_size(bytes < 0x1p63 ? (uint64_t)bytes : UINT64_MAX).text, parent,
                     format_size(available).text);
}
