#include "inspect/layout.h"

#include "base/alloc.h"
#include "inspect/layout_table.h"
#include "inspect/layout_wal.h"
#include "os/primitives.h"

#define MAGIC_SIZE 8

_Static_assert(sizeof(petal_file_info) == 4 * 8, "no hidden padding");
_Static_assert(sizeof(petal_filter_layout) == (4 * 8) + sizeof(petal_slice), "no hidden padding");
_Static_assert(sizeof(petal_manifest_layout) == (4 * 8) + (2 * sizeof(void *)), "no hidden padding");
_Static_assert(sizeof(petal_part) == (11 * 8) + (5 * sizeof(petal_slice)), "no hidden padding");
_Static_assert(sizeof(petal_entry) == (5 * 8) + (2 * sizeof(petal_slice)), "no hidden padding");
_Static_assert((int)PETAL_FILE_LOG == PT_FILE_WAL && (int)PETAL_FILE_MANIFEST == PT_FILE_MANIFEST,
               "one order for the kinds of file");

/* ---- Opening ---- */

static petal_status open_folder(petal_layout *layout, const pt_vfs *vfs, const char *path, petal_error *error)
{
    TRY(pt_buffer_set(&layout->path, pt_slice(path, strlen(path) + 1), error));
    char *copy = (char *)layout->path.data;
    char *name = copy;
    for (char *slash = NULL; (slash = strpbrk(name, PT_PATH_SEPARATORS)) != NULL;)
        name = slash + 1;
    layout->name = name;
    const char first = *name;
    *name = '\0'; /* The folder keeps its last slash, which a root needs. */
    const petal_status status = pt_folder_open(&layout->folder, vfs, *copy ? copy : ".", false, error);
    *name = first;
    return status;
}

static bool kind_from_magic(const uint8_t *start, pt_file_kind *kind)
{
    for (*kind = PT_FILE_TABLE; *kind <= PT_FILE_MANIFEST; (*kind)++) {
        uint8_t sound[PT_FILE_HEADER_SIZE];
        pt_file_header_encode((pt_file_id){*kind, 0, 0}, sound);
        if (memcmp(start, sound, MAGIC_SIZE) == 0)
            return true;
    }
    return false;
}

/* Every checksum is seeded with the file's id, so a good guess at a damaged one opens up the rest of the
 * file. A wrong guess does no harm: nothing passes. */
static petal_status guess_file_id(petal_layout *layout, const uint8_t *start, petal_error *error)
{
    pt_file_id id = {PT_FILE_MANIFEST, 0, pt_load_u64(start + MAGIC_SIZE + 8)};
    if (!pt_file_name_parse(layout->name, &id) && strcmp(layout->name, PT_MANIFEST_NAME) != 0 &&
        !kind_from_magic(start, &id.kind))
        return pt_error_set(error, PETAL_INVALID, "%s/%s is not a table, a log or a manifest",
                            layout->folder.path, layout->name);
    pt_file_id beside;
    const petal_status status = pt_file_header_read(&layout->folder, PT_MANIFEST_NAME, &beside, NULL);
    id.store_id = status == PETAL_OK ? beside.store_id : pt_load_u64(start + MAGIC_SIZE);
    layout->id = id;
    return PETAL_OK;
}

/* Their tables are named as ours are, and end in these numbers. */
static petal_status check_not_foreign(const petal_layout *layout, uint64_t size, petal_error *error)
{
    uint8_t end[MAGIC_SIZE] = {0};
    if (size >= sizeof end)
        TRY(pt_folder_read(&layout->folder, layout->name, size - sizeof end, end, sizeof end, error));
    if (pt_load_u64(end) != UINT64_C(0x88e241b785f4cff7) && pt_load_u64(end) != UINT64_C(0xdb4775248b80fb57))
        return PETAL_OK;
    return pt_error_set(
        error, PETAL_INVALID,
        "%s/%s is a table of RocksDB or LevelDB, not of Petal; sst_dump shows it, and \"Moving from "
        "another store\" in the manual says how to load its keys",
        layout->folder.path, layout->name);
}

static petal_status open_file(petal_layout *layout, const pt_vfs *vfs, const char *path, petal_error *error)
{
    uint64_t size = 0;
    uint8_t start[PT_FILE_HEADER_SIZE] = {0};
    TRY(open_folder(layout, vfs, path, error));
    TRY(pt_folder_file_size(&layout->folder, layout->name, &size, error));
    const size_t start_size = (size_t)PT_MIN(size, sizeof start);
    if (start_size)
        TRY(pt_folder_read(&layout->folder, layout->name, 0, start, start_size, error));

    const petal_status status = pt_file_header_decode(pt_slice(start, start_size), &layout->id, error);
    if (status == PETAL_UNSUPPORTED)
        return pt_error_in_file(error, status, &layout->folder, layout->name);
    layout->header_is_sound = status == PETAL_OK;
    if (!layout->header_is_sound) {
        TRY(check_not_foreign(layout, size, error));
        TRY(guess_file_id(layout, start, error));
    }

    const pt_file_id id = layout->id;
    layout->file =
        (petal_file_info){id.store_id, id.number, size, (petal_file_kind)id.kind, PT_FORMAT_VERSION};
    layout->scanner =
        (pt_frame_scanner){.folder = &layout->folder, .other_name = layout->name, .id = id, .size = size};
    return id.kind == PT_FILE_WAL
               ? pt_wal_reader_open(&layout->wal, &layout->folder, layout->name, id, size, error)
               : PETAL_OK;
}

petal_status pt_layout_open(const pt_vfs *vfs, const char *path, petal_layout **out, petal_error *error)
{
    if (!out)
        return pt_error_null(error, "out");
    *out = NULL;
    if (!path)
        return pt_error_null(error, "the path");
    petal_layout *layout = pt_alloc_zeroed(1, sizeof *layout);
    if (!layout)
        return pt_error_no_memory(error);
    pt_block_cursor_init(&layout->block);
    const petal_status status = open_file(layout, vfs, path, error);
    if (status == PETAL_OK)
        *out = layout;
    else
        petal_layout_close(layout);
    return status;
}

petal_status petal_layout_open(const char *path, petal_layout **out, petal_error *error)
{
    return pt_layout_open(pt_vfs_system(), path, out, error);
}

void petal_layout_close(petal_layout *layout)
{
    if (!layout)
        return;
    pt_manifest_deinit(&layout->manifest);
    pt_wal_reader_close(&layout->wal);
    pt_range_tombstones_deinit(&layout->ranges);
    pt_block_cursor_deinit(&layout->block);
    pt_frame_scanner_close(&layout->scanner);
    pt_buffer_deinit(&layout->tables);
    pt_buffer_deinit(&layout->first_key);
    pt_buffer_deinit(&layout->last_key);
    pt_buffer_deinit(&layout->path);
    pt_folder_close(&layout->folder);
    pt_free(layout);
}

const petal_file_info *petal_layout_file(const petal_layout *layout)
{
    return layout ? &layout->file : NULL;
}

/* ---- The manifest ---- */

const petal_table_stats *petal_layout_table(const petal_layout *layout, size_t index)
{
    return layout && index < PT_ARRAY_COUNT(&layout->tables, petal_table_stats)
               ? &PT_ARRAY(&layout->tables, const petal_table_stats)[index]
               : NULL;
}

/* One checksum covers all its fields, so it is readable as a whole or not at all. */
static petal_status manifest_part(petal_layout *layout, petal_error *error)
{
    petal_part *part = &layout->part;
    pt_manifest *manifest = &layout->manifest;
    if (layout->ended)
        return PETAL_NOT_FOUND;
    if (part->offset == 0 && layout->header_is_sound) {
        part->size = PT_FILE_HEADER_SIZE;
        return PETAL_OK;
    }
    layout->ended = true;
    part->size = layout->file.size - part->offset;
    if (!layout->header_is_sound)
        return pt_error_set(error, PETAL_CORRUPT, "a bad file header");
    const petal_status status = pt_manifest_read(&layout->folder, layout->name, manifest, error);
    if (status == PETAL_CORRUPT && !manifest->list_failed)
        return pt_error_set(error, PETAL_CORRUPT, "a bad checksum, or impossible fields");
    TRY(status);

    for (size_t i = 0; i < PT_ARRAY_COUNT(&manifest->tables, pt_table_metadata); i++)
        TRY(pt_layout_add_table(layout, &PT_ARRAY(&manifest->tables, pt_table_metadata)[i], error));
    petal_options_init(&layout->settings, sizeof layout->settings);
    pt_settings_export(&manifest->state.settings, &layout->settings);
    layout->state = (petal_manifest_layout){.settings = &layout->settings,
                                            .sequence = manifest->sequence,
                                            .next_number = manifest->state.next_number,
                                            .first_log = manifest->state.first_wal,
                                            .closed_cleanly = manifest->state.closed_cleanly != 0};
    part->kind = PETAL_PART_MANIFEST;
    part->manifest = &layout->state;
    part->has_position = manifest->replica.is_replica;
    part->position = manifest->replica.position;
    return PETAL_OK;
}

/* ---- Parts and entries ---- */

static petal_status next_entry(petal_layout *layout, petal_error *error)
{
    TRY(layout->id.kind == PT_FILE_WAL ? pt_layout_wal_entry(layout) : pt_layout_table_entry(layout, error));
    layout->entries_given++;
    return PETAL_OK;
}

static petal_status read_part(petal_layout *layout, petal_error *error)
{
    petal_part *part = &layout->part;
    TRY(layout->id.kind == PT_FILE_TABLE ? pt_layout_table_part(layout, error)
        : layout->id.kind == PT_FILE_WAL ? pt_layout_wal_part(layout, error)
                                         : manifest_part(layout, error));
    petal_status status;
    while ((status = next_entry(layout, error)) == PETAL_OK) {
        if (layout->entries_given == 1)
            TRY(pt_buffer_set(&layout->first_key, layout->entry.key, error));
        TRY(pt_buffer_set(&layout->last_key, layout->entry.key, error));
        part->first_key = pt_buffer_slice(&layout->first_key);
        part->last_key = pt_buffer_slice(&layout->last_key);
    }
    part->entries = layout->entries_given;
    return status == PETAL_NOT_FOUND ? PETAL_OK : status;
}

static void clear_part(petal_layout *layout, petal_part blank)
{
    layout->part = blank;
    layout->entries_given = 0;
    pt_buffer_clear(&layout->tables);
}

/* A move that went on after a failure would skip the bytes that it had not read. */
static petal_status fail_for_good(petal_layout *layout, petal_error *error)
{
    layout->failed = true;
    return pt_error_copy(error, &layout->problem);
}

petal_status petal_layout_next_part(petal_layout *layout, const petal_part **part, petal_error *error)
{
    if (!layout || !part)
        return pt_error_null(error, layout ? "part" : "the layout");
    *part = NULL;
    if (layout->failed)
        return pt_error_copy(error, &layout->problem);
    clear_part(layout, (petal_part){.offset = layout->part.offset + layout->part.size});
    const petal_status status = read_part(layout, &layout->problem);
    layout->entries_given = 0;
    const uint64_t offset = layout->part.offset;
    const uint64_t size = layout->part.size;
    if (status != PETAL_OK)
        clear_part(layout, (petal_part){.offset = offset, .size = size});
    if (status == PETAL_CORRUPT && (size > 0 || layout->ended)) {
        layout->part.kind = PETAL_PART_DAMAGE;
        layout->part.problem = petal_str(layout->problem.message);
    } else if (status != PETAL_OK) {
        return status == PETAL_NOT_FOUND ? status : fail_for_good(layout, error);
    }
    *part = &layout->part;
    return PETAL_OK;
}

petal_status petal_layout_next_entry(petal_layout *layout, const petal_entry **entry, petal_error *error)
{
    if (!layout || !entry)
        return pt_error_null(error, layout ? "entry" : "the layout");
    *entry = NULL;
    if (layout->failed)
        return pt_error_copy(error, &layout->problem);
    if (layout->entries_given == layout->part.entries)
        return PETAL_NOT_FOUND;
    if (next_entry(layout, &layout->problem) != PETAL_OK ||
        pt_layout_table_value(layout, &layout->problem) != PETAL_OK)
        return fail_for_good(layout, error);
    *entry = &layout->entry;
    return PETAL_OK;
}
