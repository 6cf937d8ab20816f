/* Goes through a file's layout, and checks what holds for any file, however damaged. */
#ifndef TESTS_INSPECT_LAYOUT_WALK_H
#define TESTS_INSPECT_LAYOUT_WALK_H

#include "base/slice.h"
#include "inspect/layout.h"
#include "support/disk.h"
#include "support/test.h"

typedef struct walked {
    uint64_t parts[PETAL_PART_KEY_HASHES + 1];
    uint64_t entries[PETAL_ENTRY_INDEX + 1];
    uint64_t end;
    uint64_t unreadable_parts;                   /* Damage and torn tails. */
    uint64_t unreadable_offset, unreadable_size; /* Of the first. */
} walked;

static inline petal_status walk_part(petal_layout *layout, const petal_part *part, walked *seen,
                                     petal_error *error)
{
    const bool unreadable = part->kind == PETAL_PART_DAMAGE || part->kind == PETAL_PART_TORN_TAIL;
    EXPECT(part->offset == seen->end && (part->size > 0 || part->kind == PETAL_PART_DAMAGE));
    EXPECT(unreadable == (part->problem.size > 0) && (!unreadable || part->entries == 0));
    EXPECT((part->kind == PETAL_PART_FILTER) == (part->filter != NULL));
    EXPECT((part->kind == PETAL_PART_SECOND_FILTER) == (part->second_filter != NULL));
    EXPECT((part->kind == PETAL_PART_MANIFEST) == (part->manifest != NULL));
    EXPECT(part->kind != PETAL_PART_PROPERTIES || petal_layout_table(layout, 0));
    seen->end += part->size;
    seen->parts[part->kind]++;
    if (unreadable && seen->unreadable_parts++ == 0) {
        seen->unreadable_offset = part->offset;
        seen->unreadable_size = part->size;
    }

    const petal_entry *entry = NULL;
    for (uint64_t i = 0; i < part->entries; i++) {
        const petal_status status = petal_layout_next_entry(layout, &entry, error);
        EXPECT(status == PETAL_OK || status == PETAL_NO_MEMORY);
        TRY(status);
        EXPECT(i > 0 || pt_slice_equal(entry->key, part->first_key));
        EXPECT(i + 1 < part->entries || pt_slice_equal(entry->key, part->last_key));
        seen->entries[entry->kind]++;
    }
    EXPECT(petal_layout_next_entry(layout, &entry, NULL) == PETAL_NOT_FOUND && !entry);
    return PETAL_OK;
}

static inline petal_status walk_file(disk *d, const char *path, walked *seen, petal_error *error)
{
    *seen = (walked){0};
    petal_layout *layout = NULL;
    TRY(pt_layout_open(disk_vfs(d), path, &layout, error));
    const petal_part *part = NULL;
    petal_status status = PETAL_OK;
    while (status == PETAL_OK && (status = petal_layout_next_part(layout, &part, error)) == PETAL_OK)
        status = walk_part(layout, part, seen, error);
    EXPECT(petal_layout_next_part(layout, &part, NULL) == status && !part);
    EXPECT(status != PETAL_NOT_FOUND || seen->end == disk_get(d, path).size);
    petal_layout_close(layout);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

#endif
