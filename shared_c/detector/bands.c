#include "bands.h"

enum { REACH_BANDS = 7 };

/* What rounding to int16 leaves in a bin: digital silence then looks like the quietest audio. */
#define ROUNDING_POWER 3e-13f
#define STEPS_PER_DB ((float)SD_UNIT / 8.0f)

void sd_band_power(const sd_front_end *front_end, const vfloat *power, vfloat *bands) {
    const uint16_t *weight = front_end->weights;
    for (int band = 0; band < SD_BANDS; band++) {
        const vfloat *bins = power + front_end->first_bin[band];
        vfloat sum = {0};
        for (int k = 0; k < front_end->bin_count[band]; k++) {
            sum += bins[k] * v_float(v_splat(*weight++));
        }
        bands[band] = sum * 0x1p-15f + ROUNDING_POWER;
    }
}

static vint recent_level(sd_analyser *analyser, vint level, int frames) {
    vint recent = level;
    for (int lane = 0; lane < frames; lane++) {
        const uint64_t frame = analyser->frames + (uint64_t)lane;
        int16_t *oldest = &analyser->recent_levels[frame % SD_RECENT_FRAMES];
        analyser->recent_sum += SD_LANE(level, lane) - *oldest;
        *oldest = (int16_t)SD_LANE(level, lane);
        SD_SET_LANE(recent, lane,
                    frame < SD_RECENT_FRAMES ? analyser->recent_sum / ((int32_t)frame + 1)
                                             : analyser->recent_sum / SD_RECENT_FRAMES);
    }
    return recent;
}

void sd_features(sd_analyser *analyser, const vfloat *bands, int frames, int16_t *rows) {
    vint padded[SD_BANDS + 2 * (REACH_BANDS + 1)], *levels = padded + REACH_BANDS + 1;
    vint total = v_splat(0), around = v_splat(0);
    for (int band = 0; band < SD_BANDS; band++) {
        levels[band] = v_truncate(v_decibels(bands[band]) * STEPS_PER_DB);
        total += levels[band];
    }
    const vint recent = recent_level(analyser, total >> 6, frames);

    for (int beyond = 0; beyond <= REACH_BANDS; beyond++) { /* mirror the bands past either end */
        levels[-1 - beyond] = levels[beyond];
        levels[SD_BANDS + beyond] = levels[SD_BANDS - 1 - beyond];
    }
    for (int band = -REACH_BANDS - 1; band < REACH_BANDS; band++) {
        around += levels[band];
    }
    for (int first = 0; first < SD_BANDS; first += SD_LANES) {
        vint contrast[SD_LANES], shape[SD_LANES];
        SD_UNROLL for (int i = 0; i < SD_LANES; i++) {
            const int band = first + i;
            around += levels[band + REACH_BANDS] - levels[band - REACH_BANDS - 1];
            const vint mean = (around * (0x8000 / (2 * REACH_BANDS + 1))) >> 15;
            contrast[i] = levels[band] - mean;
            shape[i] = mean - recent;
        }
        v_scatter(rows + 2 * first, SD_FEATURES, contrast, shape);
    }
}
