/* Reads JSON where it lies. A value is a stretch of the text; a missing one is empty, and is
 * safe to pass anywhere. */
#ifndef SS_JSON_H
#define SS_JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SS_JSON_MAX_DEPTH = 8 };

typedef struct {
    const char *at;
    const char *end;
} ss_json;

/* Missing unless the bytes are one well-formed object. */
ss_json ss_json_parse(const char *bytes, size_t size);
/* Likewise, one string. */
ss_json ss_json_parse_string(const char *bytes, size_t size);

bool ss_json_is_object(ss_json value);
bool ss_json_is(ss_json value, const char *literal);

/* Takes the next member off `members`, which starts as an object. */
bool ss_json_next(ss_json *members, ss_json *key, ss_json *value);
ss_json ss_json_get(ss_json object, const char *key);

/* These give 0 for anything else. */
uint64_t ss_json_uint64(ss_json value);
uint32_t ss_json_uint32(ss_json value);
uint32_t ss_json_checksum(ss_json value);

/* A string's contents as UTF-8, or a number or literal as written. False if it does not fit. */
bool ss_json_text(ss_json value, char *out, size_t capacity);

#endif
