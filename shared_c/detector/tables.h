/* Constants that would need libm. tools/tables.py writes tables.c. */
#ifndef SD_TABLES_H
#define SD_TABLES_H

#include "siren_detector.h"

enum {
    SD_FFT_POINTS = SD_FRAME_SAMPLES / 2,
    SD_PITCHES = 90,
    SD_PITCHES_PER_OCTAVE = 36,
    SD_HARMONICS = 3,
    SD_LOWEST_PITCH_BIN = 11,
    SD_HIGHEST_PITCH_BIN = 181,
    SD_LOGIT_LIMIT = 12 * SD_UNIT,
    SD_SIGMOID_STEP = SD_UNIT / 4
};

extern const float sd_window[SD_FRAME_SAMPLES];
/* exp(-2 pi i k / 512), as cosine and sine. */
extern const float sd_twiddles[3 * SD_FRAME_SAMPLES / 4][2];
/* Where the radix-4 transform leaves bin k. */
extern const uint8_t sd_digit_reversed[SD_FFT_POINTS];
extern const float sd_a_weights[SD_BINS];
extern const float sd_pitches_hz[SD_PITCHES];
extern const uint8_t sd_harmonic_bins[SD_PITCHES][SD_HARMONICS];
/* From -SD_LOGIT_LIMIT to one step past SD_LOGIT_LIMIT. */
extern const float sd_sigmoid[2 * SD_LOGIT_LIMIT / SD_SIGMOID_STEP + 2];
/* The CRC-32 of each byte, followed by up to three zeros. */
extern const uint32_t sd_crc_bytes[4][256];

#endif
