/* A ring of things that each hold their own link, so that joining one cannot fail. The ring's head is a link
 * that belongs to no thing. */
#ifndef PT_BASE_LIST_H
#define PT_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct pt_list {
    struct pt_list *next, *previous;
} pt_list;

/* The thing whose `member` is `link`. */
#define PT_LIST_OWNER(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

static inline void pt_list_init(pt_list *head)
{
    head->next = head->previous = head;
}

static inline void pt_list_append(pt_list *head, pt_list *link)
{
    *link = (pt_list){head, head->previous};
    head->previous->next = link;
    head->previous = link;
}

static inline void pt_list_remove(pt_list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#endif
