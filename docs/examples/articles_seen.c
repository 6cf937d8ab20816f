/* Recommending no article twice. Each reader has a filter of the articles that they have seen, kept as a
 * value in the store. A false positive only means that one unseen article is never offered, so the ids need
 * not be kept. */
#include "example.h"

#include <petal/bloom.h>

enum { READERS = 20, VISITS = 10, SEEN_PER_VISIT = 500, SEEN = VISITS * SEEN_PER_VISIT };

static petal_slice key_of(unsigned reader, char text[32])
{
    snprintf(text, 32, "seen/%u", reader);
    return petal_str(text);
}

/* Reader r sees the articles from r * 1000 on. */
static uint64_t article_id(unsigned reader, unsigned nth)
{
    return (UINT64_C(1) << 60) + (reader * 1000) + nth;
}

static petal_bloom *load_seen(petal_db *db, unsigned reader)
{
    char key[32];
    petal_buffer value = {0};
    petal_bloom *seen = NULL;
    if (is_stored(db, key_of(reader, key), &value))
        MUST(petal_bloom_from_bytes((petal_slice){value.data, value.size}, &seen, &error));
    else /* With a seed for each reader, no article is hidden from everyone. */
        MUST(petal_bloom_new(PETAL_BLOOM(.capacity = SEEN, .error_rate = 0.01, .seed = reader), &seen,
                             &error));
    petal_buffer_free(&value);
    return seen;
}

/* Returns the size of the reader's value. */
static size_t record_visit(petal_db *db, unsigned reader, unsigned visit)
{
    petal_bloom *seen = load_seen(db, reader);
    for (unsigned nth = visit * SEEN_PER_VISIT; nth < (visit + 1) * SEEN_PER_VISIT; nth++) {
        const uint64_t id = article_id(reader, nth);
        MUST(petal_bloom_add(seen, (petal_slice){&id, sizeof id}, NULL, &error));
    }
    char key[32];
    petal_buffer value = {0};
    MUST(petal_bloom_to_bytes(seen, &value, &error));
    const size_t size = value.size;
    MUST(petal_put(db, NULL, key_of(reader, key), (petal_slice){value.data, size}, &error));
    petal_buffer_free(&value);
    petal_bloom_free(seen);
    return size;
}

int main(int count, char **words)
{
    petal_db *db = open_new_store(count, words);
    size_t size = 0;
    for (unsigned visit = 0; visit < VISITS; visit++)
        for (unsigned reader = 0; reader < READERS; reader++)
            size = record_visit(db, reader, visit);

    unsigned offered_again = 0;
    unsigned withheld = 0;
    for (unsigned reader = 0; reader < READERS; reader++) {
        petal_bloom *seen = load_seen(db, reader);
        for (unsigned nth = 0; nth < 2 * SEEN; nth++) {
            const uint64_t id = article_id(reader, nth);
            const bool offer = !petal_bloom_may_contain(seen, (petal_slice){&id, sizeof id});
            offered_again += nth < SEEN && offer;
            withheld += nth >= SEEN && !offer;
        }
        petal_bloom_free(seen);
    }
    MUST(petal_close(db, &error));

    printf("%d 64-bit ids take %zu bytes a reader, against %d raw and %d in a half-full hash set.\n", SEEN,
           size, SEEN * 8, SEEN * 16);
    printf("Seen articles offered again: %u. Unseen ones withheld: %.2f%%.\n", offered_again,
           100.0 * withheld / (READERS * SEEN));
    return offered_again == 0 && withheld < READERS * SEEN / 90 && size < 6200 ? EXIT_SUCCESS : EXIT_FAILURE;
}
