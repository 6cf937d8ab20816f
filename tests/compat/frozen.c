#include "frozen.h"

#include "os/vfs.h"
#include "support/test.h"

#include <dirent.h>
#include <stdio.h>

typedef struct path {
    char text[1024];
} path;

static path join(const char *folder, const char *name)
{
    path joined;
    EXPECT((size_t)snprintf(joined.text, sizeof joined.text, "%s/%s", folder, name) < sizeof joined.text);
    return joined;
}

static void copy_file(const char *from_folder, const char *name, const char *to_folder)
{
    const path from_path = join(from_folder, name), to_path = join(to_folder, name);
    FILE *from = fopen(from_path.text, "rb"), *to = fopen(to_path.text, "wb");
    EXPECT(from && to);
    char bytes[4096];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, from)) > 0;)
        EXPECT(fwrite(bytes, 1, size, to) == size);
    EXPECT(fclose(from) == 0 && fclose(to) == 0);
}

void frozen_copy(const char *folder, const char *name, const char *copy)
{
    const path original = join(folder, name);
    test_context("%s", original.text);
    const petal_status destroyed = petal_destroy(copy, NULL);
    EXPECT(destroyed == PETAL_OK || destroyed == PETAL_NOT_FOUND);
    DIR *files = opendir(original.text);
    EXPECT(files && pt_vfs_system()->make_folder(pt_vfs_system(), PT_CURRENT_FOLDER, copy) == 0);
    for (const struct dirent *file = readdir(files); file; file = readdir(files))
        if (file->d_name[0] != '.')
            copy_file(original.text, file->d_name, copy);
    closedir(files);
}

size_t frozen_for_each(const char *kind, void (*visit)(const char *folder, const char *copy))
{
    const path parent = join(COMPAT_FOLDER, kind);
    DIR *folders = opendir(parent.text);
    if (!folders)
        return 0;
    const char *copy = test_path("copy");
    size_t count = 0;
    for (const struct dirent *entry = readdir(folders); entry; entry = readdir(folders)) {
        if (entry->d_name[0] == '.')
            continue;
        const path folder = join(parent.text, entry->d_name);
        visit(folder.text, copy);
        count++;
    }
    closedir(folders);
    return count;
}
