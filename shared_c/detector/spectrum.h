/* The power spectrum of Hann-windowed frames. */
#ifndef SD_SPECTRUM_H
#define SD_SPECTRUM_H

#include "lanes.h"

/* Lane i's frame is hops[i] followed by hops[i + 1]. `fft` is room for SD_FRAME_SAMPLES values.
 * The SD_BINS values of `power` are positive, and sum to the frame's mean square. */
SD_STAGE void sd_spectrum(const int16_t *const *hops, vfloat *fft, vfloat *power);

#endif
