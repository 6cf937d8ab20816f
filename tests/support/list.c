#include "support/list.h"

#include "support/test.h"

#include <stdlib.h>
#include <string.h>

void *list_reserve(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (items && count <= *capacity)
        return items;
    *capacity = count + count / 2 + 8;
    void *grown = realloc(items, *capacity * item_size);
    EXPECT(grown);
    return grown;
}

void *list_duplicate(const void *bytes, size_t size)
{
    void *copy = malloc(size ? size : 1);
    EXPECT(copy);
    return size ? memcpy(copy, bytes, size) : copy;
}
