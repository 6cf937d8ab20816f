/* The process, its console and its descriptors, on Windows. */
#include "system/system.h"

#include "system/windows_text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <shellapi.h>
#include <stdlib.h>

#define POLL_MILLISECONDS 5
#define LONGEST_TYPED_LINE 8192
#define CONTROL_Z 0x1a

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

static void (*interrupt_cleanup)(void);

static BOOL WINAPI on_interrupt(DWORD kind)
{
    (void)kind;
    if (interrupt_cleanup)
        interrupt_cleanup();
    return FALSE; /* The next handler ends the process. */
}

void system_start(int *argc, char ***argv)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        (void)_setmode(descriptor, _O_BINARY);
    /* This is not undone at the end, since the other commands of a pipeline share the console. */
    DWORD mode = 0;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (GetConsoleMode(handle_of(descriptor), &mode))
            SetConsoleMode(handle_of(descriptor), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), argc);
    *argv = allocate((size_t)*argc + 1, sizeof **argv);
    for (int i = 0; i < *argc; i++)
        (*argv)[i] = utf8_of(words[i]);
    LocalFree(words);
}

void system_on_interrupt(void (*cleanup)(void))
{
    interrupt_cleanup = cleanup;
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

/* A console takes and gives UTF-16. As bytes, text would pass through a code page that lacks most of it. */
bool system_show(FILE *stream, petal_slice text)
{
    if (!system_is_terminal(_fileno(stream)))
        return fwrite(text.data, 1, text.size, stream) == text.size && fflush(stream) == 0;
    wchar_t *wide = allocate(text.size + 1, sizeof *wide);
    const int length = MultiByteToWideChar(CP_UTF8, 0, text.data, (int)text.size, wide, (int)text.size);
    const bool is_shown = WriteConsoleW(handle_of(_fileno(stream)), wide, (DWORD)length, &(DWORD){0}, NULL);
    free(wide);
    return is_shown;
}

/* It reads a line. One that starts with Ctrl-Z ends the input. */
static int64_t read_console(HANDLE console, char *bytes, size_t size)
{
    wchar_t wide[LONGEST_TYPED_LINE];
    DWORD length = 0;
    errno = EIO;
    if (!ReadConsoleW(console, wide, COUNT_OF(wide), &length, NULL))
        return -1;
    if (length == 0 || wide[0] == CONTROL_Z)
        return 0;
    const int count = WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, bytes, (int)size, NULL, NULL);
    return count > 0 ? count : -1;
}

int64_t system_read(int descriptor, void *bytes, size_t size)
{
    return system_is_terminal(descriptor) ? read_console(handle_of(descriptor), bytes, size)
                                          : _read(descriptor, bytes, (unsigned)size);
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
