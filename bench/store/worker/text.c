/* The size of a store of real text, compacted by hand. Each paragraph of a file is a value, as each package
 * is in Debian's package lists. Its key is its first line, and then its number to make it unique. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_TITLE_SIZE 100
#define KEYS_PER_PARAGRAPH 50 /* At most one paragraph is stored for so many keys of the main store. */

static char *read_text(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        die("%s: %s", path, strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) <= 0 || !*text)
        die("%s has no text", path);
    fclose(file);
    return text;
}

/* Puts the paragraphs, or checks them. Gives the bytes of their keys and values. */
static uint64_t visit_paragraphs(trial *self, const char *text, bool put)
{
    client one = client_begin(self);
    uint64_t bytes = 0;
    for (uint32_t number = 0; *text && number < self->plan.keys / KEYS_PER_PARAGRAPH; number++) {
        const char *gap = strstr(text, "\n\n");
        const size_t size = gap ? (size_t)(gap - text) + 2 : strlen(text);
        const petal_slice value = pt_slice(text, PT_MIN(size, LARGE_VALUE_SIZE));
        uint8_t name[MAX_TITLE_SIZE + sizeof number];
        const size_t title_size = PT_MIN(strcspn(text, "\n"), MAX_TITLE_SIZE);
        memcpy(name, text, title_size);
        pt_store_u32(name + title_size, number);
        const petal_slice key = pt_slice(name, title_size + sizeof number);

        petal_slice found;
        if (put)
            engine.put(one.session, key, value);
        else
            expect(engine.get(one.session, key, &found) && pt_slice_compare(found, value) == 0,
                   "a paragraph is absent or wrong");
        bytes += key.size + value.size;
        text += value.size;
    }
    client_end(&one);
    return bytes;
}

static void report_size(trial *self, const char *text, const char *row, compression_id compression)
{
    self->settings.compression = compression;
    trial_open(self);
    const uint64_t bytes = visit_paragraphs(self, text, true);
    engine.compact(self->db);
    visit_paragraphs(self, text, false);
    trial_close(self);
    report(self, row, 100 * (double)data_file_bytes(self->path) / (double)bytes);
    remove_folder(self->path);
}

void run_text(trial *self)
{
    char *text = read_text(self->plan.text);
    report_size(self, text, "text_fast", COMPRESS_FAST);
    if (engine.has_zstd)
        report_size(self, text, "text_zstd", COMPRESS_ZSTD);
    free(text);
}
