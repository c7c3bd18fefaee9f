/* Builds text and JSON in a fixed buffer. The text always ends in a NUL. */
#ifndef SS_TEXT_H
#define SS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *bytes;
    uint32_t size;
    uint32_t capacity;
    bool overflow; /* something was left out */
} ss_text;

ss_text ss_text_in(char *bytes, size_t capacity);

void ss_put(ss_text *text, const char *string);
void ss_put_bytes(ss_text *text, const char *bytes, size_t size);
void ss_put_uint(ss_text *text, uint64_t value);
void ss_put_hex(ss_text *text, uint32_t value); /* 8 digits */
void ss_put_float(ss_text *text, float value);
void ss_put_seconds(ss_text *text, uint64_t samples);

/* A comma, unless an object or an array has just begun. */
void ss_put_comma(ss_text *text);

/* JSON members, with their commas. After ss_key, put the value yourself. */
void ss_key(ss_text *text, const char *key);
void ss_key_raw(ss_text *text, const char *key, const char *json);
void ss_key_string(ss_text *text, const char *key, const char *string); /* NULL is null */
void ss_key_bool(ss_text *text, const char *key, bool value);
void ss_key_uint(ss_text *text, const char *key, uint64_t value);
void ss_key_uint_or_null(ss_text *text, const char *key, uint64_t value); /* 0 is null */
void ss_key_float(ss_text *text, const char *key, float value);
void ss_key_seconds(ss_text *text, const char *key, uint64_t samples);
void ss_key_checksum(ss_text *text, const char *key, uint32_t value);

#endif
