#include <string.h>

#include "sensor.h"

enum {
    CAPTURE_SAMPLES = 128,
    HEARD_SAMPLES = 300 * SD_RATE_HZ,
    FLICKER_SAMPLES = 60 * SD_RATE_HZ,
    FLICKER_BURST = 60,
    MAX_BRIDGED_SAMPLES = SD_RATE_HZ / 2,
    STALL_MS = 3000,
    STALL_POLLS = 20, /* so that a task that was itself held up does not blame the microphone */
    VERDICTS_PER_SLOT = 3
};

uint64_t ss_samples_fed(const ss_sensor *sensor) {
    return sensor->listener.position - sensor->listener.origin;
}

bool ss_is_hearing(const ss_sensor *sensor) {
    return sensor->listener.running && !ss_is_deaf(sensor->listener.health);
}

bool ss_siren_is_on(const ss_sensor *sensor) {
    const sd_gate *gate = &sensor->detector.decider.siren.gate;
    return sensor->listener.running && gate->open && gate->confirmed;
}

static void close_heard(ss_sensor *sensor, uint64_t until) {
    ss_listener *listener = &sensor->listener;
    if (until <= listener->heard_from) {
        return;
    }
    if (ss_is_hearing(sensor) && !listener->catching_up) {
        ss_record_heard(sensor, listener->heard_from, until);
    }
    listener->heard_from = until;
}

/* A loose wire ends a span every other second, which would wear the flash and crowd sirens out of
 * the spool. So after a burst, one such span a minute is kept, and the others become no data. */
static void close_heard_at_fault(ss_sensor *sensor) {
    ss_listener *listener = &sensor->listener;
    const uint64_t now = listener->position, paid = listener->flicker_paid_until;
    if (ss_is_hearing(sensor) && paid <= now + FLICKER_BURST * FLICKER_SAMPLES) {
        listener->flicker_paid_until = (paid > now ? paid : now) + FLICKER_SAMPLES;
        close_heard(sensor, now - SS_HEALTH_SAMPLES);
    }
}

static void set_health(ss_sensor *sensor, ss_health health) {
    if (health != sensor->listener.health) {
        sensor->listener.health = health;
        ss_console_health(sensor);
    }
}

/* Which slot a microphone answers in depends on a pin, and on the driver's version. */
static void try_other_slot(ss_sensor *sensor) {
    ss_listener *listener = &sensor->listener;
    const bool silent = listener->health == SS_MIC_DEAD || listener->health == SS_MIC_STUCK;
    listener->silent_verdicts = silent ? listener->silent_verdicts + 1 : 0;
    if (listener->silent_verdicts == VERDICTS_PER_SLOT && sensor->port->select_slot) {
        listener->silent_verdicts = 0;
        listener->right_slot = !listener->right_slot;
        listener->just_switched = true;
        sensor->port->select_slot(sensor->port->context, listener->right_slot);
    }
}

/* A verdict is about the stretch that has just passed. */
static void judge_health(ss_sensor *sensor) {
    ss_listener *listener = &sensor->listener;
    ss_health health = ss_health_verdict(&listener->tally);
    if (listener->just_switched) {
        health = listener->health;
    } else if (listener->bridged_samples > MAX_BRIDGED_SAMPLES) {
        health = SS_MIC_STALLED;
    }
    listener->bridged_samples = 0;
    listener->just_switched = false;
    if (ss_is_deaf(health)) {
        close_heard_at_fault(sensor);
    }
    set_health(sensor, health);
    if (ss_is_deaf(health) || listener->position - listener->heard_from >= HEARD_SAMPLES ||
        ss_clock_came_late(sensor)) {
        close_heard(sensor, listener->position);
    }
    try_other_slot(sensor);
}

static void take_events(ss_sensor *sensor, const sd_events *events, uint64_t position) {
    for (uint32_t i = 0; i < events->count; i++) {
        const sd_event *event = &events->items[i];
        if (event->siren) {
            close_heard(sensor, position);
            ss_refractory_note(sensor, event);
        }
        if (!sensor->listener.catching_up) {
            ss_record_event(sensor, event);
        }
    }
}

static uint64_t frames_in(uint64_t samples) {
    return samples < SD_FRAME_SAMPLES ? 0 : (samples - SD_FRAME_SAMPLES) / SD_HOP_SAMPLES + 1;
}

static void detect(ss_sensor *sensor, const int16_t *samples, size_t count) {
    ss_listener *listener = &sensor->listener;
    sd_decider *decider = &sensor->detector.decider;
    const sd_evidence *evidence = listener->given ? listener->given : listener->evidence;
    size_t frames;
    if (listener->given) {
        frames = (size_t)(frames_in(listener->position) - decider->frames);
        listener->given += frames;
    } else {
        frames = sd_analyse(&sensor->detector.analyser, &sensor->config, samples, count,
                            listener->evidence, NULL);
    }
    for (size_t i = 0; i < frames; i++) {
        sd_events events;
        sd_decide(decider, &sensor->config, &evidence[i], 1, &events, NULL);
        take_events(sensor, &events, listener->origin + (decider->frames + 1) * SD_HOP_SAMPLES);
        if (!listener->catching_up) {
            ss_clip_follow(sensor, &evidence[i], &events);
        }
    }
}

static uint32_t batch_size(const ss_sensor *sensor, size_t count) {
    const ss_listener *listener = &sensor->listener;
    uint64_t size = ss_least(count, SS_BATCH_SAMPLES - ss_samples_fed(sensor) % SS_BATCH_SAMPLES);
    size = ss_least(size, SS_HEALTH_SAMPLES - listener->tally.count);
    return (uint32_t)(listener->catching_up ? ss_least(size, listener->settled - listener->position)
                                            : size);
}

/* `raw` is the same audio before its DC was removed. */
static void hear(ss_sensor *sensor, const int16_t *samples, const int16_t *raw, size_t count) {
    ss_listener *listener = &sensor->listener;
    if (!listener->running) {
        listener->position += count;
        return;
    }
    for (uint32_t size; count; samples += size, raw += size, count -= size) {
        size = batch_size(sensor, count);
        ss_refractory_follow(sensor);
        ss_ring_add(&listener->ring, samples, size, ss_clip_make_way, sensor);
        listener->position += size;
        detect(sensor, samples, size);
        ss_health_add(&listener->tally, raw, size);
        if (listener->tally.count == SS_HEALTH_SAMPLES) {
            judge_health(sensor);
        }
        listener->catching_up = listener->catching_up && listener->position < listener->settled;
        if (!listener->catching_up) {
            ss_console_audio(sensor);
            listener->settled = ss_clip_is_open(sensor) ? listener->settled : listener->position;
        }
    }
}

void ss_feed(ss_sensor *sensor, const int16_t *samples, size_t count) {
    hear(sensor, samples, samples, count);
}

static bool are_alike(const sd_config *a, const sd_config *b) {
    return !memcmp(&a->settings, &b->settings, sizeof a->settings) &&
           (a->model && b->model ? a->model->checksum == b->model->checksum : a->model == b->model);
}

void ss_feed_analysed(ss_sensor *sensor, const int16_t *samples, size_t count,
                      const sd_config *config, const sd_evidence *evidence) {
    ss_listener *listener = &sensor->listener;
    listener->given = !listener->origin && are_alike(config, &sensor->config) ? evidence : NULL;
    ss_feed(sensor, samples, count);
    listener->given = NULL;
}

static void capture(ss_sensor *sensor, const int32_t *words, const int16_t *pdm, size_t count) {
    ss_listener *listener = &sensor->listener;
    int16_t samples[CAPTURE_SAMPLES], raw[CAPTURE_SAMPLES];
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        const int32_t word = words ? words[i] : pdm[i] * 65536;
        samples[held] = ss_convert_word(&listener->dc, word);
        raw[held] = (int16_t)(word >> 16);
        if (listener->warm_samples < SS_WARM_UP_SAMPLES) {
            listener->warm_samples++;
        } else if (++held == CAPTURE_SAMPLES) {
            hear(sensor, samples, raw, held);
            held = 0;
        }
    }
    hear(sensor, samples, raw, held);
}

void ss_capture_i2s(ss_sensor *sensor, const int32_t *words, size_t count) {
    capture(sensor, words, NULL, count);
}

void ss_capture_pdm(ss_sensor *sensor, const int16_t *samples, size_t count) {
    capture(sensor, NULL, samples, count);
}

void ss_listener_stop(ss_sensor *sensor) {
    ss_listener *listener = &sensor->listener;
    sensor->verify.active = false;
    if (!listener->running) {
        return;
    }
    sd_events events;
    sd_finish(&sensor->detector.decider, &sensor->config, &events);
    take_events(sensor, &events, listener->position);
    ss_clip_claim(sensor, &events);
    ss_clip_cut(sensor);
    close_heard(sensor, listener->position);
    listener->running = false;
}

void ss_listener_start(ss_sensor *sensor) {
    ss_listener *listener = &sensor->listener;
    sd_init(&sensor->detector);
    ss_ring_init(&listener->ring, sensor->port->ring, sensor->port->ring_samples);
    memset(&listener->tally, 0, sizeof listener->tally);
    listener->bridged_samples = 0;
    listener->origin = listener->heard_from = listener->position;
    listener->running = true;
    ss_refractory_apply(sensor);
}

void ss_finish(ss_sensor *sensor) {
    ss_listener_stop(sensor);
    ss_save_ledger(sensor);
}

/* A short gap is filled with silence, so that a siren across it stays one event. */
void ss_lose(ss_sensor *sensor, uint32_t count) {
    static const int16_t SILENCE[CAPTURE_SAMPLES] = {0};
    ss_listener *listener = &sensor->listener;
    sensor->ledger.lost_samples += (uint32_t)ss_least(count, ~sensor->ledger.lost_samples);
    if (!listener->running) {
        listener->position += count;
    } else if (count > MAX_BRIDGED_SAMPLES || !(ss_is_hearing(sensor) || ss_siren_is_on(sensor))) {
        ss_listener_stop(sensor);
        listener->position += count;
        ss_listener_start(sensor);
    } else {
        for (uint32_t size; count; count -= size) {
            size = (uint32_t)ss_least(count, CAPTURE_SAMPLES);
            listener->bridged_samples += size;
            ss_feed(sensor, SILENCE, size);
        }
    }
}

void ss_listener_poll(ss_sensor *sensor) {
    ss_listener *listener = &sensor->listener;
    if (listener->position != listener->polled_position || !listener->idle_polls) {
        listener->polled_position = listener->position;
        listener->polled_ms = ss_uptime_ms(sensor);
        listener->idle_polls = 1;
    } else if (listener->running && listener->health != SS_MIC_STALLED &&
               ++listener->idle_polls > STALL_POLLS &&
               ss_uptime_ms(sensor) - listener->polled_ms > STALL_MS) {
        ss_listener_stop(sensor);
        ss_listener_start(sensor);
        set_health(sensor, SS_MIC_STALLED);
    }
}
