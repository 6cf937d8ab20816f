#include "os/posix_access.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int pt_posix_stat_file(const pt_vfs *self, int folder, const char *name, pt_file_stat *info)
{
    (void)self;
    struct stat found;
    if ((name ? fstatat(folder, name, &found, 0) : fstat(folder, &found)) < 0)
        return errno;
    *info = (pt_file_stat){.device = (uint64_t)found.st_dev,
                           .inode = found.st_ino,
                           .links = found.st_nlink,
                           .owner = found.st_uid,
                           .group = found.st_gid,
                           .mode = found.st_mode & 07777};
    return 0;
}

/* Only root can give a file away, and only a group's members can give it to that group. Returns whether the
 * file has the group in the end. */
static bool take_owner_and_group(int file, const pt_file_stat *now, const pt_file_stat *like)
{
    if (now->owner != like->owner && fchown(file, like->owner, like->group) == 0)
        return true;
    return now->group == like->group || fchown(file, (uid_t)-1, like->group) == 0;
}

int pt_posix_set_access(const pt_vfs *self, int file, const pt_file_stat *like)
{
    pt_file_stat now = {0};
    const int failure = pt_posix_stat_file(self, file, NULL, &now);
    if (failure)
        return failure;
    uint32_t mode = like->mode;
    if (!take_owner_and_group(file, &now, like))
        mode &= ~(uint32_t)S_IRWXG | mode << 3; /* Another group gets no more than everyone has. */
    if (mode == now.mode || fchmod(file, (mode_t)mode) == 0)
        return 0;
    /* The folder is someone else's, or the file system has no modes. */
    return errno == EPERM || errno == ENOTSUP || errno == ENOSYS ? 0 : errno;
}
