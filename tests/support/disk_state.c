#include "support/disk_state.h"

#include "support/test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static disk_name *find(const disk_names *names, size_t folder, const char *text)
{
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i].folder == folder && strcmp(names->items[i].text, text) == 0)
            return &names->items[i];
    return NULL;
}

static size_t child(const disk *d, size_t folder, const char *text)
{
    if (strcmp(text, ".") == 0)
        return folder;
    if (strcmp(text, "..") == 0) {
        for (size_t i = 0; i < d->names.count; i++)
            if (d->names.items[i].node == folder)
                return d->names.items[i].folder;
        return DISK_ROOT;
    }
    const disk_name *name = find(&d->names, folder, text);
    return name ? name->node : DISK_NO_NODE;
}

int disk_resolve(const disk *d, size_t folder, const char *path, disk_name *out)
{
    if (!*path)
        return ENOENT;
    *out = (disk_name){DISK_ROOT, *path == '/' ? DISK_ROOT : folder, "."};
    for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
        const size_t length = strcspn(path, "/");
        if (out->node == DISK_NO_NODE)
            return ENOENT;
        if (!d->nodes.items[out->node].folder)
            return ENOTDIR;
        if (length >= DISK_NAME_SIZE)
            return ENAMETOOLONG;
        memcpy(out->text, path, length);
        out->text[length] = '\0';
        out->folder = out->node;
        out->node = child(d, out->folder, out->text);
        path += length;
    }
    return 0;
}

void disk_forget_earlier(disk_node *node)
{
    free(node->earlier);
    node->earlier = NULL;
}

void disk_free_node(disk_node *node)
{
    disk_forget_earlier(node);
    free(node->bytes);
}

size_t disk_add_node(disk *d, bool folder)
{
    size_t node = 0;
    while (node < d->nodes.count && d->nodes.items[node].keepers)
        node++;
    if (node < d->nodes.count)
        disk_free_node(&d->nodes.items[node]);
    disk_node *slot = node < d->nodes.count ? &d->nodes.items[node] : LIST_ADD(&d->nodes);
    *slot = (disk_node){.folder = folder};
    return node;
}

void disk_hold(disk *d, size_t node, bool user)
{
    disk_node *held = &d->nodes.items[node];
    held->keepers++;
    if (user && held->users++ == 0)
        d->counts.used_bytes += held->size;
}

void disk_release(disk *d, size_t node, bool user)
{
    disk_node *held = &d->nodes.items[node];
    if (user && --held->users == 0)
        d->counts.used_bytes -= held->size;
    /* A folder's slot is never reused: names in it may outlast its own. */
    if (--held->keepers == 0 && held->folder)
        held->keepers = 1;
    if (!held->keepers) {
        disk_free_node(held);
        *held = (disk_node){0};
    }
}

void disk_resize(disk *d, size_t node, size_t size)
{
    disk_node *file = &d->nodes.items[node];
    for (size_t i = 0; size > file->capacity && i < d->mappings.count; i++)
        if (d->mappings.items[i].name.node == node && d->mappings.items[i].mode != PT_MAP_WRITE)
            FAIL("%s cannot grow while it is mapped", d->mappings.items[i].name.text);
    file->bytes = list_reserve(file->bytes, &file->capacity, size, 1);
    if (file->users)
        d->counts.used_bytes = d->counts.used_bytes - file->size + size;
    file->size = size;
}

static void drop_name(disk *d, disk_names *names, disk_name *name)
{
    disk_release(d, name->node, names == &d->names);
    *name = names->items[--names->count];
}

void disk_apply(disk *d, disk_names *names, const disk_edit *edit)
{
    disk_name *old = find(names, edit->from.folder, edit->from.text);
    if (old && old->node == edit->from.node)
        drop_name(d, names, old);
    if (edit->to.folder == DISK_NO_NODE)
        return;
    disk_hold(d, edit->to.node, names == &d->names);
    old = find(names, edit->to.folder, edit->to.text);
    if (old)
        drop_name(d, names, old);
    *LIST_ADD(names) = edit->to;
}

/* Moves the synced edits at the start of the journal into `settled`, which frees deleted files. */
static void settle(disk *d)
{
    size_t done = 0;
    for (; done < d->journal.count && d->journal.items[done].synced; done++) {
        disk_apply(d, &d->settled, &d->journal.items[done]);
        disk_release(d, d->journal.items[done].to.node, false);
    }
    d->journal.count -= done;
    if (done)
        memmove(d->journal.items, d->journal.items + done, d->journal.count * sizeof(disk_edit));
}

void disk_rename(disk *d, size_t node, const disk_name *from, const disk_name *to, bool synced)
{
    const disk_name none = {.folder = DISK_NO_NODE};
    disk_edit edit = {from ? *from : none, to ? *to : none, synced};
    edit.from.node = edit.to.node = node;
    disk_hold(d, node, false);
    disk_apply(d, &d->names, &edit);
    *LIST_ADD(&d->journal) = edit;
    settle(d);
}

void disk_sync_folder(disk *d, size_t folder)
{
    for (size_t i = 0; i < d->journal.count; i++) {
        disk_edit *edit = &d->journal.items[i];
        if (edit->from.folder == folder || edit->to.folder == folder)
            edit->synced = true;
    }
    settle(d);
}

bool disk_name_ends_in(const char *name, const char *suffix)
{
    const size_t length = strlen(name);
    return strlen(suffix) <= length && strcmp(name + length - strlen(suffix), suffix) == 0;
}
