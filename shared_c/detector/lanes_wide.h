/* The operations of lanes.h on 4 lanes (SSE2 or ARM64 NEON) or 8 (AVX2). */
#ifndef SD_LANES_WIDE_H
#define SD_LANES_WIDE_H

typedef float vfloat __attribute__((vector_size(4 * SD_LANES)));
typedef int32_t vint __attribute__((vector_size(4 * SD_LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * SD_LANES)));
typedef vint vpair;

#define SD_LANE(vector, lane) ((vector)[lane])
#define SD_SET_LANE(vector, lane, value) ((vector)[lane] = (value))

#if SD_LANES == 8
#include <immintrin.h>

SD_INLINE vint v_max(vint a, vint b) {
    return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

SD_INLINE vuint v_dot(vpair pair, const int16_t *weights) {
    return (vuint)_mm256_madd_epi16((__m256i)pair, _mm256_loadu_si256((const void *)weights));
}

SD_INLINE vint v_widen(const int16_t *values) {
    return (vint)_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)values));
}

SD_INLINE void v_store_saturated(int16_t *values, vint x) {
    _mm_storeu_si128((void *)values, _mm_packs_epi32(_mm256_castsi256_si128((__m256i)x),
                                                     _mm256_extracti128_si256((__m256i)x, 1)));
}

SD_INLINE void v_transpose(vint *rows) {
    __m256i twos[8], fours[8];
    SD_UNROLL for (int i = 0; i < 8; i += 2) {
        twos[i] = _mm256_unpacklo_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
        twos[i + 1] = _mm256_unpackhi_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
    }
    SD_UNROLL for (int i = 0; i < 8; i += 2) {
        const int from = (i & 4) + (i & 2) / 2;
        fours[i] = _mm256_unpacklo_epi64(twos[from], twos[from + 2]);
        fours[i + 1] = _mm256_unpackhi_epi64(twos[from], twos[from + 2]);
    }
    SD_UNROLL for (int i = 0; i < 4; i++) {
        rows[i] = (vint)_mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = (vint)_mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31);
    }
}

#elif defined(__aarch64__)
#include <arm_neon.h>

SD_INLINE vint v_max(vint a, vint b) {
    return (vint)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

SD_INLINE vuint v_dot(vpair pair, const int16_t *weights) {
    const int16x8_t x = (int16x8_t)pair, w = vld1q_s16(weights);
    return (vuint)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(w)), vmull_high_s16(x, w));
}

SD_INLINE vint v_widen(const int16_t *values) {
    return (vint)vmovl_s16(vld1_s16(values));
}

SD_INLINE void v_store_saturated(int16_t *values, vint x) {
    vst1_s16(values, vqmovn_s32((int32x4_t)x));
}

SD_INLINE void v_transpose(vint *rows) {
    const int32x4x4_t columns = vld4q_s32((const int32_t *)rows);
    SD_UNROLL for (int i = 0; i < 4; i++) {
        rows[i] = (vint)columns.val[i];
    }
}

#else
#include <emmintrin.h>

SD_INLINE vint v_max(vint a, vint b) {
    const vint greater = a > b;
    return (a & greater) | (b & ~greater);
}

SD_INLINE vuint v_dot(vpair pair, const int16_t *weights) {
    return (vuint)_mm_madd_epi16((__m128i)pair, _mm_loadu_si128((const void *)weights));
}

SD_INLINE vint v_widen(const int16_t *values) {
    const __m128i four = _mm_loadl_epi64((const void *)values);
    return (vint)_mm_unpacklo_epi16(four, four) >> 16;
}

SD_INLINE void v_store_saturated(int16_t *values, vint x) {
    _mm_storel_epi64((void *)values, _mm_packs_epi32((__m128i)x, (__m128i)x));
}

SD_INLINE void v_transpose(vint *rows) {
    __m128 *floats = (__m128 *)rows;
    _MM_TRANSPOSE4_PS(floats[0], floats[1], floats[2], floats[3]);
}

#endif

SD_INLINE vfloat v_float(vint x) {
    return __builtin_convertvector(x, vfloat);
}

SD_INLINE vint v_truncate(vfloat x) {
    return __builtin_convertvector(x, vint);
}

SD_INLINE vint v_bits(vfloat x) {
    return (vint)x;
}

SD_INLINE vuint v_load(const int32_t *values) {
    vuint x;
    memcpy(&x, values, sizeof x);
    return x;
}

SD_INLINE vpair v_pair(const int16_t *two) {
    const vint zero = {0};
    int32_t both;
    memcpy(&both, two, sizeof both);
    return zero + both;
}

SD_INLINE void v_gather(const int16_t *const *samples, int offset, vint *even, vint *odd) {
    vint pairs[SD_LANES];
    SD_UNROLL for (int lane = 0; lane < SD_LANES; lane++) {
        vint row;
        memcpy(&row, samples[lane] + offset, sizeof row);
        pairs[lane] = row;
    }
    v_transpose(pairs);
    SD_UNROLL for (int i = 0; i < SD_LANES; i++) {
        even[i] = (vint)((vuint)pairs[i] << 16) >> 16;
        odd[i] = pairs[i] >> 16;
    }
}

SD_INLINE void v_scatter(int16_t *rows, int row_size, const vint *first, const vint *second) {
    vint pairs[SD_LANES];
    SD_UNROLL for (int i = 0; i < SD_LANES; i++) {
        pairs[i] = (first[i] & 0xFFFF) | (vint)((vuint)second[i] << 16);
    }
    v_transpose(pairs);
    SD_UNROLL for (int lane = 0; lane < SD_LANES; lane++) {
        const vint row = pairs[lane];
        memcpy(rows + lane * row_size, &row, sizeof row);
    }
}

#endif
