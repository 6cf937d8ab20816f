/* The command's readers take a path, so their fuzz targets give them "-". */
#ifndef TESTS_FUZZ_STANDARD_INPUT_H
#define TESTS_FUZZ_STANDARD_INPUT_H

#include "support/test.h"

#include <stdio.h>
#include <unistd.h>

/* Makes standard input a file that holds these bytes. */
static inline void set_standard_input(petal_slice bytes)
{
    static FILE *scratch;
    scratch = scratch ? scratch : tmpfile();
    EXPECT(scratch && dup2(fileno(scratch), STDIN_FILENO) == STDIN_FILENO);
    EXPECT(pwrite(STDIN_FILENO, bytes.data, bytes.size, 0) == (ssize_t)bytes.size);
    EXPECT(ftruncate(STDIN_FILENO, (off_t)bytes.size) == 0 && lseek(STDIN_FILENO, 0, SEEK_SET) == 0);
}

#endif
