/* What each of JetStream's error codes means for the request that got it. */
#ifndef PT_REPLICA_CODES_H
#define PT_REPLICA_CODES_H

#include "replica/fail.h"

typedef enum pt_verdict {
    PT_RETRY,   /* Nothing was done, and the cause passes by itself. */
    PT_REFUSED, /* Nothing was done, and the cause stays. */
    PT_UNKNOWN  /* It may have been done, or may yet be. */
} pt_verdict;

typedef struct pt_meaning {
    pt_verdict verdict;
    petal_status status; /* PETAL_TIMED_OUT if the request is worth sending again. */
} pt_meaning;

/* Some codes have several causes, which only the description tells apart. */
pt_meaning pt_meaning_of(unsigned code, const char *description);

#endif
