/* The networks' input. It does not change with the microphone's gain. */
#ifndef SD_BANDS_H
#define SD_BANDS_H

#include "lanes.h"
#include "siren_detector.h"

SD_STAGE void sd_band_power(const sd_front_end *front_end, const vfloat *power, vfloat *bands);

/* Writes a row of SD_FEATURES for each lane, in SD_UNIT to 8 dB. Each band gives how far it stands
 * over the mean of the 15 around it, which shows tones, then how far that mean stands over the
 * level of the last half second, which shows timbre and attack. Only `frames` lanes are real. */
SD_STAGE void sd_features(sd_analyser *analyser, const vfloat *bands, int frames, int16_t *rows);

#endif
