#include "repair/salvage.h"

#include "base/alloc.h"

/* Whether the current gap lies among the large values of the block just opened, and so holds no entries. */
static bool gap_is_in_values(pt_salvage *self)
{
    petal_status status = pt_block_first(&self->block, NULL);
    while (status == PETAL_OK && !self->block.entry.large)
        status = pt_block_next(&self->block, NULL);
    return status == PETAL_OK && self->block.large.frame.offset <= self->gap_offset;
}

/* To the first entry of the next data block. PETAL_CORRUPT for damage that may have been one. */
static petal_status enter_block(pt_salvage *self, petal_error *error)
{
    const uint64_t data_end = self->properties ? self->properties->top_index.offset : UINT64_MAX;
    for (;;) {
        pt_extent extent;
        TRY(pt_frame_scanner_next(&self->scanner, &extent, error));
        if (!self->in_gap)
            self->gap_offset = extent.place.offset;
        if (extent.kind == PT_EXTENT_DAMAGE && self->scanner.offset > PT_FILE_HEADER_SIZE &&
            extent.place.offset < data_end)
            return PETAL_CORRUPT;
        if (extent.kind == PT_EXTENT_FRAME && extent.frame.kind == PT_FRAME_DATA) {
            petal_slice raw;
            TRY(pt_frame_scanner_unpack(&self->scanner, &extent.frame, &raw, error));
            TRY(pt_block_open_data(&self->block, raw, NULL, self->ingest_sequence, error));
            self->in_gap = self->in_gap && !gap_is_in_values(self);
            self->in_block = true;
            return pt_block_first(&self->block, error);
        }
    }
}

static bool belongs(const pt_salvage *self, const pt_entry *entry)
{
    const pt_properties *properties = self->properties;
    const pt_entry last = {.key = pt_buffer_slice(&self->last_key), .sequence = self->last_sequence};
    if (entry->sequence == 0 || (self->entries && pt_entry_compare(&last, entry) >= 0))
        return false;
    /* Otherwise the new table might not fit in the old one's place. */
    return !properties || (pt_slice_compare(properties->smallest, entry->key) <= 0 &&
                           pt_slice_compare(entry->key, properties->largest) <= 0 &&
                           properties->smallest_sequence <= entry->sequence &&
                           entry->sequence <= properties->largest_sequence);
}

static petal_status end_gap(pt_salvage *self, petal_slice next_key, petal_error *error)
{
    if (self->in_gap && self->properties) {
        pt_buffer_append_length_prefixed(&self->gaps, self->entries ? pt_buffer_slice(&self->last_key)
                                                                    : self->properties->smallest);
        pt_buffer_append_length_prefixed(&self->gaps, next_key);
    }
    self->in_gap = false;
    return pt_buffer_check(&self->gaps, error);
}

static petal_status finish(pt_salvage *self, petal_error *error)
{
    pt_frame_scanner_close(&self->scanner);
    if (self->properties) {
        self->in_gap = self->in_gap || self->scanner.size < self->properties->top_index.offset;
        TRY(end_gap(self, self->properties->largest, error));
    }
    return PETAL_NOT_FOUND;
}

static petal_status take_value(pt_salvage *self, petal_error *error)
{
    pt_entry *entry = &self->entry;
    *entry = self->block.entry;
    if (!entry->large)
        return PETAL_OK;
    petal_error cause;
    const petal_status status =
        pt_frame_scanner_read_value(&self->scanner, entry->large, &entry->value, &cause);
    entry->large = NULL;
    if (status != PETAL_CORRUPT)
        return status == PETAL_OK ? status : pt_error_copy(error, &cause);
    *entry = (pt_entry){.key = entry->key, .sequence = entry->sequence, .kind = PT_DELETE};
    pt_findings_add_risk(self->findings, self->scanner.own_name.text, entry->key, entry->key,
                         "a large value is lost: unless the key was written again, it is now absent");
    return PETAL_OK;
}

static petal_status salvage_next(pt_cursor *cursor, petal_error *error)
{
    pt_salvage *self = (pt_salvage *)cursor;
    const pt_entry *entry = &self->block.entry;
    for (;;) {
        const uint64_t offset = self->scanner.offset;
        const bool was_in_block = self->in_block;
        const petal_status status =
            was_in_block ? pt_block_next(&self->block, error) : enter_block(self, error);
        if (status == PETAL_OK && belongs(self, entry))
            break;
        if (status == PETAL_NOT_FOUND && !was_in_block)
            return finish(self, error);
        if (status == PETAL_CORRUPT
                ? !was_in_block && self->scanner.offset == offset /* The file is changing. */
                : status != PETAL_OK && status != PETAL_NOT_FOUND)
            return status;
        self->in_gap = self->in_gap || status != PETAL_NOT_FOUND;
        self->in_block = status == PETAL_OK;
    }
    TRY(end_gap(self, entry->key, error));
    self->entries++;
    self->tombstones += entry->kind == PT_DELETE;
    self->expiring += entry->kind == PT_PUT_EXPIRING;
    self->last_sequence = entry->sequence;
    TRY(pt_buffer_set(&self->last_key, entry->key, error));
    return take_value(self, error);
}

static petal_status salvage_start(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    (void)key;
    pt_salvage *self = (pt_salvage *)cursor;
    if (self->properties)
        self->ingest_sequence = self->properties->ingest_sequence;
    else
        TRY(pt_frame_scanner_find_ingest_sequence(&self->scanner, &self->ingest_sequence, error));
    return salvage_next(cursor, error);
}

static void salvage_free(pt_cursor *cursor)
{
    pt_salvage *self = (pt_salvage *)cursor;
    pt_frame_scanner_close(&self->scanner);
    pt_block_cursor_deinit(&self->block);
    pt_buffer_deinit(&self->last_key);
    pt_buffer_deinit(&self->gaps);
    pt_free(self);
}

petal_status pt_salvage_new(const pt_verifier *verifier, pt_file_id id, const pt_properties *properties,
                            pt_salvage **out, petal_error *error)
{
    static const pt_cursor_calls calls = {.seek = salvage_start, .next = salvage_next, .free = salvage_free};
    pt_frame_scanner scanner;
    const petal_status status = pt_frame_scanner_open(&scanner, &verifier->folder, id, error);
    if (status != PETAL_NOT_FOUND)
        TRY(status);
    if (pt_verifier_is_impostor(verifier, id))
        scanner.size = 0; /* Its entries are from another history, so it counts as missing. */
    pt_salvage *self = pt_alloc_zeroed(1, sizeof *self);
    if (!self)
        return pt_error_no_memory(error);
    self->cursor = (pt_cursor){.calls = &calls, .entry = &self->entry};
    self->findings = verifier->findings;
    self->properties = properties;
    self->scanner = scanner;
    pt_block_cursor_init(&self->block);
    *out = self;
    return PETAL_OK;
}
