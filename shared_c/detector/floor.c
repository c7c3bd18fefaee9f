#include "floor.h"

#define LOWEST_DB (-130.0f)

static uint16_t quantise(float level_db) {
    const float steps = (level_db - LOWEST_DB) * (float)SD_FLOOR_STEPS_PER_DB + 0.5f;
    if (steps >= (float)SD_FLOOR_LEVELS) {
        return SD_FLOOR_LEVELS - 1;
    }
    return steps > 0.0f ? (uint16_t)(int32_t)steps : 0;
}

static void slide(sd_floor *floor, uint16_t entries, uint16_t level) {
    if (floor->count == entries) {
        const uint16_t oldest = floor->window[floor->next];
        floor->histogram[oldest]--;
        floor->below = (uint16_t)(floor->below - (oldest < floor->level));
    } else {
        floor->count++;
    }
    floor->window[floor->next] = level;
    floor->histogram[level]++;
    floor->below = (uint16_t)(floor->below + (level < floor->level));
    floor->next = (uint16_t)(floor->next + 1 == entries ? 0 : floor->next + 1);
}

/* One entry moves the percentile by one rank at most, so this walk is short. */
static void seek(sd_floor *floor, int32_t rank) {
    while (floor->below > rank) {
        floor->below = (uint16_t)(floor->below - floor->histogram[--floor->level]);
    }
    while (floor->below + floor->histogram[floor->level] <= rank) {
        floor->below = (uint16_t)(floor->below + floor->histogram[floor->level++]);
    }
}

float sd_floor_step(sd_floor *floor, const sd_config *config, float level_db) {
    if (!floor->skip_frames) {
        floor->skip_frames = config->floor_stride_frames;
        slide(floor, config->floor_entries, quantise(level_db));
        seek(floor, (int32_t)(floor->count - 1) * config->floor_permille / 1000);
    }
    floor->skip_frames--;
    return (float)floor->level * (1.0f / (float)SD_FLOOR_STEPS_PER_DB) + LOWEST_DB;
}
