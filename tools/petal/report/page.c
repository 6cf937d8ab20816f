#include "report/page.h"

#include "cli/encoding.h"

#include <errno.h>
#include <petal/inspect.h>
#include <stdio.h>
#include <sys/stat.h>

const flag output_flag = {"output", FLAG_PATH, "FILE", .help = "Write the page here, or to stdout with -",
                          .letter = 'o'};

static bool is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

petal_status page_check_path(const arguments *args, const char *input, const char *what, petal_error *error)
{
    const char *path = flag_text(args, &output_flag, NULL);
    if (!path)
        return PETAL_OK;
    if (strcmp(path, "-") == 0)
        return flag_given(args, &json_flag)
                   ? fail_usage(error, "--json and -o - both want stdout; name a file")
                   : PETAL_OK;
    if (is_same_file(path, input))
        return fail_usage(error, "%s is %s; give -o another name", path, what);
    petal_layout *layout = NULL;
    const bool is_ours = petal_layout_open(path, &layout, NULL) == PETAL_OK;
    petal_layout_close(layout);
    return is_ours ? fail_usage(error, "%s is a file of a store; give -o another name", path) : PETAL_OK;
}

void page_open(buffer *page, const char *verb_name, const char *subject, buffer *heading)
{
    buffer name = {0};
    escape_append(&name, petal_str(subject));
    buffer_printf(page,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'\">\n<title>Petal %s: ",
                  verb_name);
    html_text(page, buffer_text(&name));
    buffer_printf(page, "</title>\n");
    html_style(page);
    buffer_printf(page, "</head>\n<body>\n<header><h1><span>Petal</span> ");
    html_text(page, buffer_text(&name));
    buffer_printf(page, "</h1>\n");
    buffer_deinit(&name);
    html_lines(page, heading);
    buffer_printf(page, "</header>\n");
}

void page_close(buffer *page)
{
    buffer_printf(page, "<footer>Made by Petal %s.</footer>\n</body>\n</html>\n", petal_version());
}

void page_add_bars(buffer *page, const char *title, double off, double on, phrase off_text, phrase on_text)
{
    const double longest = off > on ? off : on;
    const double scale = longest > 0 ? 1 / longest : 0;
    buffer_printf(
        page,
        "<div class=\"pair\"><h3>%s</h3>\n"
        "<div class=\"bar\"><span>filters off</span><i style=\"--share:%.4f\"></i><b>%s</b></div>\n"
        "<div class=\"bar on\"><span>filters on</span><i style=\"--share:%.4f\"></i><b>%s</b></div></div>\n",
        title, off * scale, off_text.text, on * scale, on_text.text);
}

petal_status page_write(const char *path, petal_slice page, petal_error *error)
{
    if (strcmp(path, "-") == 0) {
        print_exact(page);
        return PETAL_OK;
    }
    FILE *file = fopen(path, "w");
    if (!file)
        return fail_os(error, errno, "cannot create %s", path);
    const int write_error = fwrite(page.data, 1, page.size, file) == page.size ? 0 : errno;
    if (fclose(file) != 0 || write_error)
        return fail_os(error, write_error ? write_error : errno, "cannot write %s", path);
    note("wrote %s (%s); open it in a browser", path, format_size(page.size).text);
    return PETAL_OK;
}
