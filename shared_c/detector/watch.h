/* Gathers an event's scores and levels while its gate is open. */
#ifndef SD_WATCH_H
#define SD_WATCH_H

#include "siren_detector.h"

/* The sample after the last one of `frames` frames. */
static inline uint64_t sd_frames_end_sample(uint64_t frames) {
    return (frames + 1) * SD_HOP_SAMPLES;
}

/* Steps the gate with the decider's current frame, and returns the gate's flags. */
unsigned sd_watch_step(sd_watch *watch, const sd_gate_config *config, const sd_decider *decider,
                       bool active, sd_sweep sweep);

unsigned sd_watch_finish(sd_watch *watch, const sd_gate_config *config, const sd_decider *decider);

/* The event as it stands. */
sd_event sd_watch_event(const sd_watch *watch, const sd_config *config);

#endif
