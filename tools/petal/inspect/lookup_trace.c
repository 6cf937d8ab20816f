#include "inspect/lookup_trace.h"

#include "cli/output.h"
#include "inspect/display_names.h"

#include <inttypes.h>

#define PLACE_WIDTH 16
#define ROW_BITS 64
#define ROW_PROBES 10

static uint64_t count_block_reads(const petal_trace *trace)
{
    uint64_t reads = 0;
    for (size_t i = 0; petal_trace_step(trace, i); i++)
        reads += petal_trace_step(trace, i)->block_reads;
    return reads;
}

petal_status lookup_trace_init(lookup_trace *lookup, petal_db *db, const petal_snapshot *snapshot,
                               petal_slice key, petal_error *error)
{
    *lookup = (lookup_trace){0};
    petal_trace *unfiltered = NULL;
    TRY(petal_trace_new(db, PETAL_READ(.snapshot = snapshot, .skip_cache = true), key, &lookup->trace,
                        error));
    TRY(petal_trace_new(db, PETAL_READ(.snapshot = snapshot, .skip_cache = true, .ignore_filters = true), key,
                        &unfiltered, error));
    lookup->block_reads = count_block_reads(lookup->trace);
    lookup->block_reads_without_filters = count_block_reads(unfiltered);
    petal_trace_free(unfiltered);
    return PETAL_OK;
}

petal_status lookup_trace_add_warm(lookup_trace *lookup, petal_db *db, petal_slice key, petal_error *error)
{
    /* Damage to those filters hinders no lookup, so it must not hinder this. */
    const petal_status status = petal_preload_key(db, key, error);
    if (status != PETAL_CORRUPT)
        TRY(status);
    error->message[0] = '\0';
    return petal_trace_new(db, NULL, key, &lookup->warm, error);
}

void lookup_trace_deinit(lookup_trace *lookup)
{
    petal_trace_free(lookup->trace);
    petal_trace_free(lookup->warm);
    lookup->trace = lookup->warm = NULL;
}

phrase lookup_trace_summary(const lookup_trace *lookup)
{
    return phrase_of("%s: %s; %s without filters", petal_trace_found(lookup->trace) ? "present" : "absent",
                     format_counted(lookup->block_reads, "block read").text,
                     format_count(lookup->block_reads_without_filters).text);
}

static phrase step_place(const petal_step *step)
{
    if (step->table == 0)
        return phrase_of("%s", step->run == 0 ? "memtable" : "older memtable");
    return phrase_of("L%" PRIu32 "  %s", step->level, table_name(step->table).text);
}

const char *step_verdict(const petal_step *step)
{
    static const char *const names[] = {"empty", "out_of_range", "filter_no",     "miss",    "too_new",
                                        "found", "deleted",      "range_deleted", "expired", "not_reached"};
    return (size_t)step->verdict < COUNT_OF(names) ? names[step->verdict] : "unknown";
}

phrase step_outcome(const petal_step *step)
{
    const phrase sequence = format_count(step->sequence);
    switch (step->verdict) {
    case PETAL_STEP_EMPTY:
        return phrase_of("empty");
    case PETAL_STEP_OUT_OF_RANGE:
        return phrase_of("outside its key range");
    case PETAL_STEP_FILTER_NO:
        return phrase_of("filter: no");
    case PETAL_STEP_MISS:
        return phrase_of("not there%s", step_had_no_filter(step) ? "" : ": a false positive");
    case PETAL_STEP_TOO_NEW:
        return phrase_of("only versions later than the snapshot");
    case PETAL_STEP_FOUND:
        return step->expires_at ? phrase_of("found: sequence %s, until %s", sequence.text,
                                            format_time(step->expires_at).text)
                                : phrase_of("found: sequence %s", sequence.text);
    case PETAL_STEP_DELETED:
        return phrase_of("a tombstone: sequence %s", sequence.text);
    case PETAL_STEP_RANGE_DELETED:
        return phrase_of("sequence %s, hidden by a later range delete", sequence.text);
    case PETAL_STEP_EXPIRED:
        return phrase_of("sequence %s, expired at %s", sequence.text, format_time(step->expires_at).text);
    default:
        return phrase_of("not asked: anything here is older");
    }
}

static phrase describe_probe(const petal_step *step)
{
    const petal_filter_probe *probe = &step->probe;
    const phrase line = phrase_of("%" PRIu64, probe->line);
    const bool passed = probe->passed == probe->probes;
    if (step->filter == PETAL_FILTER_RIBBON)
        return passed ? phrase_of("row %s, all %" PRIu32 " columns give 0", line.text, probe->probes)
                      : phrase_of("row %s, column %" PRIu32 " of %" PRIu32 " gives 1", line.text,
                                  probe->passed + 1, probe->probes);
    return passed ? phrase_of("line %s, all %" PRIu32 " probes set", line.text, probe->probes)
                  : phrase_of("line %s, probe %" PRIu32 " of %" PRIu32 " is clear", line.text,
                              probe->passed + 1, probe->probes);
}

static void start_line(const char *indent, const char *place)
{
    print("%s%-*s", indent, PLACE_WIDTH, place);
}

static void print_probes(const petal_filter_probe *probe, const char *indent)
{
    start_line(indent, "");
    print_styled(STYLE_DIM, "bits");
    for (uint32_t i = 0; i < probe->probes; i++) {
        const bool set = probe_bit(probe, probe->positions[i]);
        if (i > 0 && i % ROW_PROBES == 0)
            print("\n%s%*s", indent, PLACE_WIDTH + (int)strlen("bits"), "");
        print_styled(i == probe->passed ? STYLE_GREEN : STYLE_DIM, " %u=%d", probe->positions[i], set);
    }
    print("\n");
}

static void print_line_of_bits(const petal_filter_probe *probe, const char *indent)
{
    for (unsigned position = 0; position < 8 * sizeof probe->bits; position++) {
        bool probed = false;
        for (uint32_t i = 0; i < probe->probes; i++)
            probed |= probe->positions[i] == position;
        const bool set = probe_bit(probe, position);
        if (position % ROW_BITS == 0)
            print("%s%*u ", indent, PLACE_WIDTH - 1, position);
        if (probed)
            print_styled(set ? STYLE_YELLOW : STYLE_GREEN, "%d", set);
        else
            print_styled(STYLE_DIM, "%c", set ? '#' : '.');
        if (position % ROW_BITS == ROW_BITS - 1)
            print("\n");
    }
}

static void print_filter(const petal_step *step, const char *indent, trace_detail detail)
{
    if (step->filter == PETAL_FILTER_NONE) {
        print("no filter\n");
        return;
    }
    if (step_searched(step)) {
        print_styled(STYLE_YELLOW, "filter: maybe");
        print("  %s\n", describe_probe(step).text);
    } else {
        print_styled(STYLE_GREEN, "filter: no");
        print("     %-32s  ", describe_probe(step).text);
        print_styled(STYLE_GREEN, "read avoided");
        print("\n");
    }
    if (step->filter == PETAL_FILTER_BLOOM && detail >= TRACE_PROBES)
        print_probes(&step->probe, indent);
    if (step->filter == PETAL_FILTER_BLOOM && detail >= TRACE_LINES)
        print_line_of_bits(&step->probe, indent);
}

static void print_step(const petal_step *step, const char *indent, trace_detail detail)
{
    start_line(indent, step_place(step).text);
    if (step->table && (step_searched(step) || step->verdict == PETAL_STEP_FILTER_NO)) {
        print_filter(step, indent, detail);
        if (!step_searched(step))
            return;
        start_line(indent, "");
        print("index -> block at offset %s, %s from disk\n", format_count(step->block_offset).text,
              format_counted(step->block_size, "byte").text);
        start_line(indent, "");
        print("-> ");
    } else if (step_searched(step)) {
        print_styled(STYLE_YELLOW, "filter: maybe");
        print("  ");
    }
    const style look = step->verdict == PETAL_STEP_FILTER_NO ? STYLE_GREEN
                       : step->verdict == PETAL_STEP_MISS    ? STYLE_RED
                       : step_searched(step)                 ? STYLE_BOLD
                                                             : STYLE_DIM;
    print_styled(look, "%s", step_outcome(step).text);
    print("\n");
}

static void print_warm(const petal_trace *warm, const char *indent)
{
    uint64_t spared = 0;
    const petal_step *step = NULL;
    for (size_t i = 0; (step = petal_trace_step(warm, i)); i++)
        spared += step->summary == PETAL_ANSWER_NO && step->filter != PETAL_FILTER_NONE;
    if (spared) {
        start_line(indent, "once cached");
        print_styled(STYLE_GREEN, "summary of L0: no");
        print(", in place of %s\n", format_counted(spared, "filter").text);
    }
    for (size_t i = 0; (step = petal_trace_step(warm, i)); i++) {
        if (step->second_filter == PETAL_ANSWER_NONE || step->verdict > PETAL_STEP_MISS)
            continue;
        const bool says_no = step->second_filter == PETAL_ANSWER_NO;
        start_line(indent, "once cached");
        print_styled(says_no ? STYLE_GREEN : STYLE_RED, "second filter of %s: %s\n",
                     table_name(step->table).text, says_no ? "no, read avoided" : "a false positive too");
    }
}

void lookup_trace_print(const lookup_trace *lookup, const char *indent, trace_detail detail)
{
    for (size_t i = 0; petal_trace_step(lookup->trace, i); i++)
        print_step(petal_trace_step(lookup->trace, i), indent, detail);
    print_warm(lookup->warm, indent);
    if (petal_trace_found(lookup->trace)) {
        start_line(indent, "value");
        print("%s\n", format_key(petal_trace_value(lookup->trace)).text);
    }
    print("%s", indent);
    print_styled(STYLE_BOLD, "%s", lookup_trace_summary(lookup).text);
    print("\n");
}
