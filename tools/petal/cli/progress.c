#include "cli/progress.h"

#include "cli/format.h"
#include "cli/output.h"
#include "system/system.h"

#include <stdio.h>

#define BAR_CELLS 30
#define MAX_STRIDE 1024

double seconds_now(void)
{
    return system_seconds();
}

progress progress_start(const char *label, uint64_t total)
{
    const double now = seconds_now();
    return (progress){.label = label, .total = total, .started = now, .next_draw = now + 1, .stride = 1};
}

static void draw(const progress *bar, uint64_t done, double elapsed)
{
    char line[256];
    if (bar->total == 0 || done == 0) {
        snprintf(line, sizeof line, "%s  %s  %.0f s", bar->label, done ? format_count(done).text : "",
                 elapsed);
    } else {
        const double share = done < bar->total ? (double)done / (double)bar->total : 1;
        char cells[BAR_CELLS + 1] = "";
        for (int i = 0; i < BAR_CELLS; i++)
            cells[i] = i < share * BAR_CELLS ? '#' : '-';
        snprintf(line, sizeof line, "%s  [%s] %3.0f%%  %s left", bar->label, cells, 100 * share,
                 format_duration(1 + elapsed * (1 - share) / share).text);
    }
    output_status_line(line);
}

void progress_update(progress *bar, uint64_t done)
{
    if (bar->unseen > 0) {
        bar->unseen--;
        return;
    }
    const double now = seconds_now();
    if (now - bar->last_look > 0.01)
        bar->stride = 1;
    else if (bar->stride < MAX_STRIDE)
        bar->stride *= 2;
    bar->unseen = bar->stride - 1;
    bar->last_look = now;
    if (now >= bar->next_draw) {
        bar->next_draw = now + 0.1;
        draw(bar, done, now - bar->started);
    }
}

void progress_finish(progress *bar)
{
    (void)bar;
    output_status_line("");
}

static struct {
    progress bar;
    bool is_running;
} ticker;

static void tick(void)
{
    progress_update(&ticker.bar, 0);
}

void ticker_start(const char *label)
{
    ticker.bar = progress_start(label, 0);
    ticker.is_running = system_is_terminal(STDERR_FILENO) && system_ticker_start(tick, 250);
}

petal_status ticker_stop(petal_status status)
{
    if (ticker.is_running) {
        system_ticker_stop();
        progress_finish(&ticker.bar);
    }
    return status;
}
