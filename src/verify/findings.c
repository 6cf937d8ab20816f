#include "verify/findings.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Copies bytes to `*next`, with a zero byte after them, and moves that on. */
static const void *keep(uint8_t **next, petal_slice bytes)
{
    const uint8_t *start = *next;
    *next = pt_store_bytes(*next, bytes) + 1;
    return bytes.data ? start : NULL;
}

void pt_findings_add(petal_findings *findings, const petal_finding *finding)
{
    const petal_slice file = petal_str(finding->file);
    const petal_slice message = petal_str(finding->message);
    const size_t size = file.size + message.size + finding->smallest.size + finding->largest.size + 4;
    petal_finding *copy = pt_alloc_zeroed(1, sizeof *copy + size);
    if (!copy || !pt_buffer_reserve(&findings->items, sizeof copy)) {
        findings->items.failed = true;
        pt_free(copy);
        return;
    }
    uint8_t *next = (uint8_t *)(copy + 1);
    *copy = *finding;
    copy->file = keep(&next, file);
    copy->message = keep(&next, message);
    copy->smallest.data = keep(&next, finding->smallest);
    copy->largest.data = keep(&next, finding->largest);
    PT_ARRAY_PUSH(&findings->items, petal_finding *, &copy);
}

void pt_findings_say(petal_findings *findings, petal_finding_kind kind, const char *file, uint64_t offset,
                     const char *format, ...)
{
    char message[sizeof(petal_error)] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pt_findings_add(findings,
                    &(petal_finding){.file = file, .message = message, .offset = offset, .kind = kind});
}

static void print_bound(pt_buffer *out, const char *before, petal_slice key, const char *no_bound)
{
    pt_buffer_append(out, petal_str(before));
    pt_buffer_append(out, petal_str(key.data ? "\"" : no_bound));
    if (!key.data)
        return;
    for (size_t i = 0; i < key.size; i++) {
        const uint8_t byte = ((const uint8_t *)key.data)[i];
        char text[8];
        const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        (void)snprintf(text, sizeof text, plain ? "%c" : "\\x%02x", byte);
        pt_buffer_append(out, petal_str(text));
    }
    pt_buffer_append_u8(out, '"');
}

void pt_findings_print(const petal_findings *findings, pt_buffer *out)
{
    static const char *const kinds[] = {"damage", "repaired", "at risk", "note"};
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        const petal_finding *finding = petal_findings_get(findings, i);
        char text[96];
        (void)snprintf(text, sizeof text, "%s: %s", kinds[finding->kind], finding->file);
        pt_buffer_append(out, petal_str(text));
        if (finding->kind == PETAL_FINDING_DAMAGE) {
            (void)snprintf(text, sizeof text, " at offset %" PRIu64, finding->offset);
            pt_buffer_append(out, petal_str(text));
        } else if (finding->kind == PETAL_FINDING_AT_RISK) {
            print_bound(out, ", from ", finding->smallest, "the first key");
            print_bound(out, " to ", finding->largest, "the last key");
        }
        pt_buffer_append(out, petal_str(": "));
        pt_buffer_append(out, petal_str(finding->message));
        pt_buffer_append_u8(out, '\n');
    }
}

size_t petal_findings_count(const petal_findings *findings)
{
    return findings ? PT_ARRAY_COUNT(&findings->items, petal_finding *) : 0;
}

const petal_finding *petal_findings_get(const petal_findings *findings, size_t index)
{
    return index < petal_findings_count(findings) ? PT_ARRAY(&findings->items, petal_finding *)[index] : NULL;
}

void petal_findings_free(petal_findings *findings)
{
    if (!findings)
        return;
    for (size_t i = 0; i < petal_findings_count(findings); i++)
        pt_free(PT_ARRAY(&findings->items, petal_finding *)[i]);
    pt_buffer_deinit(&findings->items);
    pt_free(findings);
}
