#include "level.h"

#include "siren_detector.h"
#include "tables.h"

enum {
    FIRST_LEVEL_BIN = 3, /* the window spreads DC over bins 0 and 1, and mains hum into 2 */
    CLIPPED_SAMPLE = 32700
};

void sd_level(const vfloat *power, sd_levels *levels) {
    /* Separate sums for odd and even bins, so that each addition need not wait for the last. */
    vfloat plain[2] = {0}, weighted[2] = {0};
    weighted[0] = power[2] * sd_a_weights[2];
    for (int k = FIRST_LEVEL_BIN; k < SD_BINS; k += 2) {
        SD_UNROLL for (int i = 0; i < 2; i++) {
            plain[i] += power[k + i];
            weighted[i] += power[k + i] * sd_a_weights[k + i];
        }
    }
    levels->level_db = v_decibels(plain[0] + plain[1]);
    levels->a_power = weighted[0] + weighted[1];
}

bool sd_hop_clipped(const int16_t *hop) {
    /* Shifted and wrapped, both extremes land at the top of the unsigned range. */
    uint16_t highest = 0;
    for (int n = 0; n < SD_HOP_SAMPLES; n++) {
        const uint16_t shifted = (uint16_t)(hop[n] + CLIPPED_SAMPLE - 1);
        highest = shifted > highest ? shifted : highest;
    }
    return highest >= 2 * CLIPPED_SAMPLE - 1;
}
