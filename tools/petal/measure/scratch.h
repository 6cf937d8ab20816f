/* The folder in which a verb keeps its throwaway stores. There is one at a time.
 *
 * Invariant: it is removed however the command ends, unless it is killed by SIGKILL, crashes or runs out of
 * memory. */
#ifndef COMMAND_MEASURE_SCRATCH_H
#define COMMAND_MEASURE_SCRATCH_H

#include "cli/arguments.h"

#define SCRATCH_ADVICE "--scratch names another folder"

extern const flag scratch_flag;

/* In the folder that --scratch names, or else the temporary one. Call it before any thread starts. */
petal_status scratch_make(const arguments *args, petal_error *error);
void scratch_remove(void);

typedef struct scratch_path {
    char text[4096];
} scratch_path;

scratch_path scratch_path_of(const char *name);

/* Gives PETAL_NO_SPACE unless so many bytes are free there. */
petal_status scratch_check_space(double bytes, petal_error *error);

#endif
