#include "table/prefix_window.h"

/* Only prefixes that end in many zero bytes bring so many short keys with them. */
#define MAX_HASHES (2 * PETAL_MAX_WINDOW_PREFIXES)

void pt_prefix_window_deinit(pt_prefix_window *window)
{
    pt_buffer_deinit(&window->hashes);
    pt_buffer_deinit(&window->prefix);
}

static size_t hash_count(const pt_prefix_window *window)
{
    return PT_ARRAY_COUNT(&window->hashes, uint64_t);
}

static void add_hash(pt_prefix_window *window, uint64_t hash)
{
    PT_ARRAY_PUSH(&window->hashes, uint64_t, &hash);
}

/* Adds to a prefix as to a big-endian number. False if that overflows. */
static bool advance(pt_buffer *prefix, unsigned amount)
{
    for (size_t i = prefix->size; amount && i-- > 0; amount >>= 8) {
        amount += prefix->data[i];
        prefix->data[i] = (uint8_t)amount;
    }
    return amount == 0;
}

/* To the lower bound, cut or padded with zeros to a prefix's length. */
static petal_status go_to_first_prefix(pt_prefix_window *window, petal_error *error)
{
    const size_t length = (size_t)window->rule.length;
    const petal_slice lower = window->bounds->lower;
    pt_buffer_clear(&window->prefix);
    if (!pt_buffer_reserve(&window->prefix, length))
        return pt_error_no_memory(error);
    memset(window->prefix.data, 0, length);
    pt_store_bytes(window->prefix.data, pt_slice(lower.data, PT_MIN(lower.size, length)));
    window->prefix.size = length;
    return PETAL_OK;
}

/* A short key sorts just before the prefix that is that key padded with zeros. */
static void add_short_keys(pt_prefix_window *window)
{
    const uint8_t *bytes = window->prefix.data;
    for (size_t size = window->prefix.size;
         size > 0 && bytes[size - 1] == 0 && hash_count(window) <= MAX_HASHES; size--)
        if (pt_bounds_contain(window->bounds, pt_slice(bytes, size - 1)))
            add_hash(window, pt_hash(pt_slice(bytes, size - 1)));
}

static petal_status list_by_length(pt_prefix_window *window, petal_error *error)
{
    pt_buffer *prefix = &window->prefix;
    TRY(go_to_first_prefix(window, error));
    if (advance(prefix, PETAL_MAX_WINDOW_PREFIXES) &&
        pt_bounds_end_after(window->bounds, pt_buffer_slice(prefix)))
        return PETAL_OK;
    TRY(go_to_first_prefix(window, error));
    do {
        add_short_keys(window);
        if (!pt_bounds_end_after(window->bounds, pt_buffer_slice(prefix)))
            break;
        add_hash(window, pt_prefix_hash(pt_buffer_slice(prefix)));
    } while (advance(prefix, 1));
    window->is_narrow = hash_count(window) <= MAX_HASHES;
    return PETAL_OK;
}

static petal_status list_by_delimiter(pt_prefix_window *window, petal_error *error)
{
    const pt_bounds *bounds = window->bounds;
    petal_slice prefix;
    if (!pt_prefix_of(window->rule, bounds->lower, &prefix))
        return PETAL_OK;
    pt_bounds all;
    TRY(pt_bounds_of_prefix(prefix, &window->prefix, &all, error));
    window->is_narrow = !all.has_upper || !pt_bounds_end_after(bounds, all.upper);
    add_hash(window, pt_prefix_hash(prefix));
    return PETAL_OK;
}

static petal_status list_hashes(pt_prefix_window *window, pt_prefix_rule rule, petal_error *error)
{
    window->rule = rule;
    window->is_narrow = false;
    pt_buffer_clear(&window->hashes);
    petal_status status = rule.delimiter ? list_by_delimiter(window, error) : list_by_length(window, error);
    if (status == PETAL_OK)
        status = pt_buffer_check(&window->hashes, error);
    if (status != PETAL_OK)
        window->rule = (pt_prefix_rule){0};
    return status;
}

petal_status pt_prefix_window_ask(pt_prefix_window *window, pt_table *table, bool *maybe, petal_error *error)
{
    const pt_prefix_rule rule = table->properties.prefix;
    *maybe = true;
    if ((!rule.length && !rule.delimiter) || rule.length > PETAL_MAX_KEY_SIZE || !pt_table_has_filter(table))
        return PETAL_OK;
    if (rule.length != window->rule.length || rule.delimiter != window->rule.delimiter)
        TRY(list_hashes(window, rule, error));
    if (!window->is_narrow)
        return PETAL_OK;

    TRY(pt_table_load_filter(table, error));
    const pt_filter *filter = pt_table_filter(table);
    const uint64_t *hashes = PT_ARRAY(&window->hashes, const uint64_t);
    for (size_t i = 1; i < hash_count(window); i++)
        pt_filter_prefetch(filter, hashes[i]);
    for (size_t i = 0; i < hash_count(window); i++)
        if (pt_filter_may_contain(filter, hashes[i]))
            return PETAL_OK;
    *maybe = false;
    pt_counts_add(&table->counts, PT_NO_SLOT, PT_PREFIX_SKIPS, 1);
    return PETAL_OK;
}
