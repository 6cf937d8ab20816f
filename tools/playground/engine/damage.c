/* Flipping bytes of the store's files, and keeping the page's read-only handles level with the live one.
 *
 * The live handle read the manifest and the WAL when it was opened, and has them in memory. A handle that is
 * opened after a flip would read them again, and could see an older store. So the flips are taken back for
 * the length of that open. */
#include "engine/playground.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Gives the byte as it was, or -1. */
static int invert(flip where)
{
    uint8_t before = 0;
    if (pread(where.descriptor, &before, 1, (off_t)where.offset) != 1)
        return -1;
    const uint8_t after = (uint8_t)~before;
    return pwrite(where.descriptor, &after, 1, (off_t)where.offset) == 1 ? before : -1;
}

void flips_toggle(const session *self)
{
    for (size_t i = 0; i < self->flip_count; i++)
        (void)invert(self->flips[i]); /* It fails only if the store has cut that byte off. */
}

void flips_forget(session *self, bool only_manifest)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->flip_count; i++) {
        if (only_manifest && !self->flips[i].in_manifest)
            self->flips[kept++] = self->flips[i];
        else
            close(self->flips[i].descriptor);
    }
    self->flip_count = kept;
}

static petal_status flip_byte(const page_request *asked, const char *path, petal_error *error)
{
    session *self = asked->session;
    if (word_number(asked, 1) >= file_size(path))
        return fail_usage(error, "%s has no byte at that offset", path);
    if (self->flip_count == COUNT_OF(self->flips))
        return fail_usage(error, "%zu bytes are flipped already; repair the store first", self->flip_count);
    const flip where = {open(path, O_RDWR | O_CLOEXEC), word_number(asked, 1),
                        strcmp(word_text(asked, 0), "MANIFEST") == 0};
    if (where.descriptor < 0)
        return fail_os(error, errno, "cannot open %s", path);
    self->flips[self->flip_count++] = where;
    const int before = invert(where);
    if (before < 0)
        return fail_os(error, errno, "cannot change %s", path);
    json_count(asked->out, "before", (uint64_t)before);
    json_count(asked->out, "after", (uint64_t)before ^ 0xff);
    return PETAL_OK;
}

petal_status answer_flip(const page_request *asked, petal_error *error)
{
    buffer path = {0};
    petal_status status = store_file_path(word_text(asked, 0), &path, error);
    if (status == PETAL_OK)
        status = flip_byte(asked, buffer_text(&path), error);
    buffer_deinit(&path);
    return status;
}
