/* The text of --help. */
#include "cli/program.h"

#include "cli/buffer.h"
#include "cli/output.h"

#define MAX_WIDTH 100
#define HELP_COLUMN 28

/* Prints paragraphs from `indent`, where the cursor already is, breaking lines between words. */
static void print_wrapped(const char *text, size_t indent)
{
    const size_t width = output_width() < MAX_WIDTH ? output_width() : MAX_WIDTH;
    size_t column = indent;
    while (*text) {
        const size_t length = strcspn(text, " \n");
        if (column > indent && column + 1 + length >= width) {
            print("\n%*s", (int)indent, "");
            column = indent;
        }
        print("%s%.*s", column > indent ? " " : "", (int)length, text);
        column += length + (column > indent);
        text += length;
        if (*text == '\n') {
            print("\n\n%*s", (int)indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    print("\n");
}

static void print_heading(const char *title)
{
    print("\n");
    print_styled(STYLE_BOLD, "%s:", title);
    print("\n");
}

static void print_entry(const char *term, const char *meaning, size_t column)
{
    print("  ");
    print_styled(STYLE_CYAN, "%s", term);
    const size_t used = 2 + strlen(term);
    if (used + 2 > column)
        print("\n%*s", (int)column, "");
    else
        print("%*s", (int)(column - used), "");
    print_wrapped(meaning, column);
}

static void print_flags(const verb *subject)
{
    print_heading("Flags");
    for (const flag *const *each = subject->flags; *each; each++) {
        buffer term = {0};
        if ((*each)->letter)
            buffer_printf(&term, "-%c, ", (*each)->letter);
        buffer_printf(&term, "--%s", (*each)->name);
        if ((*each)->type != FLAG_SWITCH)
            buffer_printf(&term, " %s", (*each)->value_name);
        print_entry(buffer_text(&term), (*each)->help, HELP_COLUMN);
        buffer_deinit(&term);
    }
}

void help_print(const verb *subject, const char *path)
{
    const char *operands = subject->groups ? "VERB ..." : subject->operands;
    print_styled(STYLE_BOLD, "Usage:");
    print(" %s%s%s%s\n\n", path, operands ? " " : "", operands ? operands : "",
          subject->flags ? " [FLAGS]" : "");
    print("%s.\n", subject->summary);
    if (subject->details) {
        print("\n");
        print_wrapped(subject->details, 0);
    }
    for (const verb_group *const *group = subject->groups; group && *group; group++) {
        print_heading((*group)->title);
        for (const verb *const *child = (*group)->verbs; *child; child++)
            print_entry((*child)->name, (*child)->summary, HELP_COLUMN / 2);
    }
    if (subject->flags)
        print_flags(subject);
    if (subject->json) {
        print_heading("JSON");
        print_wrapped(subject->json, 0);
    }
    print_heading(strchr(subject->example, '\n') ? "Examples" : "Example");
    for (const char *line = subject->example; *line;) {
        const size_t length = strcspn(line, "\n");
        print("  %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    if (subject->groups)
        print("\n\"%s VERB --help\" says more about a verb.\n", path);
    if (subject->manual)
        print("\"%s --version\" names the release.\n", path);
}
