/* Fails each allocation of a call in turn. */
#ifndef TESTS_INSPECT_STARVE_H
#define TESTS_INSPECT_STARVE_H

#include "support/allocator.h"
#include "unit/repair/sample.h"

/* It frees what it gets, and checks the result if there is one. */
typedef petal_status starved_call(const store *s, petal_error *error);

/* Each try has the sample store newly opened, so that loading filters and indexes fails too. */
static inline void expect_starving_is_harmless(starved_call *call)
{
    store s = sample_killed();
    const uint64_t before = allocator_live_bytes();
    uint64_t refusals = 0;
    for (uint64_t nth = 1, failures = 1; failures; nth++) {
        test_context("failing allocation %llu", (unsigned long long)nth);
        store_open(&s, PETAL_OPTIONS(.read_only = true));
        petal_error cause = {.status = PETAL_OK};
        allocator_fail_at(nth, false);
        const petal_status status = call(&s, &cause);
        failures = allocator_failures();
        allocator_fail_at(0, false);
        EXPECT(status == PETAL_OK || (failures && status == PETAL_NO_MEMORY && cause.status == status));
        refusals += status != PETAL_OK;
        EXPECT_OK(call(&s, &error));
        store_close(&s);
        EXPECT(allocator_live_bytes() == before);
    }
    EXPECT(refusals > 0);
    store_free(&s);
}

#endif
