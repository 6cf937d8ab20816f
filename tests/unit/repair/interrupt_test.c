/* Verify, repair and backup, cut short at every step: by the power, the allocator and the file system. */
#include "sample.h"

#include "support/allocator.h"

#include <errno.h>

#define COPY_PATH "copy"

typedef struct scene {
    store s;
    bool links;                                             /* Whether the file system has hard links. */
    void (*after_cut)(const struct scene *, const store *); /* If set, the power is cut before each change. */
    uint64_t cuts;
    disk_path damaged;
    uint64_t damaged_hash;
    petal_findings *expected; /* Of a repair that nothing disturbed. */
} scene;

static void cut_power(scene *self, uint64_t seed)
{
    store after = {disk_after_power_cut(self->s.disk, seed), NULL};
    self->after_cut(self, &after);
    store_free(&after);
}

static int watch(void *context, disk_call call, const char *name)
{
    scene *self = context;
    if (self->after_cut && (call & DISK_CHANGES)) {
        test_context("power cut before %s of %s", disk_call_name(call), name);
        cut_power(self, DISK_LOSE_ALL);
        for (uint64_t i = test_rounds(6); i > 0; i--)
            cut_power(self, ++self->cuts);
    }
    return call == DISK_LINK && !self->links ? EXDEV : 0;
}

/* Makes the nth allocation or call fail. Odd kinds go on failing. */
enum { FAULT_KINDS = 6, FIRST_DISK_FAULT = 2 };

static void arm(const scene *self, int kind, uint64_t nth)
{
    static const int errors[FAULT_KINDS] = {0, 0, EIO, ENOSPC, EINTR, DISK_SHORT};
    test_context("fault %d at %llu", kind, (unsigned long long)nth);
    if (kind < FIRST_DISK_FAULT)
        allocator_fail_at(nth, kind % 2);
    else
        disk_fail(self->s.disk, (disk_fault){.error = errors[kind], .skip = nth - 1, .persist = kind % 2});
}

/* False once the fault lies past the last step. */
static bool disarm(const scene *self, int kind, uint64_t nth, uint64_t calls_before)
{
    const bool reached = kind < FIRST_DISK_FAULT ? allocator_failures() > 0
                                                 : disk_count(self->s.disk).calls - calls_before >= nth;
    allocator_fail_at(0, false);
    disk_fail(self->s.disk, (disk_fault){0});
    return reached;
}

/* ---- Repair ---- */

enum { LOST_DELETES, LOST_MANIFEST, LOST_RECORD, DAMAGE_KINDS };

static scene damaged_scene(int kind, bool links)
{
    scene self = {.s = sample_new(), .links = links};
    store_cut_power(&self.s, DISK_LOSE_ALL);
    self.damaged = kind == LOST_DELETES ? store_file(&self.s, ".sst", UPPER_TABLE)
                                        : store_file(&self.s, kind == LOST_MANIFEST ? "MANIFEST" : ".wal", 0);
    const size_t logs = store_count_files(&self.s, ".wal");
    if (kind == LOST_RECORD)
        self.damaged = store_file(&self.s, ".wal", logs - 1);
    disk_flip(self.s.disk, self.damaged.text, 60, 1);
    self.damaged_hash = pt_hash(disk_get(self.s.disk, self.damaged.text));
    store trial = copy_of(&self.s);
    if (kind != LOST_MANIFEST)
        EXPECT_OK(repair(&trial, &self.expected, &error));
    store_free(&trial);
    return self;
}

static bool holds_the_damaged_file(const scene *self, const store *s)
{
    disk_path paths[64];
    const size_t count = disk_list(s->disk, STORE_PATH "/damaged", "", paths, 64);
    for (size_t i = 0; i < PT_MIN(count, 64); i++)
        if (strstr(paths[i].text, name_of(&self->damaged)) &&
            pt_hash(disk_get(s->disk, paths[i].text)) == self->damaged_hash)
            return true;
    return false;
}

static bool reports_the_risk(const store *s)
{
    static const char words[] = "at risk: ";
    disk_path paths[64];
    const size_t count = disk_list(s->disk, STORE_PATH "/damaged", "", paths, 64);
    for (size_t i = 0; i < PT_MIN(count, 64); i++) {
        const petal_slice text =
            strstr(paths[i].text, "REPORT") ? disk_get(s->disk, paths[i].text) : petal_str("");
        if (text.size && memmem(text.data, text.size, words, sizeof words - 1))
            return true;
    }
    return false;
}

static void expect_a_second_repair_finishes(const scene *self, const store *s)
{
    EXPECT_OK(repair(s, NULL, &error));
    expect_sample(s, STORE_PATH, self->expected);
    EXPECT(holds_the_damaged_file(self, s));
    EXPECT(reports_the_risk(s));
}

static void expect_repaired(const scene *self, const store *s)
{
    EXPECT_OK(verify(s, NULL, &error));
    expect_a_second_repair_finishes(self, s);
}

START_TEST(a_repair_that_loses_power_can_be_run_again)
{
    for (int round = 0; round < 2 * DAMAGE_KINDS; round++) {
        scene self = damaged_scene(round / 2, round % 2);
        self.after_cut = expect_a_second_repair_finishes;
        disk_watch(self.s.disk, watch, &self);
        EXPECT_OK(repair(&self.s, NULL, &error));
        self.after_cut = expect_repaired;
        cut_power(&self, DISK_LOSE_ALL);
        petal_findings_free(self.expected);
        store_free(&self.s);
    }
}
END_TEST

static bool repair_with_fault(const scene *start, int kind, uint64_t nth)
{
    scene self = *start;
    self.s = copy_of(&start->s);
    disk_watch(self.s.disk, watch, &self);
    const uint64_t live = allocator_live_bytes();
    petal_findings *findings = NULL;
    petal_error failure = {0};
    arm(&self, kind, nth);
    const petal_status status = repair(&self.s, &findings, &failure);
    const bool reached = disarm(&self, kind, nth, 0);
    if (status == PETAL_OK) {
        expect_repaired(&self, &self.s);
    } else {
        EXPECT(status == PETAL_NO_MEMORY || status == PETAL_IO || status == PETAL_NO_SPACE);
        EXPECT(!findings && failure.status == status && kind < 4);
        expect_a_second_repair_finishes(&self, &self.s);
    }
    petal_findings_free(findings);
    EXPECT(allocator_live_bytes() == live);
    store_free(&self.s);
    return reached;
}

START_TEST(a_repair_that_fails_says_why_and_can_be_run_again)
{
    for (int damage = 0; damage < DAMAGE_KINDS; damage++) {
        scene start = damaged_scene(damage, damage != LOST_DELETES);
        for (int kind = 0; kind < FAULT_KINDS; kind++)
            for (uint64_t nth = 1; repair_with_fault(&start, kind, nth);)
                nth += test_stride();
        petal_findings_free(start.expected);
        store_free(&start.s);
    }
}
END_TEST

START_TEST(verify_never_takes_a_failure_for_damage)
{
    scene self = {.s = sample_killed()};
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        for (uint64_t nth = 1, reached = true; reached; nth += test_stride()) {
            const uint64_t calls = disk_count(self.s.disk).calls;
            petal_findings *findings = NULL;
            arm(&self, kind, nth);
            const petal_status status = verify(&self.s, &findings, NULL);
            reached = disarm(&self, kind, nth, calls);
            EXPECT(status != PETAL_CORRUPT && status != PETAL_NOT_FOUND);
            EXPECT((status == PETAL_OK) == (findings != NULL) && petal_findings_count(findings) == 0);
            petal_findings_free(findings);
        }
    }
    store_free(&self.s);
}
END_TEST

/* ---- Backup ---- */

static void expect_whole_copy(const scene *self, const store *s)
{
    (void)self;
    expect_sample(s, COPY_PATH, NULL);
}

static void expect_whole_copy_or_none(const scene *self, const store *s)
{
    if (disk_exists(s->disk, COPY_PATH) && disk_exists(s->disk, COPY_PATH "/MANIFEST"))
        expect_whole_copy(self, s);
    expect_sample(s, STORE_PATH, NULL);
}

START_TEST(a_backup_that_loses_power_is_whole_or_no_store)
{
    for (int links = 0; links < 2; links++) {
        scene self = {.s = sample_new(), .links = links, .after_cut = expect_whole_copy_or_none};
        disk_watch(self.s.disk, watch, &self);
        EXPECT_OK(petal_backup(self.s.db, COPY_PATH, &error));
        self.after_cut = expect_whole_copy;
        cut_power(&self, DISK_LOSE_ALL);
        self.after_cut = NULL;
        store_free(&self.s);
    }
}
END_TEST

static bool back_up_with_fault(bool links, int kind, uint64_t nth)
{
    scene self = {.s = sample_new(), .links = links};
    disk_watch(self.s.disk, watch, &self);
    const uint64_t before = disk_fingerprint(self.s.disk);
    const uint64_t calls = disk_count(self.s.disk).calls;
    arm(&self, kind, nth);
    const petal_status status = petal_backup(self.s.db, COPY_PATH, NULL);
    const bool reached = disarm(&self, kind, nth, calls);
    EXPECT(status == PETAL_OK || (kind < 4 && status != PETAL_CORRUPT && status != PETAL_NOT_FOUND));
    if (status == PETAL_OK)
        expect_whole_copy(&self, &self.s);
    else if (kind == 3) /* The disk refuses even to delete. */
        expect_whole_copy_or_none(&self, &self.s);
    else
        EXPECT(disk_fingerprint(self.s.disk) == before);
    store_free(&self.s);
    return reached;
}

START_TEST(a_backup_that_fails_leaves_nothing_behind)
{
    const uint64_t live = allocator_live_bytes();
    for (int round = 0; round < 2 * FAULT_KINDS; round++)
        for (uint64_t nth = 1; back_up_with_fault(round % 2, round / 2, nth);)
            nth += test_stride();
    EXPECT(allocator_live_bytes() == live);
}
END_TEST

TEST_SUITE(a_repair_that_loses_power_can_be_run_again, a_repair_that_fails_says_why_and_can_be_run_again,
           verify_never_takes_a_failure_for_damage, a_backup_that_loses_power_is_whole_or_no_store,
           a_backup_that_fails_leaves_nothing_behind)
