#include "base64.h"

#include <string.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum { GROUPS_AT_ONCE = 16, NO_LETTER = 64 };

void ss_key_base64(ss_text *text, const char *key, const void *bytes, size_t size) {
    const uint8_t *in = bytes;
    ss_key_raw(text, key, "\"");
    for (size_t at = 0; at < size;) {
        char letters[4 * GROUPS_AT_ONCE], *out = letters;
        for (; at < size && out < letters + sizeof letters; at += 3) {
            const bool second = at + 1 < size, third = at + 2 < size;
            const uint32_t group = (uint32_t)in[at] << 16 |
                                   (second ? (uint32_t)in[at + 1] << 8 : 0) |
                                   (third ? in[at + 2] : 0);
            *out++ = ALPHABET[group >> 18];
            *out++ = ALPHABET[group >> 12 & 63];
            *out++ = second ? ALPHABET[group >> 6 & 63] : '=';
            *out++ = third ? ALPHABET[group & 63] : '=';
        }
        ss_put_bytes(text, letters, (size_t)(out - letters));
    }
    ss_put(text, "\"");
}

int32_t ss_base64_decode(const char *string, void *out) {
    uint8_t values[256], *bytes = out;
    memset(values, NO_LETTER, sizeof values);
    for (uint8_t value = 0; value < NO_LETTER; value++) {
        values[(uint8_t)ALPHABET[value]] = value;
    }
    const size_t length = strlen(string);
    if (length % 4) {
        return -1;
    }
    const int padding = !length || string[length - 1] != '=' ? 0
                        : string[length - 2] != '='          ? 1
                                                             : 2;
    const uint8_t *at = (const uint8_t *)string, *end = at + length - padding;
    uint32_t seen = 0;
    for (; at < end; at += 4) {
        const uint32_t a = values[at[0]], b = values[at[1]];
        const uint32_t c = at + 2 < end ? values[at[2]] : 0, d = at + 3 < end ? values[at[3]] : 0;
        seen |= a | b | c | d;
        *bytes++ = (uint8_t)(a << 2 | b >> 4);
        *bytes++ = (uint8_t)(b << 4 | c >> 2);
        *bytes++ = (uint8_t)(c << 6 | d);
    }
    return seen & NO_LETTER ? -1 : (int32_t)(length / 4 * 3) - padding;
}
