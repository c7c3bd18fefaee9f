/* Exact conversions between numbers and decimal text, without libc, doubles or 64-bit division. */
#ifndef SS_NUMBERS_H
#define SS_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SS_NUMBER_BYTES = 48 };

uint64_t ss_divide(uint64_t dividend, uint16_t divisor, uint32_t *remainder);

/* Each writes at most SS_NUMBER_BYTES, with no NUL, and returns how many. */
size_t ss_format_uint(char *out, uint64_t value);
size_t ss_format_seconds(char *out, uint64_t samples);
/* The fewest digits that read back as `value`. Under 2^-35 it is 0; over 2^63, or NaN, null. */
size_t ss_format_float(char *out, float value);

/* Each must use up the whole text. */
bool ss_parse_uint(const char *at, const char *end, uint64_t *value);
bool ss_parse_hex(const char *at, const char *end, uint32_t *value); /* 1 to 8 digits */
/* Rounds to nearest. Digits past the 18th, or the 18th decimal place, are ignored. */
bool ss_parse_float(const char *at, const char *end, float *value);

#endif
