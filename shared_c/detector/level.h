/* How loud a frame is. */
#ifndef SD_LEVEL_H
#define SD_LEVEL_H

#include <stdbool.h>

#include "lanes.h"

typedef struct {
    vfloat level_db;
    vfloat a_power;
} sd_levels;

SD_STAGE void sd_level(const vfloat *power, sd_levels *levels);

/* Whether any of the hop's samples is within 0.02 dB of full scale. */
SD_STAGE bool sd_hop_clipped(const int16_t *hop);

#endif
