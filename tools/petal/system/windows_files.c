/* Files and folders, on Windows. */
#include "system/system.h"

#include "system/windows_text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <wchar.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define MAX_WRITE ((size_t)1 << 20)
#define RETRY_MILLISECONDS 10
#define RETRIES 1000

/* Sets errno from the last error, unless it succeeded. */
static bool check(BOOL succeeded)
{
    static const struct {
        DWORD code;
        int number;
    } meanings[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT}, {ERROR_PATH_NOT_FOUND, ENOENT}, {ERROR_INVALID_NAME, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},  {ERROR_FILE_EXISTS, EEXIST},    {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},      {ERROR_WRITE_PROTECT, EROFS},   {ERROR_SHARING_VIOLATION, EBUSY}};
    const DWORD code = GetLastError();
    if (!succeeded)
        errno = EIO;
    for (size_t i = 0; !succeeded && i < COUNT_OF(meanings); i++)
        errno = meanings[i].code == code ? meanings[i].number : errno;
    return succeeded;
}

/* A virus scanner, or another reader, may have the file for a moment. */
static bool should_retry(unsigned *tries, bool also_if_denied)
{
    const bool retries = (errno == EBUSY || (also_if_denied && errno == EACCES)) && ++*tries < RETRIES;
    if (retries)
        Sleep(RETRY_MILLISECONDS);
    return retries;
}

/* The full path, with the prefix that lifts the limit on its length. A device's has one already. */
static wchar_t *long_path(const char *path)
{
    static const wchar_t network[] = L"\\\\?\\UNC";
    wchar_t *given = utf16_of(path);
    const DWORD room = GetFullPathNameW(given, 0, NULL, NULL);
    wchar_t *result = allocate(room + COUNT_OF(network) + 1, sizeof *result);
    wchar_t *full = result + COUNT_OF(network);
    if (room && GetFullPathNameW(given, room, full, NULL) < room) {
        const bool is_on_network = full[0] == L'\\' && full[2] != L'?' && full[2] != L'.';
        const size_t prefix = is_on_network ? wcslen(network) : full[0] == L'\\' ? 0 : 4;
        wmemmove(result + prefix, full + is_on_network, wcslen(full + is_on_network) + 1);
        wmemcpy(result, network, prefix);
    }
    free(given);
    return result;
}

static HANDLE open_once(const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags)
{
    wchar_t *wide = long_path(path);
    HANDLE file = CreateFileW(wide, access, sharing, NULL, disposition, flags, NULL);
    const bool is_open = check(file != INVALID_HANDLE_VALUE);
    free(wide);
    return is_open ? file : NULL;
}

/* NULL on failure. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    HANDLE file = NULL;
    for (unsigned tries = 0; !(file = open_once(path, access, SHARE_ALL, disposition, flags));)
        if (!should_retry(&tries, false))
            break;
    return file;
}

static int descriptor_of(HANDLE file)
{
    return file ? _open_osfhandle((intptr_t)file, _O_BINARY) : -1;
}

static bool describe(HANDLE file, file_info *info)
{
    BY_HANDLE_FILE_INFORMATION found;
    *info = (file_info){0};
    if (GetFileType(file) != FILE_TYPE_DISK)
        return true;
    if (!check(GetFileInformationByHandle(file, &found)))
        return false;
    const bool is_folder = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    *info =
        (file_info){!is_folder, is_folder, (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                    found.dwVolumeSerialNumber, (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow};
    return true;
}

bool system_stat(const char *path, file_info *info)
{
    HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    const bool found = file && describe(file, info);
    if (file)
        CloseHandle(file);
    return found;
}

bool system_stat_open(int descriptor, file_info *info)
{
    return describe((HANDLE)_get_osfhandle(descriptor), info);
}

int system_open(const char *path)
{
    file_info info;
    HANDLE file = open_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
    if (!file && errno == EACCES && system_stat(path, &info) && info.is_folder)
        errno = EISDIR;
    return descriptor_of(file);
}

static FILE *create_stream(const char *path, DWORD access, DWORD flags, const char *mode)
{
    const int descriptor = descriptor_of(open_handle(path, access, CREATE_ALWAYS, flags));
    return descriptor < 0 ? NULL : _fdopen(descriptor, mode);
}

FILE *system_create(const char *path)
{
    return create_stream(path, GENERIC_WRITE, 0, "wb");
}

FILE *system_create_unnamed(const char *path)
{
    return create_stream(path, GENERIC_READ | GENERIC_WRITE, FILE_FLAG_DELETE_ON_CLOSE, "w+b");
}

static bool move(const char *path, const char *new_path, DWORD flags)
{
    wchar_t *from = long_path(path);
    wchar_t *to = long_path(new_path);
    bool moved = false;
    for (unsigned tries = 0; !(moved = check(MoveFileExW(from, to, flags)));)
        if (!should_retry(&tries, true))
            break;
    free(from);
    free(to);
    return moved;
}

bool system_rename(const char *path, const char *new_path)
{
    return move(path, new_path, 0);
}

const char *system_temporary_folder(void)
{
    wchar_t folder[MAX_PATH + 1] = L".";
    GetTempPathW(COUNT_OF(folder), folder);
    return utf8_of(folder);
}

bool system_make_folder(char *pattern)
{
    for (unsigned long number = GetCurrentProcessId();; number++) {
        snprintf(pattern + strlen(pattern) - 6, 7, "%06lx", number & 0xffffff);
        wchar_t *path = long_path(pattern);
        const bool made = check(CreateDirectoryW(path, NULL));
        free(path);
        if (made || errno != EEXIST)
            return made;
    }
}

static void remove_entries(const char *folder)
{
    buffer path = {0};
    buffer_printf(&path, "%s/*", folder);
    wchar_t *pattern = long_path(buffer_text(&path));
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(pattern, &found);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &found)) {
        char *name = utf8_of(found.cFileName);
        path.size = strlen(folder) + 1;
        buffer_append(&path, petal_str(name));
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            system_remove_tree(buffer_text(&path));
        free(name);
    }
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    free(pattern);
    buffer_deinit(&path);
}

void system_remove_tree(const char *path)
{
    wchar_t *wide = long_path(path);
    const DWORD kind = GetFileAttributesW(wide) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
    if (kind == FILE_ATTRIBUTE_DIRECTORY)
        remove_entries(path);
    (void)(kind & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(wide) : DeleteFileW(wide));
    free(wide);
}

bool system_free_space(const char *path, uint64_t *bytes)
{
    wchar_t *wide = long_path(path);
    ULARGE_INTEGER available = {0};
    const bool is_known = GetDiskFreeSpaceExW(wide, &available, NULL, NULL);
    free(wide);
    *bytes = available.QuadPart;
    return is_known;
}

/* ---- Replacing a file whole ---- */

char *system_real_path(const char *path)
{
    HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (!file)
        return NULL;
    const DWORD room = GetFinalPathNameByHandleW(file, NULL, 0, 0) + 1;
    wchar_t *wide = allocate(room, sizeof *wide);
    if (GetFinalPathNameByHandleW(file, wide, room, 0) == 0) { /* Some virtual drives cannot say. */
        free(wide);
        wide = long_path(path);
    }
    char *real = utf8_of(wide);
    free(wide);
    CloseHandle(file);
    return real;
}

/* A file that is open cannot be replaced. So the lock is a file beside it, which only one can have open. */
int system_lock(const char *real_path, bool wait, int *lock)
{
    buffer name = {0};
    buffer_printf(&name, "%s.petal-lock", real_path);
    HANDLE file = NULL;
    for (unsigned denials = 0;
         !(file = open_once(buffer_text(&name), GENERIC_READ, 0, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE));) {
        denials = errno == EBUSY ? 0 : denials; /* Access is denied while its last holder deletes it. */
        if ((errno == EBUSY && !wait) || !should_retry(&denials, true))
            break;
    }
    const int failure = file ? 0 : errno == EBUSY ? EWOULDBLOCK : errno;
    buffer_deinit(&name);
    *lock = descriptor_of(file);
    return failure;
}

static bool write_and_sync(HANDLE file, petal_slice bytes)
{
    for (DWORD count = 0; bytes.size > 0; bytes = slice_from(bytes, count))
        if (!check(WriteFile(file, bytes.data, (DWORD)(bytes.size < MAX_WRITE ? bytes.size : MAX_WRITE),
                             &count, NULL)))
            return false;
    return check(FlushFileBuffers(file));
}

int system_write_whole(const char *path, petal_slice bytes, bool replace)
{
    buffer name = {0};
    buffer_printf(&name, "%s.petal-%lu", path, GetCurrentProcessId());
    /* 1. A crash here leaves the old file, and a temporary one beside it. */
    HANDLE file = open_handle(buffer_text(&name), GENERIC_WRITE, CREATE_ALWAYS, 0);
    const bool written = file && write_and_sync(file, bytes);
    if (file)
        CloseHandle(file);
    /* 2. The commit point. */
    const DWORD flags = MOVEFILE_WRITE_THROUGH | (replace ? MOVEFILE_REPLACE_EXISTING : 0);
    const int failure = written && move(buffer_text(&name), path, flags) ? 0 : errno;
    if (failure)
        system_remove_tree(buffer_text(&name));
    buffer_deinit(&name);
    return failure;
}
