/* Between the command's UTF-8 and the UTF-16 of Windows. Free each result with free. */
#ifndef COMMAND_SYSTEM_WINDOWS_TEXT_H
#define COMMAND_SYSTEM_WINDOWS_TEXT_H

#include "cli/buffer.h"

#include <windows.h>

static inline char *utf8_of(const wchar_t *text)
{
    const int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *result = allocate((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, NULL, NULL);
    return result;
}

static inline wchar_t *utf16_of(const char *text)
{
    const size_t room = strlen(text) + 1;
    wchar_t *result = allocate(room, sizeof *result);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, result, (int)room);
    return result;
}

#endif
