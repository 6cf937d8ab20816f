#include "contents.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct contents_row {
    uint8_t *key;
    size_t key_size;
    bool present;
    uint64_t expires_at, value_size, value_hash;
} row;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "the expected contents: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static petal_slice row_key(const row *self)
{
    return (petal_slice){self->key, self->key_size};
}

static int key_order(petal_slice a, petal_slice b)
{
    const size_t shorter = a.size < b.size ? a.size : b.size;
    const int order = shorter ? memcmp(a.data, b.data, shorter) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static uint64_t fnv1a(petal_slice bytes)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ ((const uint8_t *)bytes.data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* The index of the first row whose key is not less than this one. */
static size_t seek(const contents *self, petal_slice key)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (key_order(row_key(&self->rows[middle]), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static row *find_or_add(contents *self, petal_slice key)
{
    const size_t at = seek(self, key);
    if (at < self->count && key_order(row_key(&self->rows[at]), key) == 0)
        return &self->rows[at];
    row *rows = realloc(self->rows, (self->count + 1) * sizeof *rows);
    uint8_t *copy = malloc(key.size + 1);
    require(rows && copy, "allocate");
    if (key.size)
        memcpy(copy, key.data, key.size);
    memmove(rows + at + 1, rows + at, (self->count - at) * sizeof *rows);
    rows[at] = (row){.key = copy, .key_size = key.size};
    *self = (contents){rows, self->count + 1};
    return &rows[at];
}

void contents_put(contents *self, petal_slice key, petal_slice value, uint64_t expires_at)
{
    row *found = find_or_add(self, key);
    *found = (row){found->key, found->key_size, true, expires_at, value.size, fnv1a(value)};
}

void contents_delete(contents *self, petal_slice key)
{
    find_or_add(self, key)->present = false;
}

void contents_delete_range(contents *self, petal_slice lower, petal_slice upper)
{
    for (size_t i = seek(self, lower), end = seek(self, upper); i < end; i++)
        self->rows[i].present = false;
}

void contents_deinit(contents *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->rows[i].key);
    free(self->rows);
    *self = (contents){0};
}

/* ---- The file ---- */

void contents_save(const contents *self, const char *path)
{
    FILE *file = fopen(path, "w");
    require(file, "create the file");
    for (size_t i = 0; i < self->count; i++) {
        const row *next = &self->rows[i];
        fprintf(file, "%d %" PRIu64 " %" PRIu64 " %" PRIx64 " :", next->present, next->expires_at,
                next->value_size, next->value_hash);
        for (size_t j = 0; j < next->key_size; j++)
            fprintf(file, "%02x", next->key[j]);
        fputc('\n', file);
    }
    require(!ferror(file) && fclose(file) == 0, "write the file");
}

static void load_line(contents *self, char *line)
{
    char *rest = line;
    const bool present = strtoull(rest, &rest, 10) != 0;
    const uint64_t expires_at = strtoull(rest, &rest, 10);
    const uint64_t value_size = strtoull(rest, &rest, 10);
    const uint64_t value_hash = strtoull(rest, &rest, 16);
    require(strncmp(rest, " :", 2) == 0, "parse a line");
    size_t size = 0; /* The key is decoded over the start of the line. */
    for (rest += 2; rest[0] && rest[1]; rest += 2)
        line[size++] = (char)strtoul((const char[]){rest[0], rest[1], '\0'}, NULL, 16);
    row *found = find_or_add(self, (petal_slice){line, size});
    *found = (row){found->key, size, present, expires_at, value_size, value_hash};
}

void contents_load(contents *self, const char *path)
{
    FILE *file = fopen(path, "r");
    require(file, "open the file");
    static char line[2 * PETAL_MAX_KEY_SIZE + 256];
    while (fgets(line, sizeof line, file))
        load_line(self, line);
    require(!ferror(file) && fclose(file) == 0 && self->count > 0, "read any key from the file");
}

/* ---- Checking a store ---- */

static bool row_holds(const row *self, petal_slice value, uint64_t expires_at)
{
    return self->present && self->expires_at == expires_at && self->value_size == value.size &&
           self->value_hash == fnv1a(value);
}

static petal_status wrong(const char *call, size_t index, petal_error *error)
{
    snprintf(error->message, sizeof error->message, "%s gave a wrong answer at line %zu of the expected keys",
             call, index + 1);
    return error->status = PETAL_INVALID;
}

static petal_status check_scan(const contents *self, petal_iter *iter, petal_error *error)
{
    petal_status status = petal_iter_first(iter, error);
    for (size_t i = 0; i < self->count; i++) {
        const row *wanted = &self->rows[i];
        if (!wanted->present)
            continue;
        if (status != PETAL_OK && status != PETAL_NOT_FOUND)
            return status;
        if (status == PETAL_NOT_FOUND || key_order(petal_iter_key(iter), row_key(wanted)) != 0 ||
            !row_holds(wanted, petal_iter_value(iter), petal_iter_expiry(iter)))
            return wrong("the scan", i, error);
        status = petal_iter_next(iter, error);
    }
    if (status == PETAL_OK)
        return wrong("the scan", self->count, error);
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static petal_status check_get(const contents *self, size_t index, petal_db *db, petal_error *error)
{
    const row *wanted = &self->rows[index];
    petal_buffer value = {0};
    uint64_t expires_at = 0;
    petal_status status = petal_get_with_expiry(db, NULL, row_key(wanted), &value, &expires_at, error);
    if (status == PETAL_NOT_FOUND)
        status = wanted->present ? wrong("a get", index, error) : PETAL_OK;
    else if (status == PETAL_OK && !row_holds(wanted, (petal_slice){value.data, value.size}, expires_at))
        status = wrong("a get", index, error);
    petal_buffer_free(&value);
    return status;
}

petal_status contents_check(const contents *self, petal_db *db, petal_error *error)
{
    petal_iter *iter = NULL;
    petal_status worst = petal_iter_new(db, NULL, &iter, error);
    if (worst == PETAL_OK)
        worst = check_scan(self, iter, error);
    petal_iter_free(iter);
    for (size_t i = 0; i < self->count && (worst == PETAL_OK || worst == PETAL_UNSUPPORTED); i++) {
        const petal_status status = check_get(self, i, db, error);
        if (status != PETAL_OK)
            worst = status;
    }
    return worst;
}
