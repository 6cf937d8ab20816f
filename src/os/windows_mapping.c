/* Mappings and pages on Windows. A view starts at a multiple of 64 KiB, in its file and in memory. */
#include "os/pages.h"
#include "os/windows_system.h"

static size_t into_granule(uint64_t position)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return (size_t)(position % system.dwAllocationGranularity);
}

int pt_windows_map(const pt_vfs *self, int file, uint64_t offset, size_t size, pt_map_mode mode, void **bytes)
{
    (void)self;
    LARGE_INTEGER file_size;
    if (mode == PT_MAP_WRITE) /* A view cannot reach past the file's end, and a sync does not cover it. */
        return ENODEV;
    if (!GetFileSizeEx(pt_handle_of(file), &file_size))
        return pt_result_of(FALSE);
    if ((uint64_t)file_size.QuadPart < offset + size)
        return ENXIO;
    const bool reads = mode == PT_MAP_READ;
    HANDLE section =
        CreateFileMappingW(pt_handle_of(file), NULL, reads ? PAGE_READONLY : PAGE_READWRITE, 0, 0, NULL);
    if (!section)
        return pt_result_of(FALSE);
    const size_t lead = into_granule(offset);
    const uint64_t start = offset - lead;
    char *view = MapViewOfFile(section, reads ? FILE_MAP_READ : FILE_MAP_WRITE, (DWORD)(start >> 32),
                               (DWORD)start, lead + size);
    const int failure = pt_result_of(view != NULL);
    CloseHandle(section);
    if (view)
        *bytes = view + lead;
    return failure;
}

void pt_windows_unmap(const pt_vfs *self, void *bytes, size_t size)
{
    (void)self, (void)size;
    UnmapViewOfFile((char *)bytes - into_granule((uintptr_t)bytes));
}

uint64_t pt_address_space_limit(void)
{
    return SIZE_MAX;
}

/* Large pages need a privilege. */
void pt_pages_prefer_huge(void *memory, size_t size)
{
    (void)memory, (void)size;
}

/* The heap gives a large block back by itself. */
void pt_pages_release(void *memory, size_t size)
{
    (void)memory, (void)size;
}
