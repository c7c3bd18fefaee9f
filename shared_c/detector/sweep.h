/* The harmonic-sweep score: does the recent pitch track move as a siren's does? */
#ifndef SD_SWEEP_H
#define SD_SWEEP_H

#include "lanes.h"
#include "siren_detector.h"

/* `track` is SD_TRACK_FRAMES pitch indexes, oldest first, each plus one; 0 is a frame with none. */
SD_STAGE sd_sweep sd_sweep_score(const uint8_t *track, const sd_settings *settings);

#endif
