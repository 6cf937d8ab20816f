/* "Did this device report anything in these 16 hours?", where the answer is no.
 *
 *   key   device (u64) | hour (u32) | second (u32), all big-endian
 *
 * The prefix filter holds the device and the hour. A device reports in one hour of each day, so its keys lie
 * on both sides of every window, and only a filter can rule a table out. */
#include "worker/data.h"
#include "worker/workloads.h"

#define PREFIX_SIZE 12
#define WINDOW_HOURS 16
#define DAYS 20
#define REPORTS_PER_HOUR 5
#define KEYS_PER_DEVICE 1000 /* There is one device for so many keys of the main store. */
#define WINDOWS_MEMTABLE_SIZE (8 * MIB)

static uint64_t count_devices(const trial *self)
{
    return self->plan.keys / KEYS_PER_DEVICE;
}

static uint32_t reporting_hour(uint64_t device, uint64_t day)
{
    return (uint32_t)(24 * day + id_of(device) % 24);
}

static petal_slice make_time_key(key_bytes *out, uint64_t device, uint32_t hour, uint32_t second, size_t size)
{
    pt_store_u64(out->bytes, __builtin_bswap64(id_of(device)));
    pt_store_u32(out->bytes + 8, __builtin_bswap32(hour));
    pt_store_u32(out->bytes + PREFIX_SIZE, __builtin_bswap32(second));
    return pt_slice(out->bytes, size);
}

/* Day after day, and within a day device after device. */
static void put_report(client *self)
{
    const uint64_t number = self->trial->loaded++, devices = count_devices(self->trial);
    const uint64_t device = number / REPORTS_PER_HOUR % devices, day = number / REPORTS_PER_HOUR / devices;
    key_bytes key;
    value_bytes value;
    engine.put(self->session,
               make_time_key(&key, device, reporting_hour(device, day), (uint32_t)(number % REPORTS_PER_HOUR),
                             KEY_SIZE),
               make_value(&value, id_of(number), 0));
}

/* Whether a window of a random device is empty, if it starts so many hours after one of its reports. */
static bool window_is_empty(client *self, uint32_t hours_after)
{
    const uint64_t device = pt_random(&self->random) % count_devices(self->trial);
    const uint32_t hour = reporting_hour(device, pt_random(&self->random) % (DAYS - 1)) + hours_after;
    key_bytes lower, upper;
    return engine.range_is_empty(self->session, make_time_key(&lower, device, hour, 0, PREFIX_SIZE),
                                 make_time_key(&upper, device, hour + WINDOW_HOURS, 0, PREFIX_SIZE));
}

static void ask_empty_window(client *self)
{
    const uint32_t hours_after = (uint32_t)(1 + pt_random(&self->random) % (24 - WINDOW_HOURS));
    expect(window_is_empty(self, hours_after), "an empty window has a key");
}

static void ask_window_with_report(client *self)
{
    const uint32_t hours_after = (uint32_t)(24 - pt_random(&self->random) % WINDOW_HOURS);
    expect(!window_is_empty(self, hours_after), "a window's key was missed");
}

static void count_reads(trial *self)
{
    double *reads = self->data;
    const uint64_t windows = self->plan.keys / 250;
    repeat(self, ask_window_with_report, windows / 4, NULL);
    *reads = reads_per_call(self, ask_empty_window, windows);
}

void run_windows(trial *self)
{
    self->settings.memtable_size = WINDOWS_MEMTABLE_SIZE;
    self->settings.prefix_length = PREFIX_SIZE;
    self->settings.uncached = self->settings.preloaded = true;
    trial_open(self);
    repeat(self, put_report, count_devices(self) * DAYS * REPORTS_PER_HOUR, NULL);
    trial_close(self);

    double filtered = 0, unfiltered = 0;
    self->data = &filtered;
    trial_read_frozen(self, count_reads);
    self->settings.ignore_filters = true;
    self->data = &unfiltered;
    trial_read_frozen(self, count_reads);
    self->data = NULL;
    report(self, "windows", filtered);
    report(self, "windows_unfiltered", unfiltered);
}
