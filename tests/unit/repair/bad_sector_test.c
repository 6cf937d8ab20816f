/* Verify and repair on a device that gives EIO for one sector, or for all. */
#include "unit/repair/sample.h"

#include <errno.h>

#define SECTOR 512

static struct {
    pt_vfs calls; /* The disk's own. */
    const char *name;
    uint64_t offset;
    bool is_bad_file; /* The read that is under way. */
} bad;

static int note_file(void *context, disk_call call, const char *name)
{
    (void)context;
    bad.is_bad_file = call == DISK_READ && strcmp(name, bad.name) == 0;
    return 0;
}

static int read_with_bad_sector(const pt_vfs *self, int file, uint64_t offset, void *bytes, size_t size,
                                size_t *done)
{
    const int failure = bad.calls.read(self, file, offset, bytes, size, done);
    if (!bad.is_bad_file || offset >= bad.offset + SECTOR || offset + size <= bad.offset)
        return failure;
    *done = 0;
    return EIO;
}

static void spoil_sector(const store *s, const char *name, uint64_t offset)
{
    pt_vfs *vfs = (pt_vfs *)disk_vfs(s->disk);
    bad.calls = *vfs;
    bad.name = name;
    bad.offset = offset;
    vfs->read = read_with_bad_sector;
    disk_watch(s->disk, note_file, NULL);
}

static bool names_the_io_error(const petal_findings *findings, const char *file)
{
    for (size_t i = 0; i < petal_findings_count(findings); i++) {
        const petal_finding *finding = petal_findings_get(findings, i);
        if (strcmp(finding->file, file) == 0 && strstr(finding->message, "I/O error"))
            return true;
    }
    return false;
}

START_TEST(each_bad_sector_of_each_file_is_damage_that_repair_gets_past)
{
    store sample = sample_killed();
    disk_path paths[12];
    const size_t count = disk_list(sample.disk, STORE_PATH, "", paths, 12);
    size_t cases = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = name_of(&paths[i]);
        const size_t size =
            store_is_bookkeeping(paths[i].text) ? 0 : disk_get(sample.disk, paths[i].text).size;
        for (size_t offset = 0; offset < size; offset += SECTOR, cases++) {
            test_context("%s at %zu", name, offset);
            store s = copy_of(&sample);
            petal_findings *findings = NULL;
            spoil_sector(&s, name, offset);
            EXPECT_STATUS(PETAL_CORRUPT, verify(&s, &findings, &error));
            EXPECT(names_the_io_error(findings, name));
            petal_findings_free(findings);
            EXPECT_OK(repair(&s, &findings, &error));
            disk_watch(s.disk, NULL, NULL);
            bad.is_bad_file = false;
            expect_sample(&s, STORE_PATH, findings);
            petal_findings_free(findings);
            store_free(&s);
        }
    }
    EXPECT(cases >= 6);
    store_free(&sample);
}
END_TEST

START_TEST(a_bad_sector_costs_only_the_blocks_that_touch_it)
{
    store s = store_new(PETAL_OPTIONS(.create = true, .no_threads = true, .block_size = 512,
                                      .compression = PETAL_COMPRESSION_NONE));
    store_put_keys(s.db, 0, 5000, 1, 1);
    store_close(&s);
    const disk_path table = store_file(&s, ".sst", 0);
    spoil_sector(&s, name_of(&table), UINT64_C(20) * SECTOR);
    EXPECT_OK(repair(&s, NULL, &error));
    store_open(&s, READ_ONLY);
    const size_t kept = store_count_keys(s.db);
    EXPECT(kept >= 4900 && kept < 5000);
    store_free(&s);
}
END_TEST

START_TEST(a_device_that_stops_giving_any_bytes_is_no_damage_and_repair_changes_nothing)
{
    store sample = sample_killed();
    uint64_t failures = 1;
    for (uint64_t skip = 0; failures; skip++) {
        store s = copy_of(&sample);
        const uint64_t before = disk_fingerprint(s.disk);
        disk_fail(s.disk, (disk_fault){.error = EIO, .calls = DISK_READ, .skip = skip, .persist = true});
        const petal_status status = repair(&s, NULL, NULL);
        failures = disk_failures(s.disk);
        EXPECT(status == (failures ? PETAL_IO : PETAL_OK) && disk_fingerprint(s.disk) == before);
        store_free(&s);
    }
    store_free(&sample);
}
END_TEST

TEST_SUITE(each_bad_sector_of_each_file_is_damage_that_repair_gets_past,
           a_bad_sector_costs_only_the_blocks_that_touch_it,
           a_device_that_stops_giving_any_bytes_is_no_damage_and_repair_changes_nothing)
