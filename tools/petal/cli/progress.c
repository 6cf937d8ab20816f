#include "cli/progress.h"

#include "cli/buffer.h"
#include "cli/format.h"
#include "cli/output.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BAR_CELLS 30
#define MAX_STRIDE 1024

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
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

struct ticker {
    progress bar;
    pthread_t thread;
    int stop[2]; /* A pipe. Closing it wakes the thread. */
};

static void *tick(void *context)
{
    ticker *clock = context;
    struct pollfd stop = {.fd = clock->stop[0], .events = POLLIN};
    while (poll(&stop, 1, 250) <= 0)
        progress_update(&clock->bar, 0);
    return NULL;
}

ticker *ticker_start(const char *label)
{
    ticker *clock = allocate(1, sizeof *clock);
    clock->bar = progress_start(label, 0);
    if (isatty(STDERR_FILENO) && pipe(clock->stop) == 0) {
        if (pthread_create(&clock->thread, NULL, tick, clock) == 0)
            return clock;
        close(clock->stop[0]);
        close(clock->stop[1]);
    }
    free(clock);
    return NULL;
}

void ticker_stop(ticker *clock)
{
    if (!clock)
        return;
    close(clock->stop[1]);
    pthread_join(clock->thread, NULL);
    close(clock->stop[0]);
    progress_finish(&clock->bar);
    free(clock);
}
