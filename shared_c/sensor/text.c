#include "text.h"

#include <string.h>

#include "numbers.h"

ss_text ss_text_in(char *bytes, size_t capacity) {
    const ss_text text = {bytes, 0, (uint32_t)capacity, false};
    bytes[0] = '\0';
    return text;
}

void ss_put_bytes(ss_text *text, const char *bytes, size_t size) {
    if (size >= text->capacity - text->size) {
        text->overflow = true;
        return;
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->size += (uint32_t)size;
    text->bytes[text->size] = '\0';
}

void ss_put(ss_text *text, const char *string) {
    ss_put_bytes(text, string, strlen(string));
}

void ss_put_uint(ss_text *text, uint64_t value) {
    char digits[SS_NUMBER_BYTES];
    ss_put_bytes(text, digits, ss_format_uint(digits, value));
}

void ss_put_float(ss_text *text, float value) {
    char digits[SS_NUMBER_BYTES];
    ss_put_bytes(text, digits, ss_format_float(digits, value));
}

void ss_put_seconds(ss_text *text, uint64_t samples) {
    char digits[SS_NUMBER_BYTES];
    ss_put_bytes(text, digits, ss_format_seconds(digits, samples));
}

static void put_hex_digits(ss_text *text, uint32_t value, int count) {
    while (count--) {
        ss_put_bytes(text, &"0123456789abcdef"[value >> 4 * count & 15], 1);
    }
}

void ss_put_hex(ss_text *text, uint32_t value) {
    put_hex_digits(text, value, 8);
}

void ss_put_comma(ss_text *text) {
    const char last = text->size ? text->bytes[text->size - 1] : '{';
    if (last != '{' && last != '[') {
        ss_put(text, ",");
    }
}

void ss_key(ss_text *text, const char *key) {
    ss_put_comma(text);
    ss_put(text, "\"");
    ss_put(text, key);
    ss_put(text, "\":");
}

void ss_key_raw(ss_text *text, const char *key, const char *json) {
    ss_key(text, key);
    ss_put(text, json);
}

void ss_key_string(ss_text *text, const char *key, const char *string) {
    ss_key_raw(text, key, string ? "\"" : "null");
    if (!string) {
        return;
    }
    for (; *string; string++) {
        if ((unsigned char)*string < ' ') {
            ss_put(text, "\\u");
            put_hex_digits(text, (unsigned char)*string, 4);
            continue;
        }
        if (*string == '"' || *string == '\\') {
            ss_put(text, "\\");
        }
        ss_put_bytes(text, string, 1);
    }
    ss_put(text, "\"");
}

void ss_key_bool(ss_text *text, const char *key, bool value) {
    ss_key_raw(text, key, value ? "true" : "false");
}

void ss_key_uint(ss_text *text, const char *key, uint64_t value) {
    ss_key(text, key);
    ss_put_uint(text, value);
}

void ss_key_uint_or_null(ss_text *text, const char *key, uint64_t value) {
    if (value) {
        ss_key_uint(text, key, value);
    } else {
        ss_key_raw(text, key, "null");
    }
}

void ss_key_float(ss_text *text, const char *key, float value) {
    ss_key(text, key);
    ss_put_float(text, value);
}

void ss_key_seconds(ss_text *text, const char *key, uint64_t samples) {
    ss_key(text, key);
    ss_put_seconds(text, samples);
}

void ss_key_checksum(ss_text *text, const char *key, uint32_t value) {
    ss_key_raw(text, key, "\"");
    ss_put_hex(text, value);
    ss_put(text, "\"");
}
