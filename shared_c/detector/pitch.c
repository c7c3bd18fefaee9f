#include "pitch.h"

#include "tables.h"

enum { REACH_BINS = 8, ROUGH_SHIFT = 16, INDEX_BITS = 7 };

/* A float's upper bits are its logarithm within 0.3 dB, at 128 to a doubling. */
SD_INLINE vint rough_log(vfloat power) {
    return v_bits(power) >> ROUGH_SHIFT;
}

void sd_pitch(const vfloat *power, sd_pitches *pitches) {
    vint excess[SD_HIGHEST_PITCH_BIN + 1];
    vint around = v_splat(0);
    for (int k = -REACH_BINS; k < REACH_BINS; k++) {
        around += rough_log(power[SD_LOWEST_PITCH_BIN + k]);
    }
    for (int k = SD_LOWEST_PITCH_BIN; k <= SD_HIGHEST_PITCH_BIN; k++) {
        excess[k] = v_max(rough_log(power[k]) - (around >> 4), v_splat(0));
        around += rough_log(power[k + REACH_BINS]) - rough_log(power[k - REACH_BINS]);
    }

    /* Weights of 9, 8 and 7 make a lone tone its own fundamental. The index rides in the low bits,
     * so that one maximum finds both. */
    vint best = v_splat(0);
    for (int i = 0; i < SD_PITCHES; i++) {
        const uint8_t *bins = sd_harmonic_bins[i];
        const vint first = excess[bins[0]], second = excess[bins[1]], third = excess[bins[2]];
        const vint sum = ((first + second + third) << 3) + first - third;
        best = v_max(best, (sum << INDEX_BITS) + i);
    }
    pitches->index = best & ((1 << INDEX_BITS) - 1);
    pitches->salience_db = v_float(best >> INDEX_BITS) * (3.0103f / 128.0f / 24.0f);
}
