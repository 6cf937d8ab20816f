#include "cli/arguments.h"
#include "cli/format.h"
#include "cli/output.h"
#include "manual/manual.h"

#include <ctype.h>

static const char conventions[] =
    "Results go to standard output; notes, progress and errors go to standard error. On a "
    "terminal, control bytes in keys and values are escaped; in a pipe they are exact. A file "
    "named - is standard input, and -- ends the flags. Every verb takes --help.\n"
    "Numbers are taken as people type them: counts as 10M, 1e6, 1,000,000 or 1_000_000; sizes as "
    "64MiB or 64m (or 64MB, in powers of ten); rates as 1%, 0.01 or 1/100; durations as 500ms, "
    "90s, 1h30m, 7d or 2w, or as a number of seconds, and rounded up to a millisecond; times as "
    "Unix seconds, 2030-01-31 or 2030-01-31T12:00:00+01:00, in UTC unless they have a zone.\n"
    "With --tuple, a key is words and numbers, as in user,42, or a JSON array, as in "
    "[\"user\",\"42\",1.5]. In an array, {\"hex\":\"00ff\"} is a string that is not UTF-8, and "
    "{\"uint\":7} an unsigned integer. {\"raw\":\"plain\"} is a key that is no tuple, or that "
    "holds a NaN.\n"
    "With --json, rates are fractions, and a figure that is not known is null. A key or a value "
    "that is not UTF-8 is in base64, and its name ends in _base64. With --hex, all are in "
    "hexadecimal, and their names end in _hex. With --tuple, a key that is a tuple is the array "
    "key_tuple.";

/* Prints text so that roff takes none of it for a request. `line_break` stands for each newline. */
static void print_roff(const char *text, const char *line_break)
{
    for (const char *here = text; *here; here++) {
        if (*here == '\n')
            print("\n%s", line_break);
        else if (*here == '.' && (here == text || here[-1] == '\n'))
            print("\\&.");
        else if (*here == '-' || *here == '\\' || *here == '\'')
            print("%s", *here == '-' ? "\\-" : *here == '\'' ? "\\(aq" : "\\e");
        else
            print("%c", *here);
    }
}

static void print_example(const char *lines)
{
    print(".PP\n.RS 4\n.nf\n");
    print_roff(lines, "");
    print("\n.fi\n.RE\n");
}

static void print_flag(const flag *subject)
{
    print(".TP\n");
    if (subject->letter)
        print("\\fB\\-%c\\fR, ", subject->letter);
    print("\\fB\\-\\-");
    print_roff(subject->name, "");
    if (subject->type != FLAG_SWITCH) {
        print("\\fR \\fI");
        print_roff(subject->value_name, "");
    }
    print("\\fR\n");
    print_roff(subject->help, "");
    print(".\n");
}

static void print_verb(const verb *subject, const char *parent)
{
    buffer path = {0};
    buffer_printf(&path, "%s %s", parent, subject->name);
    print(".SS %s ", buffer_text(&path));
    print_roff(subject->groups ? "VERB ..." : subject->operands ? subject->operands : "", "");
    print("\n");
    print_roff(subject->summary, "");
    print(".\n");
    if (subject->details) {
        print_roff(subject->details, ".PP\n");
        print("\n");
    }
    for (size_t i = 0; verb_flag(subject, i); i++)
        print_flag(verb_flag(subject, i));
    if (subject->json) {
        print(".PP\n\\fBJSON.\\fR\n");
        print_roff(subject->json, ".PP\n");
        print("\n");
    }
    print_example(subject->example);
    for (size_t i = 0; verb_child(subject, i); i++)
        print_verb(verb_child(subject, i), buffer_text(&path));
    buffer_deinit(&path);
}

static void print_capitals(const char *text)
{
    for (; *text; text++)
        print("%c", toupper((unsigned char)*text));
}

static void print_opening(const verb *root)
{
    const char *name = root->name;
    print(".TH ");
    print_capitals(name);
    print(" 1 \"\" \"Petal %s\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", PETAL_VERSION, name);
    print_roff(root->summary, "");
    print("\n.SH SYNOPSIS\n\\fB%s\\fR \\fIVERB\\fR [\\fIOPERANDS\\fR] [\\fIFLAGS\\fR]\n.br\n", name);
    print("\\fB%s\\fR [\\fIVERB\\fR] \\fB\\-\\-help\\fR\n.br\n\\fB%s \\-\\-version\\fR\n", name, name);
    print(".SH DESCRIPTION\n");
    print_roff(root->manual->description, ".PP\n");
    print("\n.PP\n");
    print_roff(conventions, ".PP\n");
    print("\n");
    print_example(root->example);
}

static void print_term(const char *term, const char *meaning)
{
    print(".TP\n.B %s\n", term);
    print_roff(meaning, "");
    print("\n");
}

static void print_closing(const manual_text *text)
{
    print(".SH EXIT STATUS\n");
    for (size_t status = 0; status < COUNT_OF(text->exit_meanings); status++)
        print_term(format_count(status).text, text->exit_meanings[status]);
    print(".SH ENVIRONMENT\n");
    for (const manual_variable *each = text->environment; each && each->name; each++)
        print_term(each->name, each->meaning);
    print_term("NO_COLOR", "If set and not empty, no colour is used.");
    if (text->see_also)
        print(".SH SEE ALSO\n%s\n", text->see_also);
}

petal_status manual_print(const arguments *args, petal_error *error)
{
    const verb *root = args->root;
    print_opening(root);
    for (const verb_group *const *group = root->groups; *group; group++) {
        print(".SH ");
        print_capitals((*group)->title);
        print("\n");
        for (const verb *const *child = (*group)->verbs; *child; child++)
            print_verb(*child, root->name);
    }
    print_closing(root->manual);
    return output_check(error);
}
