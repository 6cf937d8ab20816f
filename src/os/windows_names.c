/* Listing, renaming and deleting on Windows, with the meaning that they have in POSIX.
 *
 * NTFS has that meaning on request. Elsewhere a deleted file keeps its name until its last handle is closed,
 * and nowhere can a mapped file be deleted. But such files can be renamed. So they get a name in the trash,
 * which no listing shows, and each listing tries to delete them again.
 *
 * Invariant: once `remove` has succeeded, the name is free. */
#include "os/windows_system.h"

#include "base/alloc.h"

#include <wchar.h>

#define TRASH L".petal-deleted-"
#define LISTING_BYTES (16 << 10)

/* Not all headers have these. */
enum { FULL_ENTRIES = 2, RENAME = 10, LINK = 11, DISPOSE = 13, DISPOSE_EX = 64, RENAME_EX = 65 };
enum { AS_IN_POSIX = 0x2 };
/* NOLINTBEGIN(readability-redundant-declaration) */
NTSTATUS NTAPI NtSetInformationFile(HANDLE, PIO_STATUS_BLOCK, PVOID, ULONG, FILE_INFORMATION_CLASS);
NTSTATUS NTAPI NtQueryDirectoryFile(HANDLE, HANDLE, PIO_APC_ROUTINE, PVOID, PIO_STATUS_BLOCK, PVOID, ULONG,
                                    FILE_INFORMATION_CLASS, BOOLEAN, PUNICODE_STRING, BOOLEAN);
/* NOLINTEND(readability-redundant-declaration) */

static const pt_windows_mode to_unname = {
    DELETE, FILE_OPEN, PT_BLOCKING | FILE_NON_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT | FILE_WRITE_THROUGH};

/* Each of those requests starts with flags, of which the lowest says to replace, or to delete. */
static bool request(HANDLE file, int kind, ULONG flags, void *info, size_t size)
{
    IO_STATUS_BLOCK outcome;
    memcpy(info, &flags, sizeof flags);
    return pt_windows_check(
        NtSetInformationFile(file, &outcome, info, (ULONG)size, (FILE_INFORMATION_CLASS)kind));
}

static bool mark_deleted(HANDLE file, int kind, ULONG flags)
{
    return request(file, kind, flags | 1, &(ULONG){0}, kind == DISPOSE ? 1 : sizeof flags);
}

/* A file that is marked read-only can be neither deleted nor replaced. */
static void make_writable(int folder, const char *name)
{
    static const pt_windows_mode to_mark = {FILE_WRITE_ATTRIBUTES, FILE_OPEN,
                                            PT_BLOCKING | FILE_NON_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT};
    HANDLE file = NULL;
    FILE_BASIC_INFO info;
    if (pt_windows_open(folder, name, to_mark, &file) != 0)
        return;
    if (GetFileInformationByHandleEx(file, FileBasicInfo, &info, sizeof info) &&
        (info.FileAttributes & FILE_ATTRIBUTE_READONLY))
        SetFileInformationByHandle(file, FileBasicInfo,
                                   &(FILE_BASIC_INFO){.FileAttributes = FILE_ATTRIBUTE_NORMAL}, sizeof info);
    CloseHandle(file);
}

/* `kind` is RENAME, RENAME_EX to replace the target, or LINK. Without the POSIX meaning, a target cannot be
 * replaced while it is open. Readers have the manifest open only for a moment. */
static int give_name(HANDLE file, int kind, pt_windows_name name)
{
    const size_t length = wcslen(name.text) * sizeof *name.text;
    const size_t size = sizeof(FILE_RENAME_INFO) + length;
    FILE_RENAME_INFO *info = pt_alloc_zeroed(1, size);
    if (!info)
        return ENOMEM;
    info->RootDirectory = name.folder;
    info->FileNameLength = (DWORD)length;
    memcpy((char *)info + offsetof(FILE_RENAME_INFO, FileName), name.text, length);
    uint64_t since = 0;
    bool done = false;
    do
        done = kind == RENAME_EX ? request(file, RENAME_EX, AS_IN_POSIX | 1, info, size) ||
                                       request(file, RENAME, 1, info, size)
                                 : request(file, kind, 0, info, size);
    while (!done && pt_windows_retry(&since, kind != LINK));
    const int failure = pt_result_of(done);
    pt_free(info);
    return failure;
}

static int name_again(int kind, int folder, const char *name, int to_folder, const char *to_name)
{
    static const pt_windows_mode to_link = {FILE_WRITE_ATTRIBUTES, FILE_OPEN,
                                            PT_BLOCKING | FILE_NON_DIRECTORY_FILE};
    pt_windows_name target;
    HANDLE file = NULL;
    int failure = pt_windows_name_of(to_folder, to_name, &target);
    failure = failure ? failure : pt_windows_open(folder, name, kind == LINK ? to_link : to_unname, &file);
    if (!failure) {
        failure = give_name(file, kind, target);
        CloseHandle(file);
    }
    pt_free(target.text);
    return failure;
}

int pt_windows_rename(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name)
{
    (void)self;
    make_writable(to_folder, to_name);
    return name_again(RENAME_EX, folder, name, to_folder, to_name);
}

int pt_windows_link(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name)
{
    (void)self;
    return name_again(LINK, folder, name, to_folder, to_name);
}

/* It changes the last part of `name`. */
static int move_to_trash(HANDLE file, pt_windows_name name, uint64_t id)
{
    wchar_t *end = wcsrchr(name.text, L'\\');
    end = wmemcpy(end ? end + 1 : name.text, TRASH, wcslen(TRASH)) + wcslen(TRASH);
    for (; id; id >>= 4)
        *end++ = L"0123456789abcdef"[id & 15];
    *end = L'\0';
    const int failure = give_name(file, RENAME, name);
    if (!failure)
        (void)mark_deleted(file, DISPOSE, 0);
    return failure;
}

int pt_windows_remove(const pt_vfs *self, int folder, const char *name)
{
    make_writable(folder, name);
    pt_windows_name converted;
    HANDLE file = NULL;
    int failure = pt_windows_name_of(folder, name, &converted);
    failure = failure ? failure : pt_windows_open_name(converted, to_unname, &file);
    if (!failure) {
        failure = mark_deleted(file, DISPOSE_EX, AS_IN_POSIX)
                      ? 0
                      : move_to_trash(file, converted, self->random(self));
        CloseHandle(file);
    }
    pt_free(converted.text);
    return failure;
}

static int delete_plainly(int folder, const char *name, pt_windows_mode mode)
{
    HANDLE file = NULL;
    int failure = pt_windows_open(folder, name, mode, &file);
    if (!failure) {
        failure = pt_result_of(mark_deleted(file, DISPOSE, 0));
        CloseHandle(file);
    }
    return failure;
}

static void list_entries(int folder, const char *entries, pt_name_visitor *visit, void *context)
{
    for (DWORD step = 1; step > 0; entries += step) {
        const FILE_FULL_DIR_INFO *entry = (const void *)entries;
        const wchar_t *wide = (const void *)(entries + offsetof(FILE_FULL_DIR_INFO, FileName));
        const size_t length = entry->FileNameLength / sizeof *wide;
        char name[3 * MAX_PATH];
        name[WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, name, sizeof name - 1, NULL, NULL)] = '\0';
        if (length >= wcslen(TRASH) && wmemcmp(wide, TRASH, wcslen(TRASH)) == 0)
            (void)delete_plainly(folder, name, to_unname);
        else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            visit(context, name);
        step = entry->NextEntryOffset;
    }
}

int pt_windows_list(const pt_vfs *self, int folder, pt_name_visitor *visit, void *context)
{
    (void)self;
    static const pt_windows_mode to_list = {FILE_LIST_DIRECTORY, FILE_OPEN,
                                            PT_BLOCKING | FILE_DIRECTORY_FILE};
    HANDLE listing = NULL;
    char *entries = pt_alloc(LISTING_BYTES);
    int failure = entries ? pt_windows_open(folder, "", to_list, &listing) : ENOMEM;
    if (!failure) {
        IO_STATUS_BLOCK outcome;
        while (
            pt_windows_check(NtQueryDirectoryFile(listing, NULL, NULL, NULL, &outcome, entries, LISTING_BYTES,
                                                  (FILE_INFORMATION_CLASS)FULL_ENTRIES, FALSE, NULL, FALSE)))
            list_entries(folder, entries, visit, context);
        /* An empty root has not even . and .. in it. */
        failure =
            pt_result_of(GetLastError() == ERROR_NO_MORE_FILES || GetLastError() == ERROR_FILE_NOT_FOUND);
        CloseHandle(listing);
    }
    pt_free(entries);
    return failure;
}

int pt_windows_make_folder(const pt_vfs *self, int folder, const char *name)
{
    (void)self;
    HANDLE made = NULL;
    const int failure =
        pt_windows_open(folder, name, (pt_windows_mode){0, FILE_CREATE, FILE_DIRECTORY_FILE}, &made);
    return failure ? failure : pt_result_of(CloseHandle(made));
}

int pt_windows_remove_folder(const pt_vfs *self, int folder, const char *name)
{
    (void)self;
    return delete_plainly(folder, name,
                          (pt_windows_mode){DELETE, FILE_OPEN, PT_BLOCKING | FILE_DIRECTORY_FILE});
}
