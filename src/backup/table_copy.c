#include "backup/table_copy.h"

#include "base/read_window.h"
#include "table/identity.h"

#include <inttypes.h>

#define WRITE_SIZE ((size_t)1 << 20)

typedef struct copier {
    pt_table *source;
    pt_read_window window;
    uint64_t digest;

    const pt_table *copy; /* NULL if only the digest is wanted. */
    pt_file file;
    pt_buffer output;
} copier;

static petal_status read_source(void *context, uint64_t offset, void *bytes, size_t size, petal_error *error)
{
    pt_table *table = context;
    return pt_file_cache_read(&table->table_set->files, &table->file, offset, bytes, size, error);
}

static petal_status bytes_at(copier *self, uint64_t offset, uint64_t size, const uint8_t **bytes,
                             petal_error *error)
{
    return pt_read_window_get(&self->window, offset, (size_t)size, self->source->file_size, read_source,
                              self->source, bytes, error);
}

static petal_status damaged(const pt_table *table, uint64_t offset, petal_error *error)
{
    return pt_error_set(error, PETAL_CORRUPT, "%s/%s: damaged at offset %" PRIu64,
                        table->table_set->folder->path, pt_table_name(table), offset);
}

static petal_status write_output(copier *self, petal_error *error)
{
    TRY(pt_buffer_check(&self->output, error));
    TRY(pt_file_append(&self->file, pt_buffer_slice(&self->output), error));
    pt_buffer_clear(&self->output);
    return PETAL_OK;
}

static petal_status take_file_header(copier *self, petal_error *error)
{
    const uint8_t *found = NULL;
    uint8_t header[PT_FILE_HEADER_SIZE];
    TRY(bytes_at(self, 0, sizeof header, &found, error));
    pt_file_header_encode(self->source->id, header);
    if (memcmp(found, header, sizeof header) != 0)
        return damaged(self->source, 0, error);
    if (self->copy) {
        pt_file_header_encode(self->copy->id, header);
        pt_buffer_append(&self->output, pt_slice(header, sizeof header));
    }
    return PETAL_OK;
}

/* Takes the frame at `*offset`, which must end by `end`, and moves past it. */
static petal_status take_frame(copier *self, uint64_t *offset, uint64_t end, petal_error *error)
{
    const uint8_t *bytes = NULL;
    pt_frame frame;
    TRY(bytes_at(self, *offset, PT_FRAME_HEADER_SIZE, &bytes, error));
    const pt_handle place = {*offset, pt_frame_claimed_size(bytes)};
    if (!pt_handle_fits(place, end))
        return damaged(self->source, place.offset, error);
    TRY(bytes_at(self, place.offset, place.size, &bytes, error));
    if (pt_frame_decode(pt_slice(bytes, (size_t)place.size), self->source->id, place.offset, &frame, NULL) !=
        PETAL_OK)
        return damaged(self->source, place.offset, error);
    self->digest = pt_identity_add_frame(self->digest, bytes, place.size);
    *offset += place.size;
    if (!self->copy)
        return PETAL_OK;

    const petal_slice sealed = pt_slice(bytes, (size_t)place.size - sizeof(uint64_t));
    pt_buffer_append(&self->output, sealed);
    pt_buffer_append_u64(&self->output,
                         pt_hash_seeded(sealed, pt_checksum_seed(self->copy->id, place.offset)));
    return self->output.size >= WRITE_SIZE ? write_output(self, error) : PETAL_OK;
}

static petal_status take_tail(copier *self, pt_handle properties, petal_error *error)
{
    pt_table *source = self->source;
    const uint8_t *bytes = NULL;
    pt_handle found;
    TRY(bytes_at(self, properties.offset, properties.size + PT_FOOTER_SIZE, &bytes, error));
    TRY(pt_table_confirm_from(source, bytes, error));
    if (pt_footer_decode(bytes + properties.size, source->id, source->file_size, &found, NULL) != PETAL_OK)
        return damaged(source, properties.offset + properties.size, error);
    if (source->properties.identity && source->properties.identity != self->digest)
        return pt_table_blame(source, pt_error_set(error, PETAL_CORRUPT, PT_MIXED_TABLE), PT_FRAME_PROPERTIES,
                              properties.offset, error);
    if (!self->copy)
        return PETAL_OK;
    pt_tail_encode(&self->output, self->copy->id, properties.offset,
                   pt_buffer_slice(&source->property_bytes));
    TRY(write_output(self, error));
    return pt_file_finish(&self->file, error);
}

static petal_status take_all(copier *self, petal_error *error)
{
    const pt_handle properties = pt_table_properties_place(self->source);
    if (properties.offset <= PT_FILE_HEADER_SIZE)
        return damaged(self->source, 0, error);
    TRY(take_file_header(self, error));
    for (uint64_t offset = PT_FILE_HEADER_SIZE; offset < properties.offset;)
        TRY(take_frame(self, &offset, properties.offset, error));
    return take_tail(self, properties, error);
}

static petal_status run(copier *self, petal_error *error)
{
    const petal_status status = take_all(self, error);
    pt_file_close(&self->file);
    pt_buffer_deinit(&self->output);
    pt_buffer_deinit(&self->window.bytes);
    return status;
}

petal_status pt_table_copy(pt_table *source, pt_table *copy, petal_error *error)
{
    copier self = {.source = source, .copy = copy};
    TRY(pt_file_open(&self.file, copy->table_set->folder, pt_table_name(copy), PT_OPEN_CREATE, error));
    copy->disposable = true;
    return run(&self, error);
}

petal_status pt_table_digest(pt_table *table, uint64_t *digest, petal_error *error)
{
    copier self = {.source = table};
    const petal_status status = run(&self, error);
    *digest = self.digest;
    return status;
}
