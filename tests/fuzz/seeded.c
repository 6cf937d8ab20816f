/* Runs a fuzz target as an ordinary test, with any compiler. */
#include "fuzz/fuzz.h"

#include "support/allocator.h"
#include "support/list.h"

#define MUTANTS_PER_SAMPLE 50

/* The copy has no slack, so that ASan sees a read past its end. */
static bool run(petal_slice input)
{
    void *copy = list_duplicate(input.data, input.size);
    const uint64_t before = allocator_live_bytes();
    const bool accepted = fuzz_one(pt_slice(copy, input.size));
    EXPECT(allocator_live_bytes() == before);
    free(copy);
    return accepted;
}

static void mutate(pt_buffer *input, uint64_t *random)
{
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    EXPECT(pt_buffer_reserve(input, 1));
    if (!input->size)
        input->data[input->size++] = 0;
    /* Headers and trailers decide the most, so the ends get more than their share. */
    const size_t near = test_below(random, PT_MIN(input->size, 16));
    const size_t places[] = {near, input->size - 1 - near, test_below(random, input->size)};
    const size_t place = test_below(random, 6);
    const size_t at = places[PT_MIN(place, 2)];
    const size_t run_size = 1 + test_below(random, PT_MIN(input->size - at, 10));
    uint8_t *bytes = input->data + at;
    switch (test_below(random, 8)) {
    case 0:
        input->size = at;
        break;
    case 1:
        memmove(bytes, bytes + run_size, input->size - at - run_size);
        input->size -= run_size;
        break;
    case 2:
        memmove(bytes + 1, bytes, input->size++ - at);
        break;
    case 3:
        memset(bytes, edges[test_below(random, sizeof edges)], run_size);
        break;
    case 4:
        memmove(bytes, input->data + test_below(random, input->size - run_size + 1), run_size);
        break;
    case 5:
        *bytes = (uint8_t)(*bytes + test_below(random, 7) - 3);
        break;
    default:
        *bytes ^= (uint8_t)(1U << test_below(random, 8));
    }
}

START_TEST(samples_are_accepted_and_their_mutants_do_no_harm)
{
    pt_buffer sample = {0};
    pt_buffer mutant = {0};
    FOR_EACH_SEED(seed, 100)
    {
        uint64_t random = seed;
        pt_buffer_clear(&sample);
        fuzz_sample(&random, &sample);
        EXPECT(!sample.failed && run(pt_buffer_slice(&sample)));
        for (size_t i = 0; i < MUTANTS_PER_SAMPLE; i++) {
            EXPECT_OK(pt_buffer_set(&mutant, pt_buffer_slice(&sample), &error));
            for (size_t changes = 1 + test_below(&random, 3); changes; changes--)
                mutate(&mutant, &random);
            (void)run(pt_buffer_slice(&mutant));
        }
    }
    pt_buffer_deinit(&sample);
    pt_buffer_deinit(&mutant);
}
END_TEST

START_TEST(the_empty_input_does_no_harm)
{
    (void)run(pt_slice("", 0));
}
END_TEST

TEST_SUITE(samples_are_accepted_and_their_mutants_do_no_harm, the_empty_input_does_no_harm)
