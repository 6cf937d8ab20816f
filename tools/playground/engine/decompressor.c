/* Stands in for the command's input/decompressor.c, since a page cannot start gzip or any other program. */
#include "input/decompressor.h"

petal_status decompressor_new(const char *program, const char *name, int descriptor, petal_slice first_bytes,
                              decompressor **out, petal_error *error)
{
    (void)descriptor, (void)first_bytes;
    *out = NULL;
    return fail_with(error, PETAL_UNSUPPORTED, "%s is compressed with %s; unpack it first", name, program);
}

void decompressor_free(decompressor *child)
{
    (void)child;
}

/* There never is a decompressor to call the rest with. */

bool decompressor_is_ready(decompressor *child, int milliseconds)
{
    (void)child, (void)milliseconds;
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the prototype is the command's */
petal_status decompressor_read(decompressor *child, char *bytes, size_t capacity, size_t *count,
                               petal_error *error)
{
    (void)child, (void)bytes, (void)capacity, (void)error;
    *count = 0;
    return PETAL_OK;
}

uint64_t decompressor_position(const decompressor *child)
{
    (void)child;
    return 0;
}
