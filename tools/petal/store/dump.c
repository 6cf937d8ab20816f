#include "cli/encoding.h"
#include "cli/format.h"
#include "cli/output.h"
#include "cli/store.h"
#include "input/key_file.h"
#include "input/names.h"
#include "store/entry.h"
#include "store/keys.h"
#include "verbs.h"

#include <ctype.h>

static const flag dump_format_flag = {"format", FLAG_CHOICE, FORMAT_NAMES,
                                      .help =
                                          "What to write; jsonl by default, which alone keeps everything"};

typedef struct dumping {
    file_format format;
    json out;
    buffer cell;
    /* What the format could not keep. */
    uint64_t formulas, not_text, expiries, not_lines, blank_keys;
} dumping;

/* Digits, with a sign and a point: -5 is no formula. */
static bool is_plain_number(petal_slice cell)
{
    const char *text = cell.data;
    size_t points = 0;
    for (size_t i = 1; i < cell.size; i++)
        if (!isdigit((unsigned char)text[i]) && (text[i] != '.' || points++ > 0))
            return false;
    return text[0] == '-' && cell.size > 1 + points;
}

/* A spreadsheet may drop spaces, control characters and quotes before it looks at the first character. */
static bool could_run_as_formula(petal_slice cell)
{
    const unsigned char *text = cell.data;
    size_t start = 0;
    while (start < cell.size && (text[start] <= ' ' || text[start] == '"'))
        start++;
    if (start == cell.size || is_plain_number(cell))
        return false;
    return text[0] == '\t' || text[0] == '\r' || strchr("=+-@", text[start]);
}

/* A spreadsheet that is set to another delimiter than the file's finds a cell's quotes in the middle of a
 * field, and ignores them. It then starts a new cell after its own delimiter, and a new row after a line
 * break. This gives the text from `offset` that such a spreadsheet could take for one cell. */
static petal_slice piece_at(const dumping *run, petal_slice cell, size_t offset)
{
    const char *breaks = run->format == FORMAT_CSV ? ";\t\r\n" : ";,\r\n";
    const char *text = (const char *)cell.data + offset;
    size_t size = 0;
    while (offset + size < cell.size && (!text[size] || !strchr(breaks, text[size])))
        size++;
    return slice_of(text, size);
}

/* Appends a cell with its quotes doubled, and a ' wherever a formula could start. Returns whether one could.
 */
static bool append_as_text(const dumping *run, petal_slice cell, buffer *out)
{
    bool guarded = false;
    for (size_t offset = 0; offset < cell.size;) {
        const petal_slice piece = piece_at(run, cell, offset);
        if (could_run_as_formula(offset == 0 ? cell : piece)) {
            buffer_append_byte(out, '\'');
            guarded = true;
        }
        for (const size_t end = offset + piece.size + 1; offset < end && offset < cell.size; offset++) {
            const char byte = ((const char *)cell.data)[offset];
            if (byte == '"')
                buffer_append_byte(out, byte);
            buffer_append_byte(out, byte);
        }
    }
    return guarded;
}

static void print_cell(dumping *run, petal_slice cell, const char *after)
{
    if (output_is_hex()) {
        print_data(cell);
        print("%s", after);
        return;
    }
    buffer_set(&run->cell, petal_str("\""));
    const bool is_formula = append_as_text(run, cell, &run->cell);
    buffer_append_byte(&run->cell, '"');
    const bool quoted = is_formula || holds_any(cell, "\",;\t\r\n") || text_trim(cell).size < cell.size;
    run->formulas += is_formula;
    run->not_text += !utf8_is_valid(cell);
    print_text(quoted ? buffer_slice(&run->cell) : cell);
    print_exact(petal_str(after));
}

/* Not before the store has opened, so that a failure leaves stdout empty. */
static void print_header_once(dumping *run)
{
    if (run->cell.data || (run->format != FORMAT_CSV && run->format != FORMAT_TSV))
        return;
    (void)buffer_reserve(&run->cell, 0);
    print("key%svalue\n", run->format == FORMAT_CSV ? "," : "\t");
}

static void dump_entry(void *context, const petal_iter *iter)
{
    dumping *run = context;
    const entry item = entry_at(iter);
    if (run->format == FORMAT_JSONL) {
        json_open_object(&run->out, NULL);
        entry_json(&run->out, &item, true);
        json_close(&run->out);
        return;
    }
    run->expiries += item.expires_at != 0;
    if (run->format == FORMAT_LINES) {
        run->not_lines += !output_is_hex() && (holds_any(item.key, "\r\n") || text_trim(item.key).size == 0);
        entry_print(&item, (entry_parts){.key = true});
        return;
    }
    run->blank_keys += item.key.size == 0 ||
                       (!output_is_hex() && text_trim(item.key).size == 0 && text_trim(item.value).size == 0);
    print_header_once(run);
    print_cell(run, item.key, run->format == FORMAT_CSV ? "," : "\t");
    print_cell(run, item.value, "\n");
}

static void note_loss(uint64_t count, const char *noun, const char *what)
{
    if (count > 0)
        note("%s %s; --format jsonl keeps everything", format_counted(count, noun).text, what);
}

static petal_status dump(const arguments *args, petal_error *error)
{
    TRY(flags_exclude(args, &dump_format_flag, FLAGS(&json_flag), error));
    dumping run = {.format = (file_format)flag_count(args, &dump_format_flag, FORMAT_JSONL)};
    range_scan range = {
        .limit = UINT64_MAX, .keys_only = run.format == FORMAT_LINES, .visit = dump_entry, .context = &run};
    const petal_status status = range_scan_run(args, &range, error);
    if (status == PETAL_OK) {
        print_header_once(&run);
        note_loss(run.formulas, "cell",
                  "got a ', which load will keep, so that no spreadsheet runs a formula");
        note_loss(run.blank_keys, "row",
                  "cannot be loaded back, since the key is empty or the whole row is blank");
        note_loss(run.not_text, "cell",
                  "held bytes that are not UTF-8, which load takes only with --encoding bytes");
        note_loss(run.not_lines, "key", "cannot be read back, being blank or more than one line");
        note_loss(run.expiries, "expiry time", "had no place in this format");
    }
    json_deinit(&run.out);
    buffer_deinit(&run.cell);
    return status;
}

const verb dump_verb = {
    .name = "dump",
    .operands = "DB",
    .summary = "Write a store out as JSON Lines, CSV or TSV",
    .details =
        "Each line is {\"key\", \"value\"}, with key_base64 or value_base64 for bytes that are not UTF-8, "
        "and expires_at for a key that expires. load gives back exactly the same keys and values, and the "
        "times rounded up to a second.\n"
        "CSV and TSV are for spreadsheets: a cell that one would run as a formula is written as text. The "
        "format \"lines\" is the keys alone.",
    .json = "As for scan. It is the default format.",
    .example = "petal dump words.db > words.jsonl\n"
               "petal dump words.db --prefix plum --format csv > plums.csv",
    .flags = FLAGS(&dump_format_flag, RANGE_FLAGS, &mapped_flag, &hex_flag, &json_flag),
    .run = dump,
};
