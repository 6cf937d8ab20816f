/* What the files of the Windows VFS share. A descriptor is a HANDLE, of which only 32 bits count, and the VFS
 * keeps no state of its own. Only the calls of ntdll take a name that is relative to an open folder. */
#ifndef PT_OS_WINDOWS_SYSTEM_H
#define PT_OS_WINDOWS_SYSTEM_H

#include "os/vfs.h"

#include <errno.h>
#include <windows.h>
#include <winternl.h>

static inline HANDLE pt_handle_of(int descriptor)
{
    return LongToHandle(descriptor);
}

static inline OVERLAPPED pt_overlapped_at(uint64_t offset)
{
    OVERLAPPED at = {0};
    at.Offset = (DWORD)offset;
    at.OffsetHigh = (DWORD)(offset >> 32);
    return at;
}

/* ---- windows_system.c ---- */

int pt_errno_of(DWORD code);

/* 0, or the errno for this thread's last error. */
static inline int pt_result_of(BOOL succeeded)
{
    return succeeded ? 0 : pt_errno_of(GetLastError());
}

/* A virus scanner or an indexer opens files as they change, and may let nobody else in meanwhile. If the last
 * error may mean that, this sleeps and says to try again, for some seconds in all. `*since` starts at 0.
 * Some calls report it as ERROR_ACCESS_DENIED. */
bool pt_windows_retry(uint64_t *since, bool also_if_denied);

/* Makes an NTSTATUS this thread's last error. False if it is a failure. */
bool pt_windows_check(NTSTATUS status);

/* A name as ntdll takes it. Free its text with pt_free. */
typedef struct pt_windows_name {
    HANDLE folder; /* NULL if the text is a full path. */
    wchar_t *text; /* It has room for PT_SPARE_CHARACTERS more. */
} pt_windows_name;

#define PT_SPARE_CHARACTERS 40
int pt_windows_name_of(int folder, const char *name, pt_windows_name *out);

/* The arguments of NtCreateFile that differ between our opens. All share everything, and are retried. */
typedef struct pt_windows_mode {
    ACCESS_MASK access;
    ULONG disposition, options;
} pt_windows_mode;

#define PT_BLOCKING FILE_SYNCHRONOUS_IO_NONALERT

/* An empty name opens `folder` again, which may then be any descriptor. */
int pt_windows_open(int folder, const char *name, pt_windows_mode mode, HANDLE *handle);
int pt_windows_open_name(pt_windows_name name, pt_windows_mode mode, HANDLE *handle);

/* ---- The calls of the VFS. os/vfs.h says what each does. ---- */

/* windows_names.c */
int pt_windows_list(const pt_vfs *self, int folder, pt_name_visitor *visit, void *context);
int pt_windows_rename(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name);
int pt_windows_link(const pt_vfs *self, int folder, const char *name, int to_folder, const char *to_name);
int pt_windows_remove(const pt_vfs *self, int folder, const char *name);
int pt_windows_make_folder(const pt_vfs *self, int folder, const char *name);
int pt_windows_remove_folder(const pt_vfs *self, int folder, const char *name);

/* windows_locks.c */
int pt_windows_lock(const pt_vfs *self, int file, pt_lock_mode mode);
int pt_windows_lock_byte(const pt_vfs *self, int file, uint64_t offset, pt_byte_lock action);

/* windows_mapping.c */
int pt_windows_map(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode,
                   void **bytes);
void pt_windows_unmap(const pt_vfs *self, void *bytes, size_t size);

#endif
