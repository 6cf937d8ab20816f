/* The playground's engine as a native program. It answers the requests on stdin in the current folder, and
 * ends each reply with a line that holds a full stop. */
#include "engine/playground.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0) {
        playground_answer(line);
        puts(".");
        fflush(stdout);
    }
    free(line);
    return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
