/* The fundamental, from 340 to 1890 Hz, whose first three harmonics stand out most. */
#ifndef SD_PITCH_H
#define SD_PITCH_H

#include "lanes.h"

typedef struct {
    vint index; /* into sd_pitches_hz */
    vfloat salience_db;
} sd_pitches;

SD_STAGE void sd_pitch(const vfloat *power, sd_pitches *pitches);

#endif
