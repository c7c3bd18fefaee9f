#include "watch.h"

#include "gate.h"
#include "lanes.h"

static float greater(float a, float b) {
    return a > b ? a : b;
}

/* A lagging gate learns of its frames late, so they are read from the decider's recent past. */
static void tally_until(sd_tally *tally, const sd_decider *decider, uint64_t end_frame) {
    for (; tally->next_frame < end_frame; tally->next_frame++) {
        const size_t slot = (size_t)(tally->next_frame % SD_MAX_LAG_FRAMES);
        const sd_loudness *frame = &decider->loudness[slot];
        /* Kahan's sum: a plain float one stops growing within hours. */
        const float term = frame->a_power - tally->energy_error, sum = tally->energy + term;
        tally->energy_error = (sum - tally->energy) - term;
        tally->energy = sum;
        tally->fast_power = greater(tally->fast_power, frame->fast_power);
        tally->margin_db = greater(tally->margin_db, frame->margin_db);
        tally->clipped |= decider->clipped[slot];
    }
}

unsigned sd_watch_step(sd_watch *watch, const sd_gate_config *config, const sd_decider *decider,
                       bool active, sd_sweep sweep) {
    if (!active && !watch->gate.open) {
        return 0;
    }
    const uint64_t frame = decider->frames;
    const unsigned changes = sd_gate_step(&watch->gate, config, frame, active);
    if (changes & SD_GATE_OPENED) {
        memset(&watch->event, 0, sizeof watch->event);
        memset(&watch->running, 0, sizeof watch->running);
        watch->running.next_frame = watch->gate.start_frame;
        watch->running.margin_db = -200.0f;
    }
    if (changes & SD_GATE_CONFIRMED) {
        watch->event.confirmed_sample = sd_frames_end_sample(frame + 1);
    }
    if (!watch->gate.open) {
        return changes;
    }
    /* Scores trail the sound, so those in the closing gap count too. */
    watch->event.score = greater(watch->event.score, decider->score);
    watch->event.sweep = sweep.score > watch->event.sweep.score ? sweep : watch->event.sweep;
    if (active) {
        tally_until(&watch->running, decider, watch->gate.end_frame);
        watch->kept = watch->running;
    } else if (frame >= config->offset_lag_frames) {
        tally_until(&watch->running, decider, frame + 1 - config->offset_lag_frames);
    }
    return changes;
}

unsigned sd_watch_finish(sd_watch *watch, const sd_gate_config *config, const sd_decider *decider) {
    const unsigned changes = sd_gate_finish(&watch->gate, config, decider->frames);
    if (changes) {
        tally_until(&watch->kept, decider, watch->gate.end_frame);
    }
    return changes;
}

/* Converting 64 bits at once would need a runtime library. */
static float frames_as_float(uint64_t frames) {
    return (float)(int32_t)(frames >> 24) * 0x1p24f + (float)(int32_t)(frames & 0xFFFFFF);
}

sd_event sd_watch_event(const sd_watch *watch, const sd_config *config) {
    const sd_gate *gate = &watch->gate;
    const uint64_t frames = gate->end_frame - gate->start_frame;
    const float calibration_db = config->settings.calibration_db;
    sd_event event = watch->event;
    event.start_sample = gate->start_frame * SD_HOP_SAMPLES;
    event.end_sample = sd_frames_end_sample(gate->end_frame);
    event.active_samples =
        (gate->active_frames < frames ? gate->active_frames : frames) * SD_HOP_SAMPLES;
    event.peak_margin_db = watch->kept.margin_db;
    event.laeq_db =
        v_decibels(watch->kept.energy) - v_decibels(frames_as_float(frames)) + calibration_db;
    event.lamax_db = v_decibels(watch->kept.fast_power) + calibration_db;
    event.clipped = watch->kept.clipped;
    event.repeat = gate->repeat;
    event.ended = !gate->open;
    return event;
}
