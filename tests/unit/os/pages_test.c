#include "os/pages.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#define RELEASED_PAGES_ARE_ZERO true
#else
#define RELEASED_PAGES_ARE_ZERO false
#endif

#define KIB ((size_t)1 << 10)

START_TEST(a_release_gives_back_every_whole_page_and_no_other_byte)
{
    SKIP_UNLESS(RELEASED_PAGES_ARE_ZERO, "only on Linux does a page that was given back read as zeros");
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), total = 1024 * KIB;
    const size_t starts[] = {0, 16, page, page + 16}, sizes[] = {192 * KIB, 200 * KIB + 1, 600 * KIB - 1};
    uint8_t *memory = aligned_alloc(page, total);
    EXPECT(memory != NULL);
    for (size_t a = 0; a < sizeof starts / sizeof *starts; a++) {
        for (size_t b = 0; b < sizeof sizes / sizeof *sizes; b++) {
            memset(memory, 1, total);
            pt_pages_release(memory + starts[a], sizes[b]);
            size_t wrong = 0;
            for (size_t i = 0; i < total; i++) {
                const size_t first = i / page * page;
                const bool is_inside = first >= starts[a] && first + page <= starts[a] + sizes[b];
                wrong += memory[i] != !is_inside;
            }
            EXPECT(wrong == 0);
        }
    }
    free(memory);
}
END_TEST

TEST_SUITE(a_release_gives_back_every_whole_page_and_no_other_byte)
