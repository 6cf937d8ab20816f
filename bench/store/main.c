/* store-bench: Petal beside RocksDB, LevelDB and LMDB, in one run. docs/benchmarks.md has the method. */
#include "results.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define RESULTS_START "<!-- results -->"
#define RESULTS_END "<!-- end of results -->"

static void describe_machine(char out[TEXT_SIZE])
{
    struct utsname system = {0};
    uname(&system);
    char text[TEXT_SIZE], processor[96];
    snprintf(processor, sizeof processor, "%s", system.machine);
    FILE *facts = fopen("/proc/cpuinfo", "r");
    while (facts && fgets(text, sizeof text, facts) && sscanf(text, "model name : %95[^\n]", processor) != 1)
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

/* `file` is NULL if it could not be opened. */
static void close_file(FILE *file, const char *path)
{
    if (!file || ferror(file) || fclose(file) != 0)
        die("%s: %s", path, strerror(errno));
}

/* Tried before the run too, in a mode that empties nothing, so that a bad path does not waste the run. */
static void write_file(const char *path, void (*write_body)(FILE *, const results *), const results *self)
{
    if (!path)
        return;
    FILE *file = fopen(path, write_body ? "w" : "a");
    if (file && write_body)
        write_body(file, self);
    close_file(file, path);
}

/* Gives the page's text, cut in two where its results stood. */
static char *read_page(const char *path, const char **after_results)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    if (!file)
        die("%s: %s", path, strerror(errno));
    char *start = getdelim(&text, &capacity, '\0', file) > 0 ? strstr(text, RESULTS_START) : NULL;
    fclose(file);
    *after_results = start ? strstr(start, RESULTS_END) : NULL;
    if (!*after_results)
        die("%s needs a line \"" RESULTS_START "\", and later a line \"" RESULTS_END "\"", path);
    *start = '\0';
    return text;
}

static void update_page(const results *self)
{
    const char *after_results = NULL;
    char *text = read_page(self->page_path, &after_results);
    FILE *file = fopen(self->page_path, "w");
    if (file) {
        fprintf(file, "%s" RESULTS_START "\n\n", text);
        write_page_tables(file, self);
        fprintf(file, "\n%s", after_results);
    }
    close_file(file, self->page_path);
    free(text);
}

int main(int argc, char **argv)
{
    static results self;
    parse_flags(&self, argc, argv);
    write_file(self.json_path, NULL, &self);
    write_file(self.chart_path, NULL, &self);
    const char *unused = NULL;
    if (self.page_path)
        free(read_page(self.page_path, &unused));
    describe_machine(self.machine);

    const bool all_well = run_workers(&self);
    putchar('\n');
    write_tables(stdout, &self);
    fflush(stdout);
    write_file(self.json_path, write_json, &self);
    write_file(self.chart_path, write_chart, &self);
    if (self.page_path && all_well)
        update_page(&self);
    return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
