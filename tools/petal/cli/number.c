#include "cli/number.h"

#include "cli/encoding.h"
#include "cli/format.h"
#include "system/system.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#define KIBI UINT64_C(1024)
#define SECOND UINT64_C(1000)
#define DAY (86400 * SECOND)

typedef struct unit {
    const char *names; /* Each has a space before and after it. */
    uint64_t factor;
} unit;

static const unit no_units[] = {{NULL, 0}};
static const unit count_units[] = {
    {" k thousand ", 1000},   {" m million ", 1000000}, {" g bn billion ", 1000000000},
    {" t ", 1000000000000},   {" ki kib ", KIBI},       {" mi mib ", KIBI << 10},
    {" gi gib ", KIBI << 20}, {" ti tib ", KIBI << 30}, {NULL, 0}};
static const unit size_units[] = {{" b byte bytes ", 1},      {" k ki kib ", KIBI},
                                  {" m mi mib ", KIBI << 10}, {" g gi gib ", KIBI << 20},
                                  {" t ti tib ", KIBI << 30}, {" kb ", 1000},
                                  {" mb ", 1000000},          {" gb ", 1000000000},
                                  {" tb ", 1000000000000},    {NULL, 0}};
static const unit time_units[] = {{" ms msec msecs millisecond milliseconds ", 1},
                                  {" s sec secs second seconds ", SECOND},
                                  {" m min mins minute minutes ", 60 * SECOND},
                                  {" h hr hrs hour hours ", 3600 * SECOND},
                                  {" d day days ", DAY},
                                  {" w week weeks ", 7 * DAY},
                                  {" y year years ", 365 * DAY},
                                  {NULL, 0}};

/* A number times its unit. A double cannot hold every 64-bit count, so plain digits are also kept exactly. */
typedef struct quantity {
    double value;
    uint64_t exact;
    bool is_exact, has_unit;
    bool may_be_grouped; /* Much of the world writes a thousand as 1.000. */
} quantity;

static size_t digit_run(const char *text)
{
    return strspn(text, "0123456789");
}

/* Copies a number's characters without its separators. A comma counts only where it groups thousands, so that
 * a decimal comma is refused and not misread. */
static const char *copy_number(const char *text, buffer *out)
{
    const bool may_group = digit_run(text) <= 3 && *text != '0';
    for (;; text++) {
        const size_t run = digit_run(text);
        buffer_append(out, slice_of(text, run));
        text += run;
        const bool separates = (*text == '_' && digit_run(text + 1) > 0) ||
                               (*text == ',' && may_group && digit_run(text + 1) == 3);
        if (run == 0 || !separates)
            break;
    }
    size_t rest = *text == '.' ? 1 + digit_run(text + 1) : 0;
    if (out->size == 0 && rest < 2)
        return NULL;
    if (text[rest] == 'e' || text[rest] == 'E') {
        const size_t sign = text[rest + 1] == '-' || text[rest + 1] == '+';
        const size_t run = digit_run(text + rest + 1 + sign);
        rest += run ? 1 + sign + run : 0;
    }
    buffer_append(out, slice_of(text, rest));
    return text + rest;
}

static uint64_t unit_factor(const unit *units, const char *name, size_t length)
{
    for (; units->names; units++)
        for (const char *space = units->names; space[1]; space = strchr(space + 1, ' '))
            if (strncasecmp(space + 1, name, length) == 0 && space[1 + length] == ' ')
                return units->factor;
    return 0;
}

static void multiply(quantity *amount, uint64_t factor)
{
    amount->value *= (double)factor;
    amount->is_exact = amount->is_exact && amount->exact <= UINT64_MAX / factor;
    amount->exact *= factor;
}

/* Reads a number and its unit, if it has one of these. Returns what follows, or NULL if there
 * is no number. */
static const char *read_quantity(const char *text, const unit *units, quantity *out)
{
    buffer digits = {0};
    text = copy_number(text + strspn(text, " "), &digits);
    const char *plain = buffer_text(&digits);
    *out = (quantity){.value = strtod(plain, NULL)};
    errno = 0;
    out->exact = strtoull(plain, NULL, 10);
    out->is_exact = errno == 0 && digit_run(plain) == digits.size;
    out->may_be_grouped = digit_run(plain) <= 3 && *plain != '0' && digits.size == digit_run(plain) + 4 &&
                          plain[digits.size - 4] == '.';
    buffer_deinit(&digits);
    if (!text)
        return NULL;

    text += strspn(text, " ");
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    const uint64_t factor = length ? unit_factor(units, text, length) : 0;
    if (factor == 0)
        return text;
    out->has_unit = true;
    multiply(out, factor);
    return text + length + strspn(text + length, " ");
}

static bool to_whole(quantity amount, bool may_round, uint64_t *whole)
{
    const double rounded = round(amount.value);
    if (!amount.is_exact && (rounded >= 0x1p64 || (amount.may_be_grouped && !amount.has_unit) ||
                             (rounded == 0 && amount.value > 0) ||
                             (!may_round && fabs(rounded - amount.value) > 1e-14 * rounded)))
        return false;
    *whole = amount.is_exact ? amount.exact : (uint64_t)rounded;
    return true;
}

static petal_status refuse(const char *text, const char *expected, petal_error *error)
{
    return fail_usage(error, "%s is not %s", format_quoted(petal_str(text)).text, expected);
}

petal_status parse_count(const char *text, uint64_t *count, petal_error *error)
{
    quantity amount;
    const char *end = read_quantity(text, count_units, &amount);
    if (!end || *end || !to_whole(amount, false, count))
        return refuse(text, "a whole number from 0 to 2^64 - 1, such as 250, 10k or 1e6", error);
    return PETAL_OK;
}

petal_status parse_size(const char *text, uint64_t *bytes, petal_error *error)
{
    quantity amount;
    const char *end = read_quantity(text, size_units, &amount);
    if (!end || *end || !to_whole(amount, amount.has_unit, bytes))
        return refuse(text, "a size, such as 4096, 512k or 64MiB", error);
    return PETAL_OK;
}

petal_status parse_number(const char *text, double *number, petal_error *error)
{
    quantity amount;
    const char *end = read_quantity(text, no_units, &amount);
    if (!end || *end || !isfinite(amount.value))
        return refuse(text, "a number, such as 10 or 9.6", error);
    *number = amount.value;
    return PETAL_OK;
}

petal_status parse_rate(const char *text, double *rate, petal_error *error)
{
    quantity part;
    quantity whole = {.value = 1};
    const char *end = read_quantity(text, no_units, &part);
    if (end && *end == '%') {
        whole.value = 100;
        end++;
    } else if (end && (*end == '/' || strncasecmp(end, "in", 2) == 0)) {
        end = read_quantity(end + (*end == '/' ? 1 : 2), count_units, &whole);
    }
    if (!end || *end || !(part.value < whole.value && part.value / whole.value > 0))
        return refuse(text, "a rate above 0 and below 1, such as 1%, 0.01 or 1/1000", error);
    *rate = part.value / whole.value;
    return PETAL_OK;
}

static bool round_up(quantity amount, uint64_t *whole)
{
    return to_whole(amount, false, whole) || to_whole((quantity){.value = ceil(amount.value)}, false, whole);
}

petal_status parse_duration(const char *text, uint64_t *milliseconds, petal_error *error)
{
    *milliseconds = 0;
    const char *next = text;
    do {
        quantity amount;
        uint64_t part = 0;
        const char *end = read_quantity(next, time_units, &amount);
        /* In "1h30" the 30 could be minutes or seconds. */
        if (!end || (!amount.has_unit && (next != text || *end)))
            return refuse(text, "a duration, such as 500ms, 90s, 10m, 1h30m or 7d", error);
        if (!amount.has_unit)
            multiply(&amount, SECOND);
        if (!round_up(amount, &part) || part > UINT64_MAX - *milliseconds)
            return refuse(text, "a duration of less than 2^64 milliseconds, such as 7d", error);
        *milliseconds += part;
        next = end;
    } while (*next);
    return PETAL_OK;
}

/* Takes one of the characters `before`, if any are given, and then exactly `width` digits. */
static bool take_field(const char **text, const char *before, size_t width, int *value)
{
    const char *start = *text + (*before ? 1 : 0);
    if ((*before && (!**text || !strchr(before, **text))) || digit_run(start) != width)
        return false;
    *value = (int)strtol(start, NULL, 10);
    *text = start + width;
    return true;
}

static bool read_date(const char *text, uint64_t *unix_seconds)
{
    struct tm typed = {0};
    if (!take_field(&text, "", 4, &typed.tm_year) || !take_field(&text, "-", 2, &typed.tm_mon) ||
        !take_field(&text, "-", 2, &typed.tm_mday))
        return false;
    int zone_hours = 0;
    int zone_minutes = 0;
    int zone_sign = 1;
    if (take_field(&text, "Tt ", 2, &typed.tm_hour)) {
        if (!take_field(&text, ":", 2, &typed.tm_min))
            return false;
        (void)take_field(&text, ":", 2, &typed.tm_sec);
        zone_sign = *text == '-' ? -1 : 1;
        if (take_field(&text, "+-", 2, &zone_hours))
            (void)take_field(&text, ":", 2, &zone_minutes);
        else if (*text == 'Z' || *text == 'z')
            text++;
    }
    typed.tm_year -= 1900;
    typed.tm_mon -= 1;
    struct tm real = typed; /* timegm turns February 30 into a day of March. */
    const int64_t moment = timegm(&real) - zone_sign * (zone_hours * 3600 + zone_minutes * 60);
    *unix_seconds = (uint64_t)moment;
    return !*text && moment > 0 && zone_hours < 24 && zone_minutes < 60 && real.tm_mon == typed.tm_mon &&
           real.tm_mday == typed.tm_mday && real.tm_hour == typed.tm_hour && real.tm_min == typed.tm_min;
}

petal_status parse_time(const char *text, uint64_t *unix_seconds, petal_error *error)
{
    quantity amount;
    const char *end = read_quantity(text + (*text == '@'), no_units, &amount);
    if ((end && !*end && to_whole(amount, false, unix_seconds)) || read_date(text, unix_seconds))
        return PETAL_OK;
    return refuse(text, "a time, such as 2030-01-31, 2030-01-31T12:00:00Z or 1896091200", error);
}

petal_status parse_hex(petal_slice *text, buffer *out, const char *why, petal_error *error)
{
    out->size = 0;
    if (!hex_decode(out, *text))
        return fail_usage(error, "%s is not hexadecimal%s", format_quoted(*text).text, why);
    *text = buffer_slice(out);
    return PETAL_OK;
}
