#include "os/windows_system.h"

#include "base/alloc.h"
#include "os/clock.h"
#include "os/thread.h"

#include <limits.h>
#include <wchar.h>

/* Not all headers have these. */
#define DISK_QUOTA_EXCEEDED 1295
#define NOT_FOR_A_FOLDER 336
#define DELETE_IS_PENDING ((NTSTATUS)0xc0000056)
#define FILE_IS_A_FOLDER ((NTSTATUS)0xc00000ba)

#define LONGEST_NAME 32767
#define PATIENCE (10 * PT_SECOND)
#define LONGEST_PAUSE (100 * PT_MILLISECOND)

int pt_errno_of(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_DELETE_PENDING:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case DISK_QUOTA_EXCEEDED:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case NOT_FOR_A_FOLDER:
        return EISDIR;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
    case ERROR_INVALID_NAME:
        return EILSEQ;
    case ERROR_INVALID_PARAMETER:
    case ERROR_INVALID_FUNCTION:
    case ERROR_NOT_SUPPORTED:
        return EINVAL;
    default:
        return EIO;
    }
}

bool pt_windows_retry(uint64_t *since, bool also_if_denied)
{
    const DWORD code = GetLastError();
    if (pt_errno_of(code) != EBUSY && !(also_if_denied && code == ERROR_ACCESS_DENIED))
        return false;
    const uint64_t now = pt_stopwatch();
    *since = *since ? *since : now;
    const uint64_t pause = (now - *since) / 8 + PT_MILLISECOND / 10;
    if (now - *since < PATIENCE)
        pt_thread_sleep(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE);
    SetLastError(code);
    return now - *since < PATIENCE;
}

bool pt_windows_check(NTSTATUS status)
{
    /* Windows itself reports both of these as ERROR_ACCESS_DENIED. */
    SetLastError(status == DELETE_IS_PENDING  ? ERROR_DELETE_PENDING
                 : status == FILE_IS_A_FOLDER ? NOT_FOR_A_FOLDER
                                              : RtlNtStatusToDosError(status));
    return status >= 0;
}

/* ---- Names ---- */

/* C:\a becomes \??\C:\a, \\host\a becomes \??\UNC\host\a, and \\?\a becomes \??\a. These may be long. */
static int full_path(const wchar_t *given, wchar_t **path)
{
    static const wchar_t network[] = L"\\??\\UNC";
    const size_t lead = wcslen(network);
    const DWORD room = *given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    if (room == 0)
        return *given ? pt_result_of(FALSE) : ENOENT;
    *path = pt_alloc_zeroed(lead + room + PT_SPARE_CHARACTERS, sizeof **path);
    if (!*path)
        return ENOMEM;
    const wchar_t *full = *path + lead;
    if (GetFullPathNameW(given, room, *path + lead, NULL) >= room)
        return EINTR; /* The host has just changed directory. */
    const bool is_on_network = full[0] == L'\\' && full[2] != L'?' && full[2] != L'.';
    const size_t prefix = is_on_network ? lead : 4;
    full += is_on_network ? 1 : full[0] == L'\\' ? 4 : 0;
    wmemmove(*path + prefix, full, wcslen(full) + 1);
    wmemcpy(*path, network, prefix);
    return 0;
}

/* ntdll knows no "..". A folder whose path cannot be found counts as one whose parent is closed to us. */
static int parent_path(int folder, wchar_t **path)
{
    const DWORD room = GetFinalPathNameByHandleW(pt_handle_of(folder), NULL, 0, 0) + 1;
    *path = pt_alloc_zeroed(room + PT_SPARE_CHARACTERS, sizeof **path);
    if (!*path)
        return ENOMEM;
    const DWORD size = GetFinalPathNameByHandleW(pt_handle_of(folder), *path, room, 0);
    if (size == 0 || size >= room)
        return EACCES;
    (*path)[1] = L'?';
    wcsrchr(*path, L'\\')[1] = L'\0';
    return 0;
}

static int convert(int folder, const char *name, pt_windows_name *out)
{
    if (folder != PT_CURRENT_FOLDER && strcmp(name, "..") == 0)
        return parent_path(folder, &out->text);
    const size_t room = strlen(name) + 1; /* No character takes more units in UTF-16 than in UTF-8. */
    wchar_t *text = room < INT_MAX ? pt_alloc_zeroed(room + PT_SPARE_CHARACTERS, sizeof *text) : NULL;
    int failure =
        text ? pt_result_of(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, text, (int)room))
             : ENOMEM;
    if (folder == PT_CURRENT_FOLDER) {
        failure = failure ? failure : full_path(text, &out->text);
        pt_free(text);
        return failure;
    }
    *out = (pt_windows_name){pt_handle_of(folder), text};
    for (; !failure && *text; text++)
        *text = *text == L'/' ? L'\\' : *text;
    return failure;
}

int pt_windows_name_of(int folder, const char *name, pt_windows_name *out)
{
    *out = (pt_windows_name){0};
    const int failure = convert(folder, name, out);
    return failure || wcslen(out->text) + PT_SPARE_CHARACTERS <= LONGEST_NAME ? failure : ENAMETOOLONG;
}

/* ---- Opening ---- */

int pt_windows_open_name(pt_windows_name name, pt_windows_mode mode, HANDLE *handle)
{
    const USHORT size = (USHORT)(wcslen(name.text) * sizeof *name.text);
    OBJECT_ATTRIBUTES object = {.Length = sizeof object,
                                .RootDirectory = name.folder,
                                .ObjectName = &(UNICODE_STRING){size, size, name.text},
                                .Attributes = OBJ_CASE_INSENSITIVE};
    IO_STATUS_BLOCK outcome;
    uint64_t since = 0;
    while (!pt_windows_check(NtCreateFile(handle, mode.access | SYNCHRONIZE | FILE_READ_ATTRIBUTES, &object,
                                          &outcome, NULL, FILE_ATTRIBUTE_NORMAL,
                                          FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                          mode.disposition, mode.options, NULL, 0))) {
        /* A name that is being deleted is free once the last handle to it is closed. */
        if (GetLastError() == ERROR_DELETE_PENDING && mode.disposition != FILE_OPEN)
            SetLastError(ERROR_SHARING_VIOLATION);
        if (!pt_windows_retry(&since, false))
            return pt_result_of(FALSE);
    }
    return 0;
}

int pt_windows_open(int folder, const char *name, pt_windows_mode mode, HANDLE *handle)
{
    pt_windows_name converted;
    int failure = pt_windows_name_of(folder, name, &converted);
    failure = failure ? failure : pt_windows_open_name(converted, mode, handle);
    pt_free(converted.text);
    return failure;
}
