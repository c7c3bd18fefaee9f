#include "json.h"

#include <string.h>

#include "numbers.h"
#include "text.h"

static const ss_json MISSING = {NULL, NULL};

/* The skip functions return what follows, or NULL if the text is malformed. */
static const char *skip_value(const char *at, const char *end, int depth);

static const char *skip_space(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) {
        at++;
    }
    return at;
}

static const char *skip_mark(const char *at, const char *end, char mark) {
    at = at ? skip_space(at, end) : end;
    return at < end && *at == mark ? at + 1 : NULL;
}

static const char *skip_string(const char *at, const char *end) {
    at = skip_mark(at, end, '"');
    for (; at && at < end && (unsigned char)*at >= ' '; at++) {
        if (*at == '"') {
            return at + 1;
        }
        if (*at == '\\' && ++at == end) {
            break;
        }
    }
    return NULL;
}

static const char *skip_word(const char *at, const char *end) {
    ss_json word = {at, at};
    while (word.end < end && *word.end > ' ' && *word.end != ',' && *word.end != ']' &&
           *word.end != '}') {
        word.end++;
    }
    const bool number = word.end > at && (*at == '-' || (*at >= '0' && *at <= '9'));
    return number || ss_json_is(word, "true") || ss_json_is(word, "false") ||
                   ss_json_is(word, "null")
               ? word.end
               : NULL;
}

static const char *skip_items(const char *at, const char *end, char closer, int depth) {
    const char *next = at;
    if (depth == SS_JSON_MAX_DEPTH) {
        return NULL;
    }
    if (skip_mark(at, end, closer)) {
        next = NULL;
    }
    while (next) {
        at = closer == '}' ? skip_mark(skip_string(next, end), end, ':') : next;
        at = at ? skip_value(at, end, depth + 1) : NULL;
        next = skip_mark(at, end, ',');
    }
    return skip_mark(at, end, closer);
}

static const char *skip_value(const char *at, const char *end, int depth) {
    at = skip_space(at, end);
    if (at == end) {
        return NULL;
    }
    if (*at == '{' || *at == '[') {
        return skip_items(at + 1, end, *at == '{' ? '}' : ']', depth);
    }
    return *at == '"' ? skip_string(at, end) : skip_word(at, end);
}

static ss_json parse(const char *bytes, size_t size, char opener) {
    const char *end = bytes + size;
    const ss_json value = {skip_space(bytes, end), skip_value(bytes, end, 0)};
    return value.end && skip_space(value.end, end) == end && *value.at == opener ? value : MISSING;
}

ss_json ss_json_parse(const char *bytes, size_t size) {
    return parse(bytes, size, '{');
}

ss_json ss_json_parse_string(const char *bytes, size_t size) {
    return parse(bytes, size, '"');
}

bool ss_json_is_object(ss_json value) {
    return value.at && *value.at == '{';
}

bool ss_json_is(ss_json value, const char *literal) {
    const size_t size = strlen(literal);
    return value.at && (size_t)(value.end - value.at) == size && !memcmp(value.at, literal, size);
}

bool ss_json_next(ss_json *members, ss_json *key, ss_json *value) {
    if (!members->at || (*members->at != '{' && *members->at != ',')) {
        return false;
    }
    const char *end = members->end;
    key->at = skip_space(members->at + 1, end);
    key->end = skip_string(key->at, end);
    if (!key->end) {
        return false;
    }
    value->at = skip_space(skip_mark(key->end, end, ':'), end);
    value->end = skip_value(value->at, end, 0);
    members->at = skip_space(value->end, end);
    return true;
}

ss_json ss_json_get(ss_json object, const char *key) {
    ss_json name, value;
    while (ss_json_next(&object, &name, &value)) {
        const ss_json unquoted = {name.at + 1, name.end - 1};
        if (ss_json_is(unquoted, key)) {
            return value;
        }
    }
    return MISSING;
}

uint64_t ss_json_uint64(ss_json value) {
    uint64_t number;
    return ss_parse_uint(value.at, value.end, &number) ? number : 0;
}

uint32_t ss_json_uint32(ss_json value) {
    const uint64_t number = ss_json_uint64(value);
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

uint32_t ss_json_checksum(ss_json value) {
    uint32_t number;
    const bool string = value.at && *value.at == '"';
    return string && ss_parse_hex(value.at + 1, value.end - 1, &number) ? number : 0;
}

/* Reads \uXXXX. Returns 0 if it is something else. */
static uint32_t read_unit(const char **at, const char *end) {
    uint32_t unit;
    if (end - *at < 6 || memcmp(*at, "\\u", 2) || !ss_parse_hex(*at + 2, *at + 6, &unit)) {
        return 0;
    }
    *at += 6;
    return unit;
}

/* Returns the code point, or 0 if the escape is malformed. */
static uint32_t read_escape(const char **at, const char *end) {
    for (const char *pair = "\"\"\\\\//b\bf\fn\nr\rt\t"; *pair; pair += 2) {
        if ((*at)[1] == pair[0]) {
            *at += 2;
            return (uint32_t)pair[1];
        }
    }
    const uint32_t high = read_unit(at, end);
    if (high >> 11 != 0xD800 >> 11) {
        return high;
    }
    const uint32_t low = read_unit(at, end);
    const bool paired = high < 0xDC00 && low >> 10 == 0xDC00 >> 10;
    return paired ? 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)) : 0;
}

static void put_utf8(ss_text *text, uint32_t point) {
    static const uint8_t LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
    const size_t extra = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = extra; i > 0; i--, point >>= 6) {
        bytes[i] = (uint8_t)(0x80 | (point & 0x3F));
    }
    bytes[0] = (uint8_t)(LEADS[extra] | point);
    ss_put_bytes(text, (const char *)bytes, extra + 1);
}

bool ss_json_text(ss_json value, char *out, size_t capacity) {
    ss_text text = ss_text_in(out, capacity);
    if (!value.at || *value.at == '{' || *value.at == '[') {
        return false;
    }
    if (*value.at != '"') {
        ss_put_bytes(&text, value.at, (size_t)(value.end - value.at));
        return !text.overflow;
    }
    for (const char *at = value.at + 1, *end = value.end - 1; at < end;) {
        if (*at != '\\') {
            ss_put_bytes(&text, at++, 1);
            continue;
        }
        const uint32_t point = read_escape(&at, end);
        if (!point) {
            return false;
        }
        put_utf8(&text, point);
    }
    return !text.overflow;
}
