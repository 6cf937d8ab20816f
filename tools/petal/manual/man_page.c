#include "cli/arguments.h"
#include "cli/output.h"
#include "manual/manual.h"

static const char description[] =
    "A store is a log-structured merge (LSM) tree in a folder: a write-ahead log (WAL), and sorted files "
    "called SSTables. Each SSTable has a Bloom or ribbon filter, so a lookup of an absent key rarely reads "
    "the disk. Keys and values are any bytes. Verbs that read never write, never make a store, and "
    "work while another process has it open.\n"
    "Results go to standard output; notes, progress and errors go to standard error. On a terminal, control "
    "bytes in keys and values are escaped; in a pipe they are exact. A file named - is standard input, and "
    "-- ends the flags. Every verb takes --help.\n"
    "Numbers are taken as people type them: counts as 10M, 1e6 or 1_000_000; sizes as 64MiB or 64m (or 64MB, "
    "in powers of ten); rates as 1% or 0.01; durations as 90s or 1h30m.";

static const char *const exit_meanings[] = {
    [EXIT_DONE] = "Done.",
    [EXIT_ABSENT] = "A key or item is absent, or the condition of --if-absent or --if-value does not hold.",
    [EXIT_USAGE] = "Wrong usage or bad input, a store that is not there included.",
    [EXIT_IO] = "An I/O error, or a full disk.",
    [EXIT_DAMAGED] = "The store or file is damaged.",
    [EXIT_LOCKED] = "Another process has the store open for writing.",
};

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
    print_example(subject->example);
    for (size_t i = 0; verb_child(subject, i); i++)
        print_verb(verb_child(subject, i), buffer_text(&path));
    buffer_deinit(&path);
}

static petal_status print_manual(const arguments *args, petal_error *error)
{
    const verb *root = args->root;
    print(".TH PETAL 1 \"\" \"Petal %s\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\npetal \\- ", PETAL_VERSION);
    print_roff(root->summary, "");
    print("\n.SH SYNOPSIS\n\\fBpetal\\fR \\fIVERB\\fR [\\fIOPERANDS\\fR] [\\fIFLAGS\\fR]\n.br\n"
          "\\fBpetal\\fR [\\fIVERB\\fR] \\fB\\-\\-help\\fR\n.br\n\\fBpetal \\-\\-version\\fR\n.SH "
          "DESCRIPTION\n");
    print_roff(description, ".PP\n");
    print("\n");
    print_example(root->example);
    for (const verb_group *const *group = root->groups; *group; group++) {
        print(".SH ");
        for (const char *letter = (*group)->title; *letter; letter++)
            print("%c", *letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
        print("\n");
        for (const verb *const *child = (*group)->verbs; *child; child++)
            print_verb(*child, root->name);
    }
    print(".SH EXIT STATUS\n");
    for (size_t status = 0; status < COUNT_OF(exit_meanings); status++) {
        print(".TP\n.B %zu\n", status);
        print_roff(exit_meanings[status], "");
        print("\n");
    }
    print(".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf set and not empty, no colour is used.\n");
    return output_check(error);
}

const verb manual_verb = {
    .name = "manual",
    .summary = "Print the man page, in roff",
    .example = "petal manual | man -l -",
    .run = print_manual,
};
