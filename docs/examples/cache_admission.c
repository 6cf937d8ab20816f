/* A cache that admits an object on its second request. Most objects are asked for once, and caching those
 * only costs a write and evicts something better. A filter remembers what has been asked for, in 10 bits an
 * object. */
#include "example.h"

#include <petal/bloom.h>

#include <math.h>

enum { OBJECTS = 1000000, REQUESTS = 1000000, SLOTS = 10000, REMEMBERED = 2 * SLOTS };

/* First in, first out. */
typedef struct cache {
    bool holds[OBJECTS];
    unsigned slots[SLOTS];
    unsigned hits, writes;
} cache;

static bool is_hit(cache *store, unsigned object)
{
    store->hits += store->holds[object];
    return store->holds[object];
}

static void admit(cache *store, unsigned object)
{
    unsigned *slot = &store->slots[store->writes++ % SLOTS];
    store->holds[*slot] = false;
    store->holds[object] = true;
    *slot = object;
}

/* Zipf's law: the object of rank r is asked for in proportion to 1/r. */
static unsigned next_request(uint64_t *random)
{
    return (unsigned)pow(OBJECTS, random_below(random, 1U << 30) / (double)(1U << 30));
}

int main(void)
{
    static cache always;
    static cache second_time;
    petal_bloom *asked = NULL;
    MUST(petal_bloom_new(PETAL_BLOOM(.kind = PETAL_BLOOM_BLOCKED, .capacity = REMEMBERED), &asked, &error));

    unsigned remembered = 0;
    uint64_t random = 1;
    for (unsigned request = 0; request < REQUESTS; request++) {
        const unsigned object = next_request(&random);
        if (!is_hit(&always, object))
            admit(&always, object);
        if (is_hit(&second_time, object))
            continue;

        bool is_first_request = false;
        MUST(petal_bloom_add(asked, (petal_slice){&object, sizeof object}, &is_first_request, &error));
        if (!is_first_request)
            admit(&second_time, object);
        else if (++remembered % REMEMBERED == 0)
            petal_bloom_clear(asked); /* An overfull filter would say that everything has been asked for. */
    }
    petal_bloom_free(asked);

    printf("%d requests for %d objects, with room for %d.\n", REQUESTS, OBJECTS, SLOTS);
    printf("Admit at once:         %.1f%% hits, %6u writes.\n", 100.0 * always.hits / REQUESTS,
           always.writes);
    printf("Admit the second time: %.1f%% hits, %6u writes.\n", 100.0 * second_time.hits / REQUESTS,
           second_time.writes);
    return second_time.hits > always.hits && second_time.writes < always.writes / 4 ? EXIT_SUCCESS
                                                                                    : EXIT_FAILURE;
}
