/* One frame per lane. The stages are written once on these types, and give the same bits at any
 * width, because lanes never mix. Width 1 is plain C99; 4 and 8 need GCC or Clang. */
#ifndef SD_LANES_H
#define SD_LANES_H

#include <stdint.h>
#include <string.h>

#ifndef SD_LANES
#define SD_LANES 1
#endif

/* A host that links several widths compiles each as one unit, with this set to `static`. */
#ifndef SD_STAGE
#define SD_STAGE
#endif

#ifdef __GNUC__
#define SD_INLINE static inline __attribute__((always_inline))
#define SD_UNROLL _Pragma("GCC unroll 8")
#else
#define SD_INLINE static inline
#define SD_UNROLL
#endif

#if SD_LANES == 1

typedef float vfloat;
typedef int32_t vint;
typedef uint32_t vuint;
typedef struct {
    int32_t first, second;
} vpair;

#define SD_LANE(vector, lane) ((void)(lane), (vector))
#define SD_SET_LANE(vector, lane, value) ((void)(lane), (vector) = (value))

SD_INLINE vfloat v_float(vint x) {
    return (float)x;
}

SD_INLINE vint v_truncate(vfloat x) {
    return (int32_t)x;
}

SD_INLINE vint v_bits(vfloat x) {
    union {
        float value;
        int32_t bits;
    } both;
    both.value = x;
    return both.bits;
}

SD_INLINE vint v_max(vint a, vint b) {
    return a > b ? a : b;
}

/* even[i] and odd[i] get samples `offset + 2 i` and the next, from each lane's own array. */
SD_INLINE void v_gather(const int16_t *const *samples, int offset, vint *even, vint *odd) {
    *even = samples[0][offset];
    *odd = samples[0][offset + 1];
}

/* The reverse: each lane's row gets first[i] and second[i] at `offset + 2 i` and the next. */
SD_INLINE void v_scatter(int16_t *rows, int row_size, const vint *first, const vint *second) {
    (void)row_size;
    rows[0] = (int16_t)*first;
    rows[1] = (int16_t)*second;
}

SD_INLINE vpair v_pair(const int16_t *two) {
    const vpair pair = {two[0], two[1]};
    return pair;
}

/* In each lane, the dot product of `pair` with that lane's two weights, modulo 2^32. */
SD_INLINE vuint v_dot(vpair pair, const int16_t *weights) {
    return (uint32_t)(pair.first * weights[0]) + (uint32_t)(pair.second * weights[1]);
}

SD_INLINE vint v_widen(const int16_t *values) {
    return *values;
}

SD_INLINE vuint v_load(const int32_t *values) {
    return (uint32_t)*values;
}

SD_INLINE void v_store_saturated(int16_t *values, vint x) {
    *values = (int16_t)(x > INT16_MAX ? INT16_MAX : x < INT16_MIN ? INT16_MIN : x);
}

#else
#include "lanes_wide.h"
#endif

/* Reading several frames side by side defeats the processor's own prefetching. */
SD_INLINE void sd_prefetch(const int16_t *samples, int count) {
    SD_UNROLL for (int n = 0; n < count; n += 32) {
#if SD_LANES > 1
        __builtin_prefetch(samples + n);
#else
        (void)samples;
#endif
    }
}

SD_INLINE vint v_splat(int32_t x) {
    const vint zero = {0};
    return zero + x;
}

/* 10 log10 of a positive, normal number, within 0.001 dB. */
SD_INLINE vfloat v_decibels(vfloat power) {
    const vint bits = v_bits(power) - 0x3F800000;
    const vfloat m = v_float(bits & 0x7FFFFF) * 0x1p-23f;
    const vfloat bow = (m - m * m) * (0.43807f + m * (-0.23669f + m * 0.08031f));
    return (v_float(bits) * 0x1p-23f + bow) * 3.0103f;
}

#endif
