#include "support/keys.h"

#include "support/test.h"

static awkward_key draw(uint64_t *random, size_t common)
{
    static const uint8_t alphabet[] = {0, 0, 0, 1, 0x7f, 0x80, 0xff};
    awkward_key key = {.size = common + test_below(random, 13)};
    memset(key.bytes, 'c', common);
    for (size_t i = common; i < key.size; i++)
        key.bytes[i] = alphabet[test_below(random, sizeof alphabet)];
    return key;
}

awkward_key awkward_key_draw(uint64_t *random, size_t common)
{
    return draw(random, test_below(random, 8) ? common : test_below(random, common + 1));
}

static int in_order(const void *a, const void *b)
{
    return pt_slice_compare(awkward_slice(a), awkward_slice(b));
}

void awkward_keys_draw_sorted(uint64_t *random, size_t common, awkward_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = draw(random, common);
    qsort(keys, count, sizeof *keys, in_order);
}
