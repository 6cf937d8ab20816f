/* store-bench: Petal beside RocksDB, LevelDB and LMDB, in one run. docs/benchmarks.md has the method. */
#include "results.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static void describe_machine(char out[TEXT_SIZE])
{
    struct utsname system = {0};
    uname(&system);
    char line[TEXT_SIZE], processor[96];
    snprintf(processor, sizeof processor, "%s", system.machine);
    FILE *facts = fopen("/proc/cpuinfo", "r");
    while (facts && fgets(line, sizeof line, facts) && sscanf(line, "model name : %95[^\n]", processor) != 1)
        continue;
    if (facts)
        fclose(facts);
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    snprintf(out, TEXT_SIZE, "%s, %ld cores, %.0f GiB, %.20s %.*s", processor, sysconf(_SC_NPROCESSORS_ONLN),
             memory / (1 << 30), system.sysname, (int)strspn(system.release, "0123456789."), system.release);

    /* It goes into JSON and SVG as it is. */
    for (char *c = out; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(" ,.()@-_", *c))
            *c = ' ';
}

/* Tried before the run too, in a mode that empties nothing, so that a bad path does not waste the run. */
static void write_file(const char *path, void (*write_body)(FILE *, const results *), const results *self)
{
    if (!path)
        return;
    FILE *file = fopen(path, write_body ? "w" : "a");
    if (file && write_body)
        write_body(file, self);
    if (!file || ferror(file) || fclose(file) != 0)
        die("%s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
    static results self;
    parse_flags(&self, argc, argv);
    write_file(self.json_path, NULL, &self);
    write_file(self.chart_path, NULL, &self);
    describe_machine(self.machine);

    const bool all_well = run_workers(&self);
    write_table(stdout, &self);
    fflush(stdout);
    write_file(self.json_path, write_json, &self);
    write_file(self.chart_path, write_chart, &self);
    return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
