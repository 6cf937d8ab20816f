/* Within the library, a time is in Unix milliseconds. Callers, log time and most entries on disk use seconds.
 *
 * Any 64-bit number of seconds is a valid expiry, and not all of those fit as milliseconds. So from the year
 * 4147 on, a time counts whole seconds again. That keeps the order, and gives a caller back the very number
 * that it stored, but for the last 2^46 or so, which all become UINT64_MAX. */
#ifndef PT_ENTRY_EXPIRY_TIME_H
#define PT_ENTRY_EXPIRY_TIME_H

#include <stdbool.h>
#include <stdint.h>

#define PT_FAR_SECONDS (UINT64_C(1) << 36)
#define PT_FAR_TIME (1000 * PT_FAR_SECONDS)

static inline uint64_t pt_time_from_seconds(uint64_t seconds)
{
    if (seconds < PT_FAR_SECONDS)
        return 1000 * seconds;
    const uint64_t time = seconds + (PT_FAR_TIME - PT_FAR_SECONDS);
    return time < seconds ? UINT64_MAX : time;
}

/* Rounds up, so a key is never said to expire before it does. */
static inline uint64_t pt_time_to_seconds(uint64_t time)
{
    if (time < PT_FAR_TIME)
        return (time + 999) / 1000;
    return time == UINT64_MAX ? time : time - (PT_FAR_TIME - PT_FAR_SECONDS);
}

static inline uint64_t pt_time_after(uint64_t now, uint64_t milliseconds)
{
    return now < PT_FAR_TIME && milliseconds < PT_FAR_TIME - now
               ? now + milliseconds
               : pt_time_from_seconds(pt_time_to_seconds(now) + milliseconds / 1000 + 1);
}

/* Whether it falls between two seconds, and so needs an encoding that keeps milliseconds. */
static inline bool pt_time_has_fraction(uint64_t time)
{
    return time < PT_FAR_TIME && time % 1000 != 0;
}

/* The earlier of two expiry times, where 0 is never. */
static inline uint64_t pt_first_expiry(uint64_t a, uint64_t b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

#endif
