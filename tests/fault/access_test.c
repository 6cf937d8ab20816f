/* Who may use a store's files, whoever wrote them and under whatever umask. */
#include "support/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* No account needs to have these. */
#define OWNER 60001
#define GROUP 60002
#define MEMBER 60003

static struct stat stat_of(const char *name)
{
    struct stat info;
    EXPECT(stat(test_path(name), &info) == 0);
    return info;
}

/* Every file in the folder has this mode, and the owner and the group that the folder has. */
static void expect_access(const char *name, mode_t folder_mode, mode_t file_mode)
{
    const struct stat folder = stat_of(name);
    if ((folder.st_mode & 0777) != folder_mode)
        FAIL("%s has mode %o", name, (unsigned)folder.st_mode & 0777);
    DIR *listing = opendir(test_path(name));
    EXPECT(listing);
    size_t files = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat file;
        EXPECT(fstatat(dirfd(listing), entry->d_name, &file, 0) == 0);
        if (S_ISDIR(file.st_mode))
            continue;
        files++;
        if ((file.st_mode & 0777) != file_mode || file.st_uid != folder.st_uid ||
            file.st_gid != folder.st_gid)
            FAIL("%s/%s has mode %o and belongs to %u:%u", name, entry->d_name, (unsigned)file.st_mode & 0777,
                 (unsigned)file.st_uid, (unsigned)file.st_gid);
    }
    closedir(listing);
    EXPECT(files >= 2);
}

/* Returns the open store, with a table and a log. */
static petal_db *write_under(mode_t mask)
{
    petal_db *db = NULL;
    umask(mask);
    EXPECT_OK(petal_open(test_path("db"), PETAL_OPTIONS(.create = true, .no_threads = true), &db, &error));
    store_put(db, "flushed", "v");
    EXPECT_OK(petal_compact(db, &error));
    store_put(db, "logged", "v");
    return db;
}

static void close_store(petal_db *db)
{
    EXPECT_OK(petal_close(db, &error));
}

/* Makes the store another user's. Without that, a test still checks the modes. */
static void give_away(void)
{
    SKIP_UNLESS(geteuid() == 0, "only root can give a store away, so owners are not checked");
    DIR *listing = opendir(test_path("db"));
    EXPECT(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, "..") != 0)
            EXPECT(fchownat(dirfd(listing), entry->d_name, OWNER, GROUP, 0) == 0);
    closedir(listing);
}

START_TEST(new_files_get_the_owner_and_mode_of_the_store_whatever_the_writer_and_its_umask)
{
    close_store(write_under(027));
    give_away();
    const mode_t masks[] = {077, 0};
    for (size_t i = 0; i < 2; i++) {
        EXPECT(unlink(test_path("db/LOCK")) == 0);
        petal_db *db = write_under(masks[i]);
        expect_access("db", 0750, 0640);
        close_store(db);
        expect_access("db", 0750, 0640);
    }
}
END_TEST

START_TEST(a_repair_keeps_the_owner_and_mode_even_without_a_manifest)
{
    close_store(write_under(027));
    give_away();
    EXPECT(unlink(test_path("db/MANIFEST")) == 0 && unlink(test_path("db/LOCK")) == 0);
    umask(077);
    EXPECT_OK(petal_repair(test_path("db"), NULL, NULL, &error));
    expect_access("db", 0750, 0640);
    expect_access("db/damaged", 0750, 0640);
    EXPECT(stat_of("db/damaged").st_uid == stat_of("db").st_uid);
}
END_TEST

START_TEST(a_backup_is_no_wider_than_its_store_or_than_the_umask)
{
    close_store(write_under(077));
    give_away();
    petal_db *db = write_under(0);
    EXPECT_OK(petal_backup(db, test_path("new"), &error));
    expect_access("new", 0700, 0600);
    EXPECT(stat_of("new").st_uid == stat_of("db").st_uid);
    EXPECT(mkdir(test_path("empty"), 0777) == 0);
    EXPECT_OK(petal_backup(db, test_path("empty"), &error));
    expect_access("empty", 0700, 0600);

    EXPECT(chmod(test_path("db"), 0755) == 0);
    umask(027);
    EXPECT_OK(petal_backup(db, test_path("masked"), &error));
    expect_access("masked", 0750, 0600);
    close_store(db);
}
END_TEST

START_TEST(a_writer_who_cannot_give_files_to_the_group_does_not_give_them_to_its_own)
{
    SKIP_UNLESS(geteuid() == 0, "only root can become another user");
    close_store(write_under(027));
    give_away();
    EXPECT(chdir(test_path("db")) == 0);
    EXPECT(setegid(MEMBER) == 0 && seteuid(OWNER) == 0);
    petal_db *db = NULL;
    const petal_status status = petal_open(".", PETAL_OPTIONS(.no_threads = true), &db, NULL);
    const petal_status closed = petal_close(db, NULL);
    EXPECT(seteuid(0) == 0 && setegid(0) == 0 && status == PETAL_OK && closed == PETAL_OK);
    const struct stat manifest = stat_of("db/MANIFEST");
    EXPECT(manifest.st_gid == MEMBER && (manifest.st_mode & 0777) == 0600);
}
END_TEST

TEST_SUITE(new_files_get_the_owner_and_mode_of_the_store_whatever_the_writer_and_its_umask,
           a_repair_keeps_the_owner_and_mode_even_without_a_manifest,
           a_backup_is_no_wider_than_its_store_or_than_the_umask,
           a_writer_who_cannot_give_files_to_the_group_does_not_give_them_to_its_own)
