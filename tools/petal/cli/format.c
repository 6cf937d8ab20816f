#include "cli/format.h"

#include "cli/encoding.h"
#include "system/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define BRIEF_SIZE 60

phrase phrase_of(const char *format, ...)
{
    phrase result;
    va_list list;
    va_start(list, format);
    vsnprintf(result.text, sizeof result.text, format, list);
    va_end(list);
    return result;
}

phrase format_count(uint64_t count)
{
    if (count < 1000)
        return phrase_of("%" PRIu64, count);
    return phrase_of("%s,%03" PRIu64, format_count(count / 1000).text, count % 1000);
}

phrase format_counted(uint64_t count, const char *noun)
{
    const int length = (int)strlen(noun);
    if (count == 1)
        return phrase_of("1 %s", noun);
    if (length > 1 && noun[length - 1] == 'y' && !strchr("aeiou", noun[length - 2]))
        return phrase_of("%s %.*sies", format_count(count).text, length - 1, noun);
    return phrase_of("%s %ss", format_count(count).text, noun);
}

phrase format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1023.5; unit++)
        amount /= 1024;
    return phrase_of("%.*f %s", unit > 0 && amount < 99.95 ? 1 : 0, amount, units[unit]);
}

phrase format_exact_size(uint64_t size)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; size > 0 && size % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return phrase_of("%" PRIu64 "%s", size, units[unit]);
}

phrase format_percent(double rate)
{
    const double percent = 100 * rate;
    if (!(percent > 0) || percent >= 100)
        return phrase_of("%.0f%%", percent);
    if (percent < 1e-6)
        return phrase_of("%.1e%%", percent);
    if (percent < 1)
        return phrase_of("%.*f%%", 1 - (int)floor(log10(percent)), percent);
    const int decimals = (int)ceil(-log10(100 - percent) - 1e-9);
    return phrase_of("%.*f%%", decimals > 1 ? decimals : 1, percent);
}

phrase format_duration(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (seconds >= 59.5) {
        const uint64_t whole = (uint64_t)round(fmin(seconds, 1e18));
        if (whole < 3600)
            return phrase_of("%" PRIu64 " min %" PRIu64 " s", whole / 60, whole % 60);
        if (whole < 86400)
            return phrase_of("%" PRIu64 " h %" PRIu64 " min", whole / 3600, whole / 60 % 60);
        return phrase_of("%s d %" PRIu64 " h", format_count(whole / 86400).text, whole / 3600 % 24);
    }
    double amount = seconds * 1e9;
    size_t unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1000;
    return phrase_of("%.*f %s", amount < 9.95 ? 1 : 0, amount, units[unit]);
}

phrase format_time(uint64_t unix_seconds)
{
    const uint64_t year_10000 = 253402300800;
    const time_t moment = (time_t)unix_seconds;
    struct tm parts;
    phrase result;
    if (unix_seconds >= year_10000 || !gmtime_r(&moment, &parts) ||
        !strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts))
        return phrase_of("%" PRIu64, unix_seconds);
    return result;
}

static bool (*must_hide)(petal_slice bytes);

void format_hide(bool (*is_secret)(petal_slice bytes))
{
    must_hide = is_secret;
}

phrase format_brief(petal_slice bytes)
{
    if (must_hide && must_hide(bytes))
        return phrase_of("<hidden>");
    buffer shown = {0};
    size_t used = 0;
    while (used < bytes.size && shown.size < BRIEF_SIZE) {
        uint32_t character = 0;
        size_t length = utf8_decode(bytes, used, &character);
        length += length == 0;
        escape_append(&shown, slice_of((const char *)bytes.data + used, length));
        used += length;
    }
    const phrase result = phrase_of("%s%s", buffer_text(&shown), used < bytes.size ? "..." : "");
    buffer_deinit(&shown);
    return result;
}

phrase format_quoted(petal_slice bytes)
{
    return phrase_of("\"%s\"", format_brief(bytes).text);
}
