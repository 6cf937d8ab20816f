/* Growing arrays for the tests' own data, in memory that allocator_fail_at leaves alone. */
#ifndef TESTS_SUPPORT_LIST_H
#define TESTS_SUPPORT_LIST_H

#include <stddef.h>

/* A zeroed list is empty. Free its items with free. */
#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Adds an item with no value yet, and gives its address. */
#define LIST_ADD(list)                                                                                       \
    ((list)->items =                                                                                         \
         list_reserve((list)->items, &(list)->capacity, (list)->count + 1, sizeof *(list)->items),           \
     &(list)->items[(list)->count++])

/* Gives a list that was copied by assignment items of its own. */
#define LIST_UNSHARE(list)                                                                                   \
    ((list)->items = list_duplicate((list)->items, (list)->count * sizeof *(list)->items),                   \
     (list)->capacity = (list)->count)

/* Neither gives NULL. */
void *list_reserve(void *items, size_t *capacity, size_t count, size_t item_size);
void *list_duplicate(const void *bytes, size_t size);

#endif
