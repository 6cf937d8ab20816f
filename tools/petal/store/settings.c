#include "store/settings.h"

#include "cli/encoding.h"
#include "cli/number.h"
#include "cli/verb.h"
#include "system/system.h"

#include <ctype.h>
#include <inttypes.h>

_Static_assert(COUNT_OF(FLAGS(SETTING_FLAGS)) == SETTINGS + 1, "SETTING_FLAGS lists every setting");

/* The choices are in the order of their enums, whose zero is "default". */
const flag setting_flags[SETTINGS] = {
    [SETTING_FILTER] = {"filter", FLAG_CHOICE, "bloom|ribbon|none",
                        .help = "Setting: the kind of filter; bloom by default"},
    [SETTING_BITS] = {"bits", FLAG_NUMBER, "N",
                      .help = "Setting: filter bits per key, 1 to 24; 10 by default"},
    [SETTING_FILTER_BUDGET] =
        {"filter-budget", FLAG_CHOICE, "shared|uniform",
         .help = "Setting: divide the bits among the runs by their sizes, or equally; shared by default"},
    [SETTING_PREFIX_LENGTH] = {"prefix-length", FLAG_TEXT, "N",
                               .help = "Setting: also filter each key's first N bytes; none by default"},
    [SETTING_PREFIX_DELIMITER] =
        {"prefix-delimiter", FLAG_TEXT, "CHAR",
         .help = "Setting: or each key up to this byte, such as : or 0x00; none by default"},
    [SETTING_MEMTABLE_SIZE] = {"memtable-size", FLAG_SIZE, "SIZE",
                               .help = "Setting: the write buffer, 1KiB to 16GiB; 32MiB by default"},
    [SETTING_BLOCK_SIZE] = {"block-size", FLAG_SIZE, "SIZE",
                            .help = "Setting: the size of a data block, 64 to 1MiB; 4KiB by default"},
    [SETTING_COMPRESSION] = {"compression", FLAG_CHOICE, "lz4|none|zstd",
                             .help = "Setting: how blocks are compressed; lz4 by default"},
};

static petal_status parse_size_within(const char *text, uint64_t least, uint64_t most, uint64_t *size,
                                      petal_error *error)
{
    TRY(parse_size(text, size, error));
    if (*size < least || *size > most)
        return fail_usage(error, "%s is out of range; give %s to %s", text, format_size(least).text,
                          format_size(most).text);
    return PETAL_OK;
}

static petal_status parse_delimiter(const char *text, uint32_t *delimiter, petal_error *error)
{
    const size_t length = strlen(text);
    const bool is_hex = length == 4 && (strncasecmp(text, "0x", 2) == 0 || strncmp(text, "\\x", 2) == 0);
    if (length == 1)
        *delimiter = (uint8_t)*text;
    else if (strcasecmp(text, "tab") == 0)
        *delimiter = '\t';
    else if (is_hex && hex_digit_value(text[2]) >= 0 && hex_digit_value(text[3]) >= 0)
        *delimiter = (uint32_t)(16 * hex_digit_value(text[2]) + hex_digit_value(text[3]));
    else
        return fail_usage(error,
                          "%s is not one byte; give a character such as :, a code such as 0x00, or none",
                          format_quoted(petal_str(text)).text);
    *delimiter = *delimiter ? *delimiter : PETAL_ZERO_BYTE;
    return PETAL_OK;
}

/* The two prefix settings are one choice: "none" for either turns prefix filters off, unless the other is
 * set. */
static petal_status parse_prefix(setting which, const char *text, petal_options *options, petal_error *error)
{
    const bool is_length = which == SETTING_PREFIX_LENGTH;
    if (strcasecmp(text, "none") == 0 || strcasecmp(text, "off") == 0 ||
        (is_length && strcmp(text, "0") == 0)) {
        if (!options->prefix_length && !options->prefix_delimiter)
            options->prefix_length = PETAL_NO_PREFIX;
        return PETAL_OK;
    }
    if (options->prefix_length == PETAL_NO_PREFIX)
        options->prefix_length = 0;
    if (is_length ? options->prefix_delimiter : options->prefix_length)
        return fail_usage(error, "a prefix has a length or a delimiter, not both; give one of them");
    if (!is_length)
        return parse_delimiter(text, &options->prefix_delimiter, error);
    uint64_t length = 0;
    TRY(parse_count(text, &length, error));
    if (length == 0 || length > PETAL_MAX_KEY_SIZE)
        return fail_usage(error, "%s is out of range; give 1 to %zu, or none", text, PETAL_MAX_KEY_SIZE);
    options->prefix_length = (uint32_t)length;
    return PETAL_OK;
}

static petal_status parse_value(setting which, const char *text, petal_options *options, petal_error *error)
{
    uint64_t number = 0;
    if (setting_flags[which].type == FLAG_CHOICE)
        TRY(parse_choice(setting_flags[which].value_name, text, &number, error));
    switch (which) {
    case SETTING_FILTER:
        options->filter = (petal_filter_kind)(number + 1);
        return PETAL_OK;
    case SETTING_FILTER_BUDGET:
        options->filter_budget = (petal_filter_budget)(number + 1);
        return PETAL_OK;
    case SETTING_COMPRESSION:
        options->compression = (petal_compression)(number + 1);
        return PETAL_OK;
    case SETTING_BITS:
        TRY(parse_number(text, &options->filter_bits_per_key, error));
        if (options->filter_bits_per_key < 1 || options->filter_bits_per_key > 24)
            return fail_usage(error, "%s is out of range; give 1 to 24, or set filter to none", text);
        return PETAL_OK;
    case SETTING_MEMTABLE_SIZE:
        return parse_size_within(text, 1 << 10, UINT64_C(16) << 30, &options->memtable_size, error);
    case SETTING_BLOCK_SIZE:
        TRY(parse_size_within(text, 64, 1 << 20, &number, error));
        options->block_size = (uint32_t)number;
        return PETAL_OK;
    default:
        return parse_prefix(which, text, options, error);
    }
}

static petal_status parse_setting(setting which, const char *dashes, const char *text, petal_options *options,
                                  petal_error *error)
{
    const petal_status status = parse_value(which, text, options, error);
    if (status != PETAL_OK)
        error_prepend(error, "%s%s: ", dashes, setting_flags[which].name);
    return status;
}

petal_status settings_from_flags(const arguments *args, petal_options *options, petal_error *error)
{
    for (setting which = 0; which < SETTINGS; which++)
        if (flag_given(args, &setting_flags[which]))
            TRY(parse_setting(which, "--", flag_text(args, &setting_flags[which], ""), options, error));
    return PETAL_OK;
}

petal_status setting_assign(const char *assignment, petal_options *options, petal_error *error)
{
    const size_t length = strcspn(assignment, "=");
    char name[32] = "";
    for (size_t i = 0; i < length && i + 1 < sizeof name; i++)
        name[i] = (char)(assignment[i] == '_' ? '-' : tolower((unsigned char)assignment[i]));
    suggestion guess = {.typed =
                            strcmp(name, "filter-bits-per-key") == 0 ? "bits" : name}; /* Its name in C. */
    for (setting which = 0; which < SETTINGS; which++) {
        const flag *known = &setting_flags[which];
        if (strcmp(guess.typed, known->name) == 0 && assignment[length] == '=')
            return parse_setting(which, "", assignment + length + 1, options, error);
        if (strcmp(guess.typed, known->name) == 0)
            return fail_usage(error, "%s needs a value: %s=%s", known->name, known->name, known->value_name);
        suggestion_offer(&guess, known->name);
    }
    const phrase typed = format_quoted(slice_of(assignment, length));
    if (guess.best)
        return fail_usage(error, "unknown setting %s; did you mean %s?", typed.text, guess.best);
    return fail_usage(error, "unknown setting %s; \"petal config DB\" lists them", typed.text);
}

static phrase choice_text(setting which, unsigned value)
{
    const char *choice = setting_flags[which].value_name;
    for (; value > 1 && strchr(choice, '|'); value--)
        choice = strchr(choice, '|') + 1;
    return phrase_of("%.*s", (int)strcspn(choice, "|"), choice);
}

static phrase delimiter_text(uint32_t delimiter)
{
    return delimiter > ' ' && delimiter <= '~' ? phrase_of("%c", (char)delimiter)
                                               : phrase_of("0x%02" PRIx32, delimiter % PETAL_ZERO_BYTE);
}

static bool has_prefix_length(const petal_options *options)
{
    return options->prefix_length && options->prefix_length != PETAL_NO_PREFIX;
}

phrase setting_text(setting which, const petal_options *options)
{
    const phrase none = {"none"};
    switch (which) {
    case SETTING_FILTER:
        return choice_text(which, options->filter);
    case SETTING_FILTER_BUDGET:
        return choice_text(which, options->filter_budget);
    case SETTING_COMPRESSION:
        return choice_text(which, options->compression);
    case SETTING_BITS:
        return phrase_of("%.15g", options->filter_bits_per_key);
    case SETTING_MEMTABLE_SIZE:
        return format_exact_size(options->memtable_size);
    case SETTING_BLOCK_SIZE:
        return format_exact_size(options->block_size);
    case SETTING_PREFIX_LENGTH:
        return has_prefix_length(options) ? phrase_of("%" PRIu32, options->prefix_length) : none;
    default:
        return options->prefix_delimiter ? delimiter_text(options->prefix_delimiter) : none;
    }
}

void settings_json(json *out, const char *name, const petal_options *options)
{
    json_open_object(out, name);
    json_text(out, "filter", setting_text(SETTING_FILTER, options).text);
    json_number(out, "bits", options->filter_bits_per_key);
    json_text(out, "filter_budget", setting_text(SETTING_FILTER_BUDGET, options).text);
    json_count_if(out, "prefix_length", has_prefix_length(options), options->prefix_length);
    const phrase delimiter = setting_text(SETTING_PREFIX_DELIMITER, options);
    json_text(out, "prefix_delimiter", options->prefix_delimiter ? delimiter.text : NULL);
    json_count(out, "memtable_size", options->memtable_size);
    json_count(out, "block_size", options->block_size);
    json_text(out, "compression", setting_text(SETTING_COMPRESSION, options).text);
    json_close(out);
}
