/* Evidence to events. Everything that remembers more than a few seconds is here. */
#include <string.h>

#include "floor.h"
#include "gate.h"
#include "tables.h"
#include "watch.h"

enum { MOST_EVENTS_A_FRAME = SD_MAX_WAITING + 2 };

#define FAST_WEIGHT 0.12015f /* 1 - exp(-16 ms / 125 ms) */
#define LEAST_POWER 1e-15f

/* Returns the frame's margin over the floor. */
static float follow_level(sd_decider *decider, const sd_config *config, const sd_evidence *frame) {
    const size_t slot = (size_t)(decider->frames % SD_MAX_LAG_FRAMES);
    const float power = frame->a_power > LEAST_POWER ? frame->a_power : LEAST_POWER;
    const float before = decider->frames ? decider->fast_power : power;
    decider->fast_power = before + (power - before) * FAST_WEIGHT;
    decider->level_db = frame->level_db;
    decider->floor_db = sd_floor_step(&decider->floor, config, frame->level_db);
    const sd_loudness loudness = {power, decider->fast_power, frame->level_db - decider->floor_db};
    decider->loudness[slot] = loudness;
    decider->clipped[slot] = frame->clipped != 0;
    return loudness.margin_db;
}

static float sigmoid(int32_t logit) {
    const int32_t raised = logit + SD_LOGIT_LIMIT;
    const float *below = &sd_sigmoid[raised / SD_SIGMOID_STEP];
    const float between = (float)(raised % SD_SIGMOID_STEP) * (1.0f / (float)SD_SIGMOID_STEP);
    return below[0] + (below[1] - below[0]) * between;
}

static void follow_score(sd_decider *decider, const sd_config *config, const sd_evidence *frame) {
    if (!config->model) {
        decider->score = (float)frame->sweep.score * (1.0f / 1024.0f);
    } else if (decider->frames % SD_STEP_FRAMES == 0) {
        const int32_t rest = config->model->rest_logit;
        const int32_t logit = frame->logit > SD_LOGIT_LIMIT ? SD_LOGIT_LIMIT : frame->logit;
        const uint32_t step = (uint32_t)(decider->frames / SD_STEP_FRAMES);
        decider->logits[step % SD_MAX_SMOOTHING_STEPS] = (int16_t)(logit > rest ? logit - rest : 0);
        int32_t sum = 0;
        for (uint32_t age = 0; age < config->smoothing_steps; age++) {
            sum += decider->logits[(step - age) % SD_MAX_SMOOTHING_STEPS];
        }
        decider->score = sigmoid(rest + sum / config->smoothing_steps);
    }
}

static void report(const sd_watch *watch, const sd_config *config, sd_events *events) {
    events->items[events->count++] = sd_watch_event(watch, config);
}

/* The published recipe: a siren is a loud candidate with a high score. */
static void settle_v3(sd_decider *decider, const sd_config *config, unsigned changes,
                      sd_events *events) {
    sd_watch *loud = &decider->loud;
    if (changes & SD_GATE_ENDED) {
        report(loud, config, events);
    } else if (loud->gate.open && loud->gate.confirmed && !loud->event.siren &&
               loud->event.score >= config->settings.threshold) {
        loud->event.siren = true;
        loud->event.confirmed_sample = sd_frames_end_sample(decider->frames + 1);
        report(loud, config, events);
    }
}

/* Each waiting candidate is dropped once a siren overlaps it, and reported once none can. */
static void settle_waiting(sd_decider *decider, const sd_config *config, sd_events *events) {
    const sd_gate *siren = &decider->siren.gate;
    uint8_t kept = 0;
    for (int i = 0; i < decider->waiting_count; i++) {
        const sd_event *candidate = &decider->waiting[i];
        const uint64_t start_frame = candidate->start_sample / SD_HOP_SAMPLES;
        const uint64_t end_frame = candidate->end_sample / SD_HOP_SAMPLES - 1;
        const bool starts_in_time = siren->start_frame <= end_frame;
        if (siren->confirmed && starts_in_time && siren->end_frame >= start_frame) {
            continue;
        }
        if ((siren->open && starts_in_time) ||
            decider->frames < end_frame + config->siren_gate.onset_lag_frames) {
            decider->waiting[kept++] = *candidate;
        } else {
            events->items[events->count++] = *candidate;
        }
    }
    decider->waiting_count = kept;
}

static void release_oldest(sd_decider *decider, sd_events *events) {
    sd_event *waiting = decider->waiting;
    events->items[events->count++] = waiting[0];
    decider->waiting_count--;
    for (int i = 0; i < SD_MAX_WAITING - 1; i++) {
        const sd_event next = waiting[i + 1];
        waiting[i] = next;
    }
}

/* Sirens come from the second gate. A loud candidate is reported only if none overlaps it, and so
 * waits for as long as a siren might still grow over it or be dated back into it. A frame lasts two
 * hops, so stretches of frames that only touch do overlap. */
static void settle_default(sd_decider *decider, const sd_config *config, unsigned loud_changes,
                           unsigned siren_changes, sd_events *events) {
    const sd_gate *loud = &decider->loud.gate, *siren = &decider->siren.gate;
    if (siren_changes & (SD_GATE_CONFIRMED | SD_GATE_ENDED)) {
        decider->siren.event.siren = true;
        report(&decider->siren, config, events);
    }
    if (loud_changes & SD_GATE_OPENED) {
        decider->first_siren_frame = UINT64_MAX;
    }
    if (siren->confirmed && siren->end_frame >= loud->start_frame &&
        siren->start_frame < decider->first_siren_frame) {
        decider->first_siren_frame = siren->start_frame;
    }
    if ((loud_changes & SD_GATE_ENDED) && decider->first_siren_frame > loud->end_frame) {
        if (decider->waiting_count == SD_MAX_WAITING) {
            release_oldest(decider, events);
        }
        decider->waiting[decider->waiting_count++] = sd_watch_event(&decider->loud, config);
    }
    if (decider->waiting_count) {
        settle_waiting(decider, config, events);
    }
}

static void decide_frame(sd_decider *decider, const sd_config *config, const sd_evidence *frame,
                         sd_events *events) {
    const sd_settings *settings = &config->settings;
    const bool loud = follow_level(decider, config, frame) >= settings->loud_margin_db;
    follow_score(decider, config, frame);
    const unsigned loud_changes =
        sd_watch_step(&decider->loud, &config->loud_gate, decider, loud, frame->sweep);
    if (config->v3) {
        settle_v3(decider, config, loud_changes, events);
        return;
    }
    const bool high = decider->score >= settings->threshold ||
                      (decider->siren.gate.open && decider->score >= settings->release);
    const unsigned siren_changes =
        sd_watch_step(&decider->siren, &config->siren_gate, decider, high, frame->sweep);
    settle_default(decider, config, loud_changes, siren_changes, events);
}

void sd_decider_init(sd_decider *decider) {
    memset(decider, 0, sizeof *decider);
}

size_t sd_decide(sd_decider *decider, const sd_config *config, const sd_evidence *evidence,
                 size_t count, sd_events *events, sd_verdict *verdicts) {
    size_t done = 0;
    events->count = 0;
    for (; done < count && events->count + MOST_EVENTS_A_FRAME <= SD_MAX_EVENTS; done++) {
        decide_frame(decider, config, &evidence[done], events);
        decider->frames++;
        if (verdicts) {
            verdicts[done].floor_db = decider->floor_db;
            verdicts[done].score = decider->score;
        }
    }
    return done;
}

void sd_finish(sd_decider *decider, const sd_config *config, sd_events *events) {
    events->count = 0;
    const unsigned loud_changes = sd_watch_finish(&decider->loud, &config->loud_gate, decider);
    if (config->v3) {
        settle_v3(decider, config, loud_changes, events);
        return;
    }
    const unsigned siren_changes = sd_watch_finish(&decider->siren, &config->siren_gate, decider);
    settle_default(decider, config, loud_changes, siren_changes, events);
    while (decider->waiting_count) {
        release_oldest(decider, events);
    }
    decider->siren.gate.confirmed = false; /* it hides nothing that comes after a gap */
}
