/* petal verify and repair. Both print a list of findings. */
#include "cli/json.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/store.h"
#include "store/settings.h"
#include "verbs.h"

#include <inttypes.h>

static const struct {
    const char *json_name, *label;
    style look;
} kinds[] = {
    [PETAL_FINDING_DAMAGE] = {"damage", "damaged", STYLE_RED},
    [PETAL_FINDING_REPAIRED] = {"repaired", "repaired", STYLE_GREEN},
    [PETAL_FINDING_AT_RISK] = {"at_risk", "at risk", STYLE_YELLOW},
    [PETAL_FINDING_NOTE] = {"note", "note", STYLE_DIM},
};

static size_t kind_of(const petal_finding *finding)
{
    return (size_t)finding->kind < COUNT_OF(kinds) ? finding->kind : PETAL_FINDING_NOTE;
}

static size_t count_kind(const petal_findings *findings, petal_finding_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < petal_findings_count(findings); i++)
        count += petal_findings_get(findings, i)->kind == kind;
    return count;
}

static void print_bound(petal_slice key, const char *if_none)
{
    print("%s", key.data ? "\"" : if_none);
    if (key.data) {
        print_data(key);
        print("\"");
    }
}

static void print_finding(const petal_finding *finding)
{
    print_styled(kinds[kind_of(finding)].look, "%-10s", kinds[kind_of(finding)].label);
    if (*finding->file) {
        print_text(petal_str(finding->file));
        if (finding->kind == PETAL_FINDING_DAMAGE || finding->offset > 0)
            print(", offset %" PRIu64, finding->offset);
        print(": ");
    }
    print_text(petal_str(finding->message));
    if (finding->kind == PETAL_FINDING_AT_RISK) {
        print("\n%10sfrom ", "");
        print_bound(finding->smallest, "the first key");
        print(" to ");
        print_bound(finding->largest, "the last key");
    }
    print("\n");
}

static void print_json(const petal_findings *findings, bool healthy)
{
    json out = json_begin();
    json_bool(&out, "healthy", healthy);
    json_open_array(&out, "findings");
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        const petal_finding *finding = petal_findings_get(findings, i);
        json_open_object(&out, NULL);
        json_text(&out, "kind", kinds[kind_of(finding)].json_name);
        json_text(&out, "file", finding->file);
        json_count(&out, "offset", finding->offset);
        json_text(&out, "message", finding->message);
        if (finding->smallest.data)
            json_data(&out, "smallest", finding->smallest);
        if (finding->largest.data)
            json_data(&out, "largest", finding->largest);
        json_close(&out);
    }
    json_end(&out);
}

/* `verdict` may be NULL. */
static void report(const arguments *args, const petal_findings *findings, bool healthy, const char *verdict)
{
    if (flag_given(args, &json_flag)) {
        print_json(findings, healthy);
        return;
    }
    for (size_t i = 0; i < petal_findings_count(findings); i++)
        print_finding(petal_findings_get(findings, i));
    if (verdict)
        print("%s\n", verdict);
}

static petal_status verify(const arguments *args, petal_error *error)
{
    const char *path = args->operands[0];
    petal_findings *findings = NULL;
    ticker_start("Verifying");
    petal_status status = ticker_stop(petal_verify(path, NULL, &findings, error));
    if (findings)
        report(args, findings, status == PETAL_OK,
               status == PETAL_OK
                   ? "No damage: every checksum holds, and every key is in order and in its filter."
                   : NULL);
    if (status == PETAL_CORRUPT)
        error_append(error, "; \"petal repair\" salvages what is readable");
    petal_findings_free(findings);
    return store_explain(path, status, error);
}

const verb verify_verb = {
    .name = "verify",
    .operands = "DB",
    .summary = "Check every byte of a store",
    .details =
        "It checks every checksum, the order of keys, the manifest against the files, and that every "
        "stored key passes its SSTable's filter. It names each damaged file and offset, and then exits "
        "with 4. It changes nothing, and works beside a writer.",
    .json = "The array findings. Each has kind (damage or note), file, offset and message, and may have a "
            "key range as smallest and largest. healthy says whether there was no damage.",
    .example = "petal verify words.db",
    .flags = FLAGS(&hex_flag, &json_flag),
    .run = verify,
};

static petal_status repair(const arguments *args, petal_error *error)
{
    const char *path = args->operands[0];
    petal_options *options = PETAL_OPTIONS(.no_threads = true);
    TRY(settings_from_flags(args, options, error));
    petal_findings *findings = NULL;
    ticker_start("Repairing");
    petal_status status = petal_repair(path, options, &findings, error);
    for (uint64_t waited = 0; !findings && store_should_retry(args, status, &waited);)
        status = petal_repair(path, options, &findings, error);
    (void)ticker_stop(PETAL_OK);
    if (status == PETAL_OK) {
        const bool healthy = petal_findings_count(findings) == count_kind(findings, PETAL_FINDING_NOTE);
        const char *verdict = "Repaired, with no key at risk.";
        if (healthy)
            verdict = "No damage: nothing was changed.";
        else if (count_kind(findings, PETAL_FINDING_AT_RISK) > 0)
            verdict = "Repaired. Keys in the ranges at risk may be lost, or show an older value.";
        report(args, findings, healthy, verdict);
    }
    petal_findings_free(findings);
    return store_explain(path, status, error);
}

const verb repair_verb = {
    .name = "repair",
    .operands = "DB",
    .summary = "Salvage a damaged store",
    .details = "It keeps what is readable, also without a manifest, and rebuilds damaged filters. It moves "
               "damaged files to the subfolder \"damaged\" and deletes none, and says which ranges of keys "
               "may be lost or stale. On a healthy store it changes nothing.\n"
               "The settings apply only if the manifest is lost.",
    .json = "The array findings. Each has kind (damage, repaired, at_risk or note), file, offset and "
            "message, and may have a key range as smallest and largest. healthy describes the store before "
            "the repair.",
    .example = "petal repair words.db",
    .flags = FLAGS(&hex_flag, &json_flag, &wait_flag, SETTING_FLAGS),
    .run = repair,
};
