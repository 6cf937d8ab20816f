#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void stage_require(const stage *s, petal_status status)
{
    if (status != PETAL_OK) {
        fprintf(stderr, "writing %s: %s: %s\n", s->path, petal_status_name(status), s->error.message);
        exit(EXIT_FAILURE);
    }
}

void stage_open(stage *s, const petal_options *options)
{
    petal_options chosen = options ? *options : *PETAL_OPTIONS(.create = true);
    chosen.create = chosen.no_threads = true;
    stage_require(s, petal_close(s->db, &s->error));
    stage_require(s, petal_open(s->path, &chosen, &s->db, &s->error));
}

void stage_flush(stage *s)
{
    stage_require(s, petal_flush(s->db, &s->error));
}

petal_slice stage_key(key_text *out, unsigned number)
{
    snprintf(out->bytes, sizeof out->bytes, "%03u/%05u", number / 100, number);
    return petal_str(out->bytes);
}

void stage_put(stage *s, petal_slice key, size_t value_size, uint64_t expires_at)
{
    uint8_t *bytes = malloc(value_size + 1);
    if (!bytes)
        abort();
    /* The put's number, over and over, and changed a little every 256 bytes: it compresses, but no part of it
     * could stand in for its neighbour. */
    s->puts++;
    for (size_t i = 0; i < value_size; i++)
        bytes[i] = (uint8_t)((s->puts >> (i % 4 * 8)) + i / 256);
    const petal_slice value = {bytes, value_size};
    stage_require(s, petal_put(s->db, PETAL_WRITE(.expires_at = expires_at), key, value, &s->error));
    if (expires_at && expires_at <= (uint64_t)time(NULL))
        contents_delete(&s->expected, key);
    else
        contents_put(&s->expected, key, value, expires_at);
    free(bytes);
}

void stage_put_keys(stage *s, unsigned first, unsigned end, unsigned stride, size_t value_size)
{
    key_text text;
    for (unsigned number = first; number < end; number += stride)
        stage_put(s, stage_key(&text, number), value_size, 0);
}

void stage_delete_keys(stage *s, unsigned first, unsigned end, unsigned stride)
{
    key_text text;
    for (unsigned number = first; number < end; number += stride) {
        const petal_slice key = stage_key(&text, number);
        stage_require(s, petal_delete(s->db, NULL, key, &s->error));
        contents_delete(&s->expected, key);
    }
}

void stage_delete_range(stage *s, unsigned first, unsigned end)
{
    key_text lower_text, upper_text;
    const petal_slice lower = stage_key(&lower_text, first), upper = stage_key(&upper_text, end);
    stage_require(s, petal_delete_range(s->db, NULL, lower, upper, &s->error));
    contents_delete_range(&s->expected, lower, upper);
}
