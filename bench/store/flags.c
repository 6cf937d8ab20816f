/* The command line of store-bench. */
#include "results.h"

#include <getopt.h>
#include <stdlib.h>

static const char usage[] =
    "usage: store-bench [FLAG...]\n"
    "Runs the same workloads on Petal and its peers, checks every answer, and prints tables in Markdown.\n"
    "\n"
    "  --engines LIST     of those below; by default all that were built\n"
    "  --workloads LIST   of those below; by default all but scale\n"
    "  --states LIST      in which the main store is read, of loaded and compacted; by default both\n"
    "  --keys N           in the main store, which also sets the others' sizes; by default 5M\n"
    "  --repeats N        by default 5\n"
    "  --loads N          how many repeats also do the slow loads; by default 3\n"
    "  --seconds S        of all the turns at a row in one repeat; by default 0.3\n"
    "  --pause S          of quiet after the lookups that follow a load; by default 1\n"
    "  --words FILE       one word a line; by default /usr/share/dict/american-english-huge\n"
    "  --text FILE        paragraphs of real text; by default /var/lib/dpkg/status\n"
    "  --trace FILE       lines of get,KEY and put,KEY, for the workload trace; by default none\n"
    "  --folder DIR       for the stores, on a real disk; by default $TMPDIR or /var/tmp\n"
    "  --keep DIR         keep the main stores in DIR, and reuse those that are there\n"
    "  --json FILE        also write every figure there\n"
    "  --chart FILE       also draw an SVG there\n"
    "  --page FILE        also replace the tables in that page, if no worker failed\n"
    "\n"
    "example: store-bench --engines petal,rocksdb --workloads absent,many --keys 1M --repeats 1\n";

static const struct option flags[] = {
    {"engines", required_argument, NULL, 'e'}, {"workloads", required_argument, NULL, 'w'},
    {"keys", required_argument, NULL, 'k'},    {"repeats", required_argument, NULL, 'r'},
    {"seconds", required_argument, NULL, 's'}, {"pause", required_argument, NULL, 'p'},
    {"words", required_argument, NULL, 'l'},   {"folder", required_argument, NULL, 'f'},
    {"json", required_argument, NULL, 'j'},    {"chart", required_argument, NULL, 'c'},
    {"states", required_argument, NULL, 'S'},  {"loads", required_argument, NULL, 'L'},
    {"text", required_argument, NULL, 't'},    {"trace", required_argument, NULL, 'T'},
    {"keep", required_argument, NULL, 'K'},    {"page", required_argument, NULL, 'P'},
    {"help", no_argument, NULL, 'h'},          {0},
};

static void show_choices(const char *heading, const choice *choices, size_t count, int width)
{
    printf("\n%s:\n", heading);
    for (size_t i = 0; i < count; i++)
        printf("  %-*s %s\n", width, choices[i].name, choices[i].about);
}

static _Noreturn void show_help(void)
{
    fputs(usage, stdout);
    show_choices("engines", engines, ENGINE_COUNT, 19);
    show_choices("workloads", workloads, WORK_COUNT, 9);
    exit(EXIT_SUCCESS);
}

static void set_flag(results *self, int flag, const char *value)
{
    if (flag == 'e')
        self->engines = parse_choices("engine", value, engines, ENGINE_COUNT);
    else if (flag == 'w')
        self->plan.workloads = parse_choices("workload", value, workloads, WORK_COUNT);
    else if (flag == 'k')
        self->plan.keys = (uint64_t)parse_number("--keys", value, MIN_KEYS, MAX_KEYS);
    else if (flag == 'r')
        self->repeats = (unsigned)parse_number("--repeats", value, 1, MAX_REPEATS);
    else if (flag == 's')
        self->plan.seconds = parse_number("--seconds", value, 0, MAX_SECONDS);
    else if (flag == 'p')
        self->plan.pause = parse_number("--pause", value, 0, MAX_SECONDS);
    else if (flag == 'l')
        self->plan.word_list = value;
    else if (flag == 'f')
        self->folder = value;
    else if (flag == 'j')
        self->json_path = value;
    else if (flag == 'c')
        self->chart_path = value;
    else if (flag == 'S')
        self->plan.states = parse_choices("state", value, states, STATE_COUNT);
    else if (flag == 'L')
        self->loads = (unsigned)parse_number("--loads", value, 1, MAX_REPEATS);
    else if (flag == 't')
        self->plan.text = value;
    else if (flag == 'T')
        self->plan.trace = value;
    else if (flag == 'K')
        self->keep_folder = value;
    else if (flag == 'P')
        self->page_path = value;
    else if (flag == 'h')
        show_help();
    else
        die("--help lists the flags");
}

void parse_flags(results *self, int argc, char **argv)
{
    self->plan = (plan){.workloads = (BIT(WORK_COUNT) - 1) & ~BIT(WORK_SCALE),
                        .states = BIT(STATE_COUNT) - 1,
                        .keys = 5000000,
                        .seconds = 0.3,
                        .pause = 1,
                        .word_list = "/usr/share/dict/american-english-huge",
                        .text = "/var/lib/dpkg/status",
                        .trace = ""};
    self->repeats = 5;
    self->loads = 3;
    const char *temporary = getenv("TMPDIR");
    self->folder = temporary && *temporary ? temporary : "/var/tmp";

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;)
        set_flag(self, flag, optarg);
    if (optind < argc)
        die("\"%s\" is no flag; --help lists them", argv[optind]);
}
