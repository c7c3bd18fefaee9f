#include "base64.h"

#include <string.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void ss_key_base64(ss_text *text, const char *key, const void *bytes, size_t size) {
    const uint8_t *in = bytes;
    ss_key_raw(text, key, "\"");
    for (size_t at = 0; at < size; at += 3) {
        const size_t left = size - at;
        const uint32_t group = (uint32_t)in[at] << 16 | (left > 1 ? (uint32_t)in[at + 1] << 8 : 0) |
                               (left > 2 ? in[at + 2] : 0);
        char letters[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i < 4 && i <= left; i++) {
            letters[i] = ALPHABET[group >> (18 - 6 * i) & 63];
        }
        ss_put_bytes(text, letters, 4);
    }
    ss_put(text, "\"");
}

static int letter_value(char c) {
    if (c >= 'A' && c <= 'Z') {
        return c - 'A';
    }
    if (c >= 'a' && c <= 'z') {
        return c - 'a' + 26;
    }
    if (c >= '0' && c <= '9') {
        return c - '0' + 52;
    }
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

int32_t ss_base64_decode(const char *string, void *out) {
    size_t length = strlen(string);
    if (length % 4) {
        return -1;
    }
    for (int padding = 0; padding < 2 && length && string[length - 1] == '='; padding++) {
        length--;
    }
    uint32_t held = 0, held_bits = 0;
    int32_t size = 0;
    for (size_t i = 0; i < length; i++) {
        const int value = letter_value(string[i]);
        if (value < 0) {
            return -1;
        }
        held = (held & 255) << 6 | (uint32_t)value;
        held_bits += 6;
        if (held_bits >= 8) {
            held_bits -= 8;
            ((uint8_t *)out)[size++] = (uint8_t)(held >> held_bits);
        }
    }
    return size;
}
