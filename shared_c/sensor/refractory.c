#include "numbers.h"
#include "sensor.h"

enum {
    RENEWAL_S = 30,   /* how often the ledger hears of a siren that goes on */
    CLOCK_SLOP_S = 5, /* a siren further in the future was dated by some other clock */
    NO_TIME = 1
};

static uint32_t unix_s(const ss_sensor *sensor, uint64_t position) {
    return (uint32_t)ss_divide(ss_time_ms(sensor, position), 1000, NULL);
}

static int64_t refractory_end(const ss_sensor *sensor) {
    return sensor->refractory.siren_heard +
           (int64_t)sensor->config.siren_gate.refractory_frames * SD_HOP_SAMPLES;
}

void ss_refractory_apply(ss_sensor *sensor) {
    sd_gate *gate = &sensor->detector.decider.siren.gate;
    const int64_t left = refractory_end(sensor) - (int64_t)sensor->listener.origin;
    const bool running = sensor->refractory.running && left > 0;
    gate->refractory_until_frame = running ? (uint64_t)left / SD_HOP_SAMPLES : 0;
    gate->repeat = gate->start_frame < gate->refractory_until_frame;
}

void ss_refractory_recall(ss_sensor *sensor) {
    sensor->refractory.running = sensor->ledger.siren_heard_s != 0;
    sensor->refractory.undated = sensor->ledger.siren_heard_s > NO_TIME;
    ss_refractory_apply(sensor);
}

void ss_refractory_forget(ss_sensor *sensor) {
    if (sensor->refractory.running) {
        sensor->refractory.running = false;
        sensor->ledger.siren_heard_s = 0;
        ss_save_ledger(sensor);
    }
}

static void allow_for_time_off(ss_sensor *sensor, uint32_t started_s) {
    const ss_ledger *ledger = &sensor->ledger;
    const int64_t since_s = (int64_t)started_s - ledger->siren_heard_s;
    const int64_t quiet_s = since_s - (ledger->siren_on ? RENEWAL_S : 0);
    sensor->refractory.undated = false;
    sensor->refractory.siren_heard = quiet_s > 0 ? -quiet_s * SD_RATE_HZ : 0;
    if (since_s < -CLOCK_SLOP_S) {
        ss_refractory_forget(sensor);
    }
    ss_refractory_apply(sensor);
}

static void hear_at(ss_sensor *sensor, uint64_t position, bool goes_on) {
    const ss_refractory heard = {(int64_t)position, true, false};
    const uint32_t time_s = unix_s(sensor, position);
    sensor->refractory = heard;
    sensor->ledger.siren_heard_s = time_s ? time_s : NO_TIME;
    sensor->ledger.siren_on = goes_on;
}

void ss_refractory_note(ss_sensor *sensor, const sd_event *siren) {
    hear_at(sensor, sensor->listener.origin + siren->end_sample, !siren->ended);
}

void ss_refractory_follow(ss_sensor *sensor) {
    const ss_refractory *refractory = &sensor->refractory;
    const int64_t now = (int64_t)sensor->listener.position;
    if (!refractory->running || sensor->listener.catching_up) {
        return;
    }
    if (refractory->undated && ss_time_ms(sensor, 0)) {
        allow_for_time_off(sensor, unix_s(sensor, 0));
    } else if (!ss_siren_is_on(sensor) && now >= refractory_end(sensor)) {
        ss_refractory_forget(sensor);
    } else if (ss_siren_is_on(sensor) && now - refractory->siren_heard >= RENEWAL_S * SD_RATE_HZ) {
        hear_at(sensor, sensor->listener.position, true);
        ss_save_ledger(sensor);
    }
}
