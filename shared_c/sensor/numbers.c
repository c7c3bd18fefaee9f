#include "numbers.h"

#include <string.h>

#include "siren_detector.h"

#define FRACTION_BITS 60
#define ONE ((uint64_t)1 << FRACTION_BITS)
#define HIDDEN_BIT 0x800000u
#define TEN_TO_17 100000000000000000u

uint64_t ss_divide(uint64_t dividend, uint16_t divisor, uint32_t *remainder) {
    uint64_t quotient = 0;
    uint32_t rest = 0;
    for (int i = 0; i < 4; i++, dividend <<= 16) {
        rest = rest << 16 | (uint32_t)(dividend >> 48);
        quotient = quotient << 16 | rest / divisor;
        rest %= divisor;
    }
    if (remainder) {
        *remainder = rest;
    }
    return quotient;
}

size_t ss_format_uint(char *out, uint64_t value) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        uint32_t digit;
        value = ss_divide(value, 10, &digit);
        digits[--first] = (char)('0' + digit);
    } while (value);
    memcpy(out, digits + first, sizeof digits - first);
    return sizeof digits - first;
}

size_t ss_format_seconds(char *out, uint64_t samples) {
    uint32_t rest;
    size_t size = ss_format_uint(out, ss_divide(samples, SD_RATE_HZ, &rest));
    if (rest) {
        out[size++] = '.';
    }
    for (; rest; rest = rest * 10 % SD_RATE_HZ) {
        out[size++] = (char)('0' + rest * 10 / SD_RATE_HZ);
    }
    return size;
}

/* Stops as soon as the digits are within `margin` of the fraction. */
static size_t format_fraction(char *out, uint64_t fraction, uint64_t margin) {
    size_t size = 0;
    for (;;) {
        fraction *= 10;
        margin *= 10;
        const unsigned digit = (unsigned)(fraction >> FRACTION_BITS);
        fraction &= ONE - 1;
        const bool last = fraction < margin || ONE - fraction < margin;
        out[size++] = (char)('0' + digit + (last && fraction > ONE / 2));
        if (last) {
            return size;
        }
    }
}

size_t ss_format_float(char *out, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t mantissa = (bits & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
    const int places = 150 - (int)(bits >> 23 & 255); /* value = mantissa / 2^places */
    if (places < -39) {
        memcpy(out, "null", 4);
        return 4;
    }
    if (places > FRACTION_BITS - 2) {
        return ss_format_uint(out, 0);
    }
    size_t size = 0;
    if (bits >> 31) {
        out[size++] = '-';
    }
    if (places <= 0) {
        return size + ss_format_uint(out + size, mantissa << -places);
    }
    size += ss_format_uint(out + size, mantissa >> places);
    const uint64_t fraction = mantissa << (FRACTION_BITS - places) & (ONE - 1);
    if (fraction) {
        const uint64_t gap =
            ONE >> places >> (mantissa == HIDDEN_BIT); /* to the nearer neighbour */
        out[size++] = '.';
        size += format_fraction(out + size, fraction, gap / 2);
    }
    return size;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool ss_parse_uint(const char *at, const char *end, uint64_t *value) {
    if (at == end || end - at > 19) {
        return false;
    }
    uint64_t sum = 0;
    for (; at < end; at++) {
        if (!is_digit(*at)) {
            return false;
        }
        sum = sum * 10 + (uint64_t)(*at - '0');
    }
    *value = sum;
    return true;
}

bool ss_parse_hex(const char *at, const char *end, uint32_t *value) {
    if (at == end || end - at > 8) {
        return false;
    }
    uint32_t sum = 0;
    for (; at < end; at++) {
        const int letter = (*at | 0x20) - 'a';
        if (!is_digit(*at) && (letter < 0 || letter > 5)) {
            return false;
        }
        sum = sum << 4 | (uint32_t)(is_digit(*at) ? *at - '0' : letter + 10);
    }
    *value = sum;
    return true;
}

typedef struct {
    uint64_t digits;
    int exponent; /* of ten */
} decimal;

/* Returns where the digits end, or NULL if there are none. */
static const char *read_digits(const char *at, const char *end, decimal *number) {
    bool point = false, any = false;
    for (; at < end && (is_digit(*at) || (*at == '.' && !point)); at++) {
        if (*at == '.') {
            point = true;
            continue;
        }
        any = true;
        if (number->digits < TEN_TO_17) {
            number->digits = number->digits * 10 + (uint64_t)(*at - '0');
            number->exponent -= point;
        } else {
            number->exponent += !point;
        }
    }
    return any ? at : NULL;
}

static bool read_sign(const char **at, const char *end) {
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

/* The bits of the float nearest to the ratio of two numbers from 1 to 10^18. */
static uint32_t nearest_float(uint64_t above, uint64_t below) {
    uint32_t exponent = 127, quotient = 0;
    for (; above >= 2 * below; below *= 2) {
        exponent++;
    }
    for (; above < below; above *= 2) {
        exponent--;
    }
    for (int bit = 0; bit < 25; bit++) {
        quotient = quotient << 1 | (above >= below);
        above = (above >= below ? above - below : above) * 2;
    }
    const bool up = (quotient & 1) && (above || (quotient & 2));
    return (exponent << 23) + (quotient >> 1) - HIDDEN_BIT + up;
}

bool ss_parse_float(const char *at, const char *end, float *value) {
    decimal number = {0, 0};
    const bool negative = read_sign(&at, end);
    at = read_digits(at, end, &number);
    if (!at) {
        return false;
    }
    if (at < end) {
        uint64_t power;
        if ((*at++ | 0x20) != 'e') {
            return false;
        }
        const bool down = read_sign(&at, end);
        if (!ss_parse_uint(at, end, &power) || power > 999) {
            return false;
        }
        number.exponent += down ? -(int)power : (int)power;
    }
    for (; number.exponent > 0; number.exponent--) {
        if (number.digits >= TEN_TO_17) {
            return false;
        }
        number.digits *= 10;
    }
    uint64_t scale = 1;
    for (; number.exponent < 0; number.exponent++) {
        if (scale <= TEN_TO_17) {
            scale *= 10;
        } else {
            number.digits = ss_divide(number.digits, 10, NULL);
        }
    }
    const uint32_t bits =
        number.digits ? nearest_float(number.digits, scale) | (uint32_t)negative << 31 : 0;
    memcpy(value, &bits, sizeof bits);
    return true;
}
