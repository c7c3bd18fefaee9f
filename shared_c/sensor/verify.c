#include "sensor.h"

enum { TIMEOUT_MS = 10000 };

void ss_verify_begin(ss_sensor *sensor, ss_text *reply) {
    const ss_verify fresh = {ss_uptime_ms(sensor), 0, 0, true};
    ss_listener_stop(sensor);
    sd_init(&sensor->detector);
    sensor->verify = fresh;
    ss_key_uint(reply, "spare_lines", sensor->port->spare_lines);
    ss_key_model(reply, sensor);
    ss_key_raw(reply, "settings", "{");
    ss_put_detector_settings(reply, &sensor->config.settings);
    ss_put(reply, "}");
}

static void show_events(ss_sensor *sensor, const sd_events *events) {
    for (uint32_t i = 0; i < events->count; i++) {
        ss_text line = ss_console_line(sensor);
        ss_put_event(&line, sensor, &events->items[i], 0);
        ss_console_send(sensor, &line);
    }
}

static void put_totals(const ss_sensor *sensor, ss_text *reply) {
    ss_key_uint(reply, "frames", sensor->detector.decider.frames);
    ss_key_checksum(reply, "evidence_checksum", sensor->verify.evidence_checksum);
    ss_key_checksum(reply, "audio_checksum", sensor->verify.audio_checksum);
}

void ss_verify_feed(ss_sensor *sensor, const int16_t *samples, size_t count, ss_text *reply) {
    ss_verify *verify = &sensor->verify;
    sd_evidence *evidence = sensor->listener.evidence;
    const size_t frames =
        sd_analyse(&sensor->detector.analyser, &sensor->config, samples, count, evidence, NULL);
    verify->touched_ms = ss_uptime_ms(sensor);
    verify->audio_checksum = sd_crc32(verify->audio_checksum, samples, count * sizeof *samples);
    verify->evidence_checksum =
        sd_crc32(verify->evidence_checksum, evidence, frames * sizeof *evidence);
    for (size_t done = 0; done < frames;) {
        sd_events events;
        done += sd_decide(&sensor->detector.decider, &sensor->config, evidence + done,
                          frames - done, &events, NULL);
        show_events(sensor, &events);
    }
    put_totals(sensor, reply);
}

static void listen_again(ss_sensor *sensor) {
    sensor->verify.active = false;
    ss_listener_start(sensor);
}

void ss_verify_end(ss_sensor *sensor, ss_text *reply) {
    sd_events events;
    sd_finish(&sensor->detector.decider, &sensor->config, &events);
    show_events(sensor, &events);
    put_totals(sensor, reply);
    listen_again(sensor);
}

void ss_verify_poll(ss_sensor *sensor) {
    if (sensor->verify.active && ss_uptime_ms(sensor) - sensor->verify.touched_ms > TIMEOUT_MS) {
        listen_again(sensor);
    }
}
