/* The figures as tables: all of them for a terminal, and a few for docs/benchmarks.md. Both are Markdown. */
#include "results.h"

#include <math.h>
#include <string.h>

#define MAX_RATIOS 3
#define MAX_COLUMNS (1 + ENGINE_COUNT + MAX_RATIOS)
#define MAX_LINES (1 + MAX_ROWS * STATE_COUNT)
#define CELL_SIZE 96

/* A column with the best of some peers over one of Petal's modes. */
typedef struct ratio_column {
    const char *heading;
    engine_id ours;
    unsigned peers;
} ratio_column;

typedef struct layout {
    unsigned engines;
    ratio_column ratios[MAX_RATIOS];
} layout;

static const layout beside_peers = {
    BIT(PETAL) | ALL_PEERS,
    {{"best LSM peer ÷ Petal", PETAL, LSM_PEERS}, {"LMDB ÷ Petal", PETAL, BIT(LMDB)}}};
static const layout mapped = {
    BIT(PETAL_MAPPED) | BIT(ROCKSDB_MAPPED),
    {{"best LSM peer ÷ Petal mapped", PETAL_MAPPED, LSM_PEERS | BIT(ROCKSDB_MAPPED)},
     {"LMDB ÷ Petal mapped", PETAL_MAPPED, BIT(LMDB)}}};
static const layout uncompressed = {BIT(PETAL_UNCOMPRESSED),
                                    {{"LMDB ÷ that", PETAL_UNCOMPRESSED, BIT(LMDB)}}};

static const layout double_bits = {BIT(ROCKSDB_20_BITS), {{"that ÷ Petal", PETAL, BIT(ROCKSDB_20_BITS)}}};

static const char *const section_headings[SECTION_COUNT] = {
    [READS] = "Reads from the page cache",
    [DEVICE] = "Reads from the device",
    [WRITES] = "Writes",
    [YCSB] = "YCSB",
    [OTHER_DATA] = "Words, large values and text",
    [LATENCY] = "The slowest calls",
    [FILTERS] = "Wasted reads",
    [SCALE] = "Ten times the keys",
};

/* The first line holds the headings. A column with nothing under its heading is left out. */
typedef struct table {
    char cells[MAX_LINES][MAX_COLUMNS][CELL_SIZE];
    size_t lines; /* Below the headings. */
} table;

const char *format_figure(char out[TEXT_SIZE], double value)
{
    const int magnitude = value > 0 ? (int)floor(log10(value)) : 2;
    const double step = pow(10, magnitude - 2);
    char plain[64];
    snprintf(plain, sizeof plain, "%.*f", magnitude < 2 ? 2 - magnitude : 0, round(value / step) * step);

    const size_t whole = strcspn(plain, ".");
    char *next = out;
    for (size_t i = 0; plain[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *next++ = ',';
        *next++ = plain[i];
    }
    *next = '\0';
    return out;
}

const char *describe_run(char out[TEXT_SIZE], const results *self)
{
    char keys[TEXT_SIZE];
    snprintf(out, TEXT_SIZE, "%.20s keys; %u repeat%s; %.180s", format_figure(keys, (double)self->plan.keys),
             self->repeats, self->repeats == 1 ? "" : "s", self->machine);
    return out;
}

void write_versions(FILE *out, const results *self, unsigned shown)
{
    const char *comma = "";
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        if ((shown & BIT(engine)) && self->versions[engine][0]) {
            fprintf(out, "%s%s %s", comma, engines[engine].about, self->versions[engine]);
            comma = ", ";
        }
    }
}

static void fill_figure(char cell[CELL_SIZE], const row *shown, const samples *figure)
{
    char text[TEXT_SIZE];
    const double median = samples_spread(figure).median;
    if (shown->flags & WHOLE)
        snprintf(cell, CELL_SIZE, "%g", median);
    else
        snprintf(cell, CELL_SIZE, "%.40s", format_figure(text, median));
}

static const char *format_ratio(char out[TEXT_SIZE], double ratio)
{
    snprintf(out, TEXT_SIZE, "%.2f", ratio);
    return ratio < 0.01 ? "<0.01" : ratio < 10 ? out : format_figure(out, ratio);
}

/* The peer is named where there was a choice. */
static void fill_ratio(char cell[CELL_SIZE], line shown, ratio_column column)
{
    engine_id best = PETAL;
    const spread ratio = compare(shown, column.ours, column.peers, &best);
    if (ratio.median <= 0)
        return;
    char median[TEXT_SIZE], least[TEXT_SIZE], most[TEXT_SIZE], interval[TEXT_SIZE] = "";
    const bool named = column.peers != BIT(best);
    if (ratio.least < ratio.most)
        snprintf(interval, sizeof interval, " (%.12s to %.12s)", format_ratio(least, ratio.least),
                 format_ratio(most, ratio.most));
    snprintf(cell, CELL_SIZE, "%.12s%.32s%s%s", format_ratio(median, ratio.median), interval,
             named ? " " : "", named ? engines[best].about : "");
}

static void add_line(table *self, const layout *columns, line shown)
{
    const unsigned present = columns->engines & engines_with_figures(shown);
    if (!present)
        return;
    char(*cells)[CELL_SIZE] = self->cells[++self->lines], title[TEXT_SIZE];
    snprintf(self->cells[0][0], CELL_SIZE, "less is better");
    snprintf(cells[0], CELL_SIZE, "%.78s, %.14s", line_title(title, shown), shown.row->unit);
    for (engine_id engine = PETAL; engine < ENGINE_COUNT; engine++) {
        snprintf(self->cells[0][1 + engine], CELL_SIZE, "%s", engines[engine].about);
        if (present & BIT(engine))
            fill_figure(cells[1 + engine], shown.row, &shown.figures[engine]);
    }
    for (size_t i = 0; i < MAX_RATIOS && columns->ratios[i].heading; i++) {
        snprintf(self->cells[0][1 + ENGINE_COUNT + i], CELL_SIZE, "%s", columns->ratios[i].heading);
        fill_ratio(cells[1 + ENGINE_COUNT + i], shown, columns->ratios[i]);
    }
}

/* In characters, of UTF-8. */
static int text_width(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}

/* 0 for a column that is left out. */
static int column_width(const table *self, size_t column)
{
    int width = 0;
    for (size_t i = self->lines + 1; i-- > 0;)
        if ((i > 0 || width > 0) && text_width(self->cells[i][column]) > width)
            width = text_width(self->cells[i][column]);
    return width;
}

static bool holds_figures(size_t column)
{
    return column >= 1 && column <= ENGINE_COUNT;
}

static void write_line(FILE *out, const table *self, size_t index, const int widths[MAX_COLUMNS])
{
    for (size_t column = 0; column < MAX_COLUMNS; column++) {
        const char *cell = self->cells[index][column];
        const int padding = widths[column] - text_width(cell), before = holds_figures(column) ? padding : 0;
        if (widths[column] > 0)
            fprintf(out, "| %*s%s%*s ", before, "", cell, padding - before, "");
    }
    fputs("|\n", out);
}

static void write_rule(FILE *out, const int widths[MAX_COLUMNS])
{
    for (size_t column = 0; column < MAX_COLUMNS; column++) {
        if (widths[column] == 0)
            continue;
        fputc('|', out);
        for (int i = 0; i <= widths[column]; i++)
            fputc('-', out);
        fputc(holds_figures(column) ? ':' : '-', out);
    }
    fputs("|\n", out);
}

/* Writes the table, unless it has no lines, and leaves it empty for the next. */
static void finish_table(FILE *out, table *self, const char *heading)
{
    if (self->lines == 0)
        return;
    int widths[MAX_COLUMNS];
    for (size_t column = 0; column < MAX_COLUMNS; column++)
        widths[column] = column_width(self, column);
    if (heading)
        fprintf(out, "\n### %s\n", heading);
    fputc('\n', out);
    write_line(out, self, 0, widths);
    write_rule(out, widths);
    for (size_t i = 1; i <= self->lines; i++)
        write_line(out, self, i, widths);
    memset(self, 0, sizeof *self);
}

/* The program lists them, so that no loss is left off the page. */
static void write_losses(FILE *out, const results *self)
{
    bool any = false;
    for (engine_id peer = PETAL; peer < ENGINE_COUNT; peer++) {
        const row *last = NULL;
        for (line shown = {0}; (ALL_PEERS & BIT(peer)) && next_line(self, &shown);) {
            engine_id best = peer;
            const double ratio = compare(shown, PETAL, BIT(peer), &best).median;
            if (ratio <= 0 || ratio >= 1 || shown.row == last)
                continue;
            if (!any)
                fputs("\n### Where a peer wins\n\nIn these rows of the whole run, a peer is ahead of Petal's "
                      "defaults.\n\n",
                      out);
            if (!last)
                fprintf(out, "- **%s**:", engines[peer].about);
            fprintf(out, "%s %s", last ? ";" : "", shown.row->title);
            any = true;
            last = shown.row;
        }
        if (last)
            fputs(".\n", out);
    }
}

static void write_caption(FILE *out, const results *self)
{
    char text[TEXT_SIZE];
    write_versions(out, self, beside_peers.engines);
    fprintf(out,
            "%s%s.\nFigures and ratios are medians of the repeats. The brackets hold a ratio's least and "
            "greatest.\n"
            "Where a ratio is above 1, Petal is ahead.\n",
            self->engines & beside_peers.engines ? "; " : "", describe_run(text, self));
}

/* The page has these lines, by their names in JSON. */
void write_page_tables(FILE *out, const results *self)
{
    static const struct {
        const layout *columns;
        const char *names[24];
    } tables[] = {
        {&beside_peers,
         {"cached",
          "bloom",
          "absent",
          "absent_compacted",
          "many",
          "present",
          "present_compacted",
          "seek",
          "seek_compacted",
          "steady",
          "scan",
          "cold_absent",
          "cold_present",
          "cold_many",
          "put",
          "bulk",
          "sync",
          "txn",
          "ycsb_a",
          "written",
          "memory",
          "size"}},
        {&double_bits, {"cached"}},
        {&mapped, {"present", "seek", "put"}},
    };
    static table next;
    char name[TEXT_SIZE];
    write_caption(out, self);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const char *const *wanted = tables[i].names; *wanted; wanted++)
            for (line shown = {0}; next_line(self, &shown);)
                if (strcmp(line_name(name, shown), *wanted) == 0)
                    add_line(&next, tables[i].columns, shown);
        finish_table(out, &next, NULL);
    }
    write_losses(out, self);
}

void write_tables(FILE *out, const results *self)
{
    static table next;
    write_caption(out, self);
    for (line shown = {0}; next_line(self, &shown);)
        if (shown.row->flags & LEADING)
            add_line(&next, &beside_peers, shown);
    finish_table(out, &next, NULL);

    for (section_id section = READS; section < SECTION_COUNT; section++) {
        for (line shown = {0}; next_line(self, &shown);)
            if (shown.row->section == section && !(shown.row->flags & LEADING))
                add_line(&next, &beside_peers, shown);
        finish_table(out, &next, section_headings[section]);
    }

    /* Only the uncompressed store has runs and sizes that are worth showing again. */
    const struct {
        const layout *columns;
        const char *heading;
    } others[] = {{&mapped, "Mapped"},
                  {&uncompressed, "Mapped and uncompressed"},
                  {&double_bits, "RocksDB with twice the filter bits"}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        for (line shown = {0}; next_line(self, &shown);)
            if (shown.row->section != LATENCY &&
                (others[i].columns == &uncompressed || shown.row->workload != WORK_COUNT))
                add_line(&next, others[i].columns, shown);
        finish_table(out, &next, others[i].heading);
    }
    write_losses(out, self);
}
