/* The command line of store-bench. */
#include "results.h"

#include <getopt.h>
#include <stdlib.h>

static const char usage[] =
    "usage: store-bench [FLAG...]\n"
    "Runs the same workloads on Petal and its peers, checks every answer, and prints a table.\n"
    "\n"
    "  --engines LIST     of petal, rocksdb, leveldb and lmdb; by default all that were built\n"
    "  --workloads LIST   of those below; by default all but scale\n"
    "  --keys N           in the store; by default 5M\n"
    "  --repeats N        by default 3\n"
    "  --seconds S        of each timed pass of reads; by default 0.5\n"
    "  --pause S          of quiet after a load and its first lookups; by default 2\n"
    "  --words FILE       one word a line; by default /usr/share/dict/american-english-huge\n"
    "  --folder DIR       for the stores, on a real disk; by default $TMPDIR or /var/tmp\n"
    "  --json FILE        also write every figure there\n"
    "  --chart FILE       also draw an SVG there\n"
    "\n"
    "example: store-bench --engines petal,rocksdb --workloads absent,many --keys 1M --repeats 1\n"
    "\n"
    "workloads:\n";

static const struct option flags[] = {
    {"engines", required_argument, NULL, 'e'}, {"workloads", required_argument, NULL, 'w'},
    {"keys", required_argument, NULL, 'k'},    {"repeats", required_argument, NULL, 'r'},
    {"seconds", required_argument, NULL, 's'}, {"pause", required_argument, NULL, 'p'},
    {"words", required_argument, NULL, 'l'},   {"folder", required_argument, NULL, 'f'},
    {"json", required_argument, NULL, 'j'},    {"chart", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},          {0},
};

static _Noreturn void show_help(void)
{
    fputs(usage, stdout);
    for (size_t i = 0; i < WORK_COUNT; i++)
        printf("  %-9s %s\n", workloads[i].name, workloads[i].about);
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
    else if (flag == 'h')
        show_help();
    else
        die("--help lists the flags");
}

void parse_flags(results *self, int argc, char **argv)
{
    self->plan = (plan){.workloads = (BIT(WORK_COUNT) - 1) & ~BIT(WORK_SCALE),
                        .keys = 5000000,
                        .seconds = 0.5,
                        .pause = 2,
                        .word_list = "/usr/share/dict/american-english-huge"};
    self->engines = BIT(ENGINE_COUNT) - 1;
    self->repeats = 3;
    const char *temporary = getenv("TMPDIR");
    self->folder = temporary && *temporary ? temporary : "/var/tmp";

    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;)
        set_flag(self, flag, optarg);
    if (optind < argc)
        die("\"%s\" is no flag; --help lists them", argv[optind]);
}
