#include "input/names.h"

#include "cli/encoding.h"

/* The Latin, Greek and Cyrillic capitals that lie at a fixed distance from their small letters. The C
 * library's answer would depend on the locale. */
static uint32_t small_letter(uint32_t letter)
{
    if ((letter >= 'A' && letter <= 'Z') || (letter >= 0xc0 && letter <= 0xde && letter != 0xd7) ||
        (letter >= 0x391 && letter <= 0x3ab) || (letter >= 0x410 && letter <= 0x42f))
        return letter + 0x20;
    if ((letter >= 0x100 && letter <= 0x137) || (letter >= 0x14a && letter <= 0x177))
        return letter | 1;
    if ((letter >= 0x139 && letter <= 0x148) || (letter >= 0x179 && letter <= 0x17e))
        return letter + (letter & 1);
    return letter >= 0x400 && letter <= 0x40f ? letter + 0x50 : letter;
}

bool text_same_name(petal_slice a, petal_slice b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size;) {
        uint32_t one = 0;
        uint32_t other = 0;
        const size_t length = utf8_decode(a, i, &one);
        if (length != utf8_decode(b, i, &other) ||
            (length ? small_letter(one) != small_letter(other) : one != other))
            return false;
        i += length ? length : 1;
    }
    return true;
}

size_t split_names(const char *list, petal_slice names[MAX_KEY_PARTS])
{
    for (size_t count = 0;; list++) {
        const size_t length = strcspn(list, ",");
        if (count < MAX_KEY_PARTS)
            names[count] = text_trim(slice_of(list, length));
        count++;
        list += length;
        if (!*list)
            return count;
    }
}
