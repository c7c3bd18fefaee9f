/* The noise floor: a percentile of the levels in a sliding window, in steps of 1/8 dB. */
#ifndef SD_FLOOR_H
#define SD_FLOOR_H

#include "siren_detector.h"

/* Takes a frame's level and returns the floor, that frame included: of the n levels in the window,
 * sorted, the one at (n - 1) * permille / 1000. A window of over SD_FLOOR_ENTRIES frames keeps only
 * every `floor_stride_frames`th. All-zero state is an empty window. */
float sd_floor_step(sd_floor *floor, const sd_config *config, float level_db);

#endif
