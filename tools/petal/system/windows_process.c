/* The process, its console and its descriptors, on Windows. */
#include "system/system.h"

#include "system/windows_text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <shellapi.h>
#include <stdlib.h>

#define POLL_MILLISECONDS 5

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    for (size_t at = 0; at + wanted_size <= size; at++)
        if (memcmp((const char *)bytes + at, wanted, wanted_size) == 0)
            return (char *)bytes + at;
    return NULL;
}

char *strcasestr(const char *text, const char *wanted)
{
    while (strncasecmp(text, wanted, strlen(wanted)) != 0)
        if (!*text++)
            return NULL;
    return (char *)text;
}

static HANDLE handle_of(int descriptor)
{
    return (HANDLE)_get_osfhandle(descriptor);
}

/* ---- The console outlives the command, so what is changed in it is put back. ---- */

static struct {
    UINT input_page, output_page;
    DWORD modes[STDERR_FILENO + 1];
    void (*cleanup)(void);
} console;

static void restore_console(void)
{
    (void)fflush(stdout);
    for (int descriptor = STDERR_FILENO; descriptor >= STDOUT_FILENO; descriptor--)
        SetConsoleMode(handle_of(descriptor), console.modes[descriptor]);
    SetConsoleCP(console.input_page);
    SetConsoleOutputCP(console.output_page);
}

static BOOL WINAPI on_interrupt(DWORD kind)
{
    (void)kind;
    if (console.cleanup)
        console.cleanup();
    restore_console();
    return FALSE; /* The next handler ends the process. */
}

static void prepare_console(void)
{
    console.input_page = GetConsoleCP();
    console.output_page = GetConsoleOutputCP();
    SetConsoleCP(CP_UTF8);
    SetConsoleOutputCP(CP_UTF8);
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (GetConsoleMode(handle_of(descriptor), &console.modes[descriptor]))
            SetConsoleMode(handle_of(descriptor),
                           console.modes[descriptor] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    (void)atexit(restore_console);
}

void system_start(int *argc, char ***argv)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        (void)_setmode(descriptor, _O_BINARY);
    if (system_is_terminal(STDOUT_FILENO) || system_is_terminal(STDERR_FILENO))
        prepare_console();
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), argc);
    *argv = allocate((size_t)*argc + 1, sizeof **argv);
    for (int i = 0; i < *argc; i++)
        (*argv)[i] = utf8_of(words[i]);
    LocalFree(words);
}

void system_on_interrupt(void (*cleanup)(void))
{
    console.cleanup = cleanup;
}

bool system_is_terminal(int descriptor)
{
    return GetConsoleMode(handle_of(descriptor), &(DWORD){0});
}

bool system_takes_escapes(int descriptor)
{
    DWORD mode = 0;
    return GetConsoleMode(handle_of(descriptor), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

size_t system_terminal_width(int descriptor)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle_of(descriptor), &screen)
               ? (size_t)(screen.srWindow.Right - screen.srWindow.Left + 1)
               : 0;
}

/* ---- Time ---- */

double system_seconds(void)
{
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

void system_sleep(unsigned milliseconds)
{
    Sleep(milliseconds);
}

static struct {
    void (*tick)(void);
    HANDLE timer;
} ticker;

static void CALLBACK run_tick(void *context, BOOLEAN has_fired)
{
    (void)context, (void)has_fired;
    ticker.tick();
}

bool system_ticker_start(void (*tick)(void), unsigned milliseconds)
{
    ticker.tick = tick;
    return CreateTimerQueueTimer(&ticker.timer, NULL, run_tick, NULL, milliseconds, milliseconds,
                                 WT_EXECUTEINTIMERTHREAD);
}

void system_ticker_stop(void)
{
    (void)DeleteTimerQueueTimer(NULL, ticker.timer, INVALID_HANDLE_VALUE); /* That waits for a tick. */
}

/* ---- The rest ---- */

double system_memory_limit(const char **source)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    *source = "the machine's memory";
    return GlobalMemoryStatusEx(&memory) ? (double)memory.ullTotalPhys : INFINITY;
}

bool system_io_counts(char *text, size_t size)
{
    memset(text, 0, size);
    return false;
}

int64_t system_read(int descriptor, void *bytes, size_t size)
{
    return _read(descriptor, bytes, (unsigned)size);
}

/* A pipe cannot be waited for, but a read of it waits. */
bool system_is_ready(int descriptor, int milliseconds)
{
    if (milliseconds < 0)
        return true;
    if (system_is_terminal(descriptor))
        return false;
    for (DWORD waiting = 0;
         PeekNamedPipe(handle_of(descriptor), NULL, 0, NULL, &waiting, NULL) && !waiting;) {
        if (milliseconds <= 0)
            return false;
        Sleep(POLL_MILLISECONDS);
        milliseconds -= POLL_MILLISECONDS;
    }
    return true;
}

int system_write_error(void)
{
    return _doserrno == ERROR_NO_DATA || _doserrno == ERROR_PIPE_NOT_CONNECTED ? EPIPE : errno;
}
