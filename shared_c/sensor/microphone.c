#include "microphone.h"

#include <string.h>

enum {
    DC_SHIFT = 7,      /* a high-pass at 20 Hz: a step is gone in 60 ms */
    RAIL = 32700,      /* an 18-bit microphone stops a little short of full scale */
    WRAP_STEP = 49152, /* only a tone at full scale above 4 kHz moves this far between samples */
    MIN_WRAPS = 64,
    MIN_CLIPPED = SS_HEALTH_SAMPLES / 100
};

static const struct {
    const char *name;
    const char *advice;
} HEALTH[] = {
    {"starting", "wait a second"},
    {"ok", "listening"},
    {"clipping", "the sound is too loud for it, so levels read low"},
    {"dead", "it sends only zeros; check its power and the data wire"},
    {"stuck", "it sends one value; check the clock wires and the type of microphone"},
    {"wrapped", "its bits are shifted; check the I2S format, and shorten the wires"},
    {"doubled", "each sample comes twice; it needs 32-bit slots"},
    {"stalled", "little or no audio arrives"},
};

int16_t ss_convert_word(ss_dc_filter *filter, int32_t word) {
    const int32_t swing = (word >> 8) - (filter->offset >> DC_SHIFT);
    filter->offset += swing;
    /* Half of the step just taken comes off too, which keeps the gain at exactly one. */
    const int32_t sample = (swing - (swing >> (DC_SHIFT + 1)) + 128) >> 8;
    /* A sample at a rail stays there, so that the detector still sees it as clipped. */
    if (sample > INT16_MAX || (word >> 16 == INT16_MAX && sample > RAIL / 2)) {
        return INT16_MAX;
    }
    if (sample < INT16_MIN || (word >> 16 == INT16_MIN && sample < -RAIL / 2)) {
        return INT16_MIN;
    }
    return (int16_t)sample;
}

static void add_range(ss_health_tally *tally, const int16_t *samples, size_t count,
                      int16_t *lowest_here, int16_t *highest_here) {
    int16_t lowest = INT16_MAX, highest = INT16_MIN;
    for (size_t i = 0; i < count; i++) {
        lowest = samples[i] < lowest ? samples[i] : lowest;
        highest = samples[i] > highest ? samples[i] : highest;
    }
    if (!tally->count || lowest < tally->lowest) {
        tally->lowest = lowest;
    }
    if (!tally->count || highest > tally->highest) {
        tally->highest = highest;
    }
    *lowest_here = lowest;
    *highest_here = highest;
}

static bool at_rail(int32_t sample) {
    return sample >= RAIL || sample <= -RAIL;
}

static void add_overload(ss_health_tally *tally, const int16_t *samples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const int32_t before = samples[i ? i - 1 : 0], step = samples[i] - before;
        tally->clipped += at_rail(samples[i]);
        tally->wraps +=
            (step > WRAP_STEP || step < -WRAP_STEP) && !at_rail(samples[i]) && !at_rail(before);
    }
}

/* One double change clears the microphone of doubling, so a healthy one costs next to nothing. */
static void add_changes(ss_health_tally *tally, const int16_t *samples, size_t count) {
    for (size_t i = 2; i < count && !tally->double_changes; i++) {
        const bool change = samples[i] != samples[i - 1];
        tally->changes += change;
        tally->double_changes += change && samples[i - 1] != samples[i - 2];
    }
}

void ss_health_add(ss_health_tally *tally, const int16_t *samples, size_t count) {
    int16_t lowest, highest;
    add_range(tally, samples, count, &lowest, &highest);
    if (at_rail(lowest) || at_rail(highest) || highest - lowest > WRAP_STEP) {
        add_overload(tally, samples, count);
    }
    add_changes(tally, samples, count);
    tally->count += (uint32_t)count;
}

static ss_health judge(const ss_health_tally *tally) {
    if (tally->highest - tally->lowest <= 1) {
        return tally->lowest >= -1 && tally->highest <= 1 ? SS_MIC_DEAD : SS_MIC_STUCK;
    }
    if (tally->wraps >= MIN_WRAPS && tally->wraps > tally->clipped) {
        return SS_MIC_WRAPPED;
    }
    if (tally->clipped >= MIN_CLIPPED) {
        return SS_MIC_CLIPPING;
    }
    return !tally->double_changes && tally->changes > tally->count / 8 ? SS_MIC_DOUBLED : SS_MIC_OK;
}

ss_health ss_health_verdict(ss_health_tally *tally) {
    const ss_health health = judge(tally);
    memset(tally, 0, sizeof *tally);
    return health;
}

bool ss_is_deaf(ss_health health) {
    return health >= SS_MIC_DEAD;
}

const char *ss_health_name(ss_health health) {
    return HEALTH[health].name;
}

const char *ss_health_advice(ss_health health) {
    return HEALTH[health].advice;
}
