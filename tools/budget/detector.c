/* The detector alone, used as in its example. */
#include "subject.h"

static struct {
    sd_model model;
    sd_config config;
    sd_detector detector;
    sd_events events;
} state;

static uint32_t sirens;

uint32_t subject_start(const job_input *job) {
    if (sd_self_test(&state.detector.analyser) != SD_OK ||
        !configure(job, &state.model, &state.config)) {
        return 0;
    }
    sd_init(&state.detector);
    return sizeof state;
}

uint32_t subject_hop(const int16_t *samples) {
    sd_push(&state.detector, &state.config, samples, SD_HOP_SAMPLES, &state.events);
    for (uint32_t i = 0; i < state.events.count; i++) {
        sirens += state.events.items[i].siren && state.events.items[i].ended;
    }
    return sirens;
}
