/* A blocklist. The server keeps the bad addresses in a store, and gives its clients a filter of them. A
 * client asks the server only when its filter says "maybe", so nearly every good address costs
 * no round trip. */
#include "example.h"

#include <petal/bloom.h>

enum { BLOCKED = 50000, VISITS = 200000 };

/* The sites numbered below BLOCKED are the bad ones. */
static petal_slice address_of(unsigned site, char text[64])
{
    snprintf(text, 64, "https://site-%u.example/", site);
    return petal_str(text);
}

/* The server's side: what `petal bloom export` does. */
static petal_buffer export_keys(petal_db *db)
{
    petal_bloom *filter = NULL;
    petal_iter *iter = NULL;
    MUST(petal_bloom_new(PETAL_BLOOM(.capacity = BLOCKED, .error_rate = 0.001), &filter, &error));
    MUST(petal_iter_new(db, NULL, &iter, &error));
    petal_error failure;
    petal_status status = petal_iter_first(iter, &failure);
    for (; status == PETAL_OK; status = petal_iter_next(iter, &failure))
        MUST(petal_bloom_add(filter, petal_iter_key(iter), NULL, &error));
    if (status != PETAL_NOT_FOUND) {
        fprintf(stderr, "%s\n", failure.message);
        exit(EXIT_FAILURE);
    }
    petal_buffer bytes = {0};
    MUST(petal_bloom_to_bytes(filter, &bytes, &error));
    petal_iter_free(iter);
    petal_bloom_free(filter);
    return bytes;
}

int main(int count, char **words)
{
    char text[64];
    petal_db *server = open_new_store(count, words);
    for (unsigned site = 0; site < BLOCKED; site++)
        MUST(petal_put(server, NULL, address_of(site, text), petal_str("phishing"), &error));
    petal_buffer download = export_keys(server);

    petal_bloom *client = NULL;
    MUST(petal_bloom_from_bytes((petal_slice){download.data, download.size}, &client, &error));
    unsigned bad = 0;
    unsigned stopped = 0;
    unsigned round_trips = 0;
    uint64_t random = 1;
    for (unsigned visit = 0; visit < VISITS; visit++) {
        const unsigned site = random_below(&random, 500 * BLOCKED);
        const petal_slice address = address_of(site, text);
        bad += site < BLOCKED;
        if (petal_bloom_may_contain(client, address)) {
            round_trips++;
            stopped += is_stored(server, address, NULL);
        }
    }
    printf("The client downloads %zu bytes for %d addresses.\n", download.size, BLOCKED);
    printf("%d visits, %u to bad sites, %u stopped.\n", VISITS, bad, stopped);
    printf("%u round trips: %.2f%% saved.\n", round_trips, 100 - (100.0 * round_trips / VISITS));

    petal_bloom_free(client);
    petal_buffer_free(&download);
    MUST(petal_close(server, &error));
    return stopped == bad && round_trips < VISITS / 100 ? EXIT_SUCCESS : EXIT_FAILURE;
}
