#include <string.h>

#include "numbers.h"
#include "sensor.h"

const char *ss_label(const ss_sensor *sensor) {
    return sensor->config.model ? sensor->config.model->label : "siren";
}

static void open_stream_string(ss_text *text, const ss_sensor *sensor, const char *key) {
    ss_key_raw(text, key, "\"");
    ss_put_hex(text, (uint32_t)(sensor->stream >> 32));
    ss_put_hex(text, (uint32_t)sensor->stream);
}

void ss_key_id(ss_text *text, const ss_sensor *sensor, const char *letter, uint64_t position) {
    open_stream_string(text, sensor, "id");
    ss_put(text, "-");
    ss_put(text, letter);
    ss_put_uint(text, position);
    ss_put(text, "\"");
}

void ss_put_place(ss_text *text, const ss_sensor *sensor, const char *key, uint64_t position) {
    open_stream_string(text, sensor, "stream");
    ss_put(text, "\"");
    ss_key_uint_or_null(text, "time_ms", ss_time_ms(sensor, position));
    ss_key_seconds(text, key, position);
}

void ss_key_model(ss_text *text, const ss_sensor *sensor) {
    if (sensor->config.model) {
        ss_key_checksum(text, "model", sensor->config.model->checksum);
    } else {
        ss_key_raw(text, "model", "null");
    }
}

static void open_record(ss_text *text, const ss_sensor *sensor, const char *type,
                        const char *letter, uint64_t number, uint64_t position) {
    ss_put(text, "{");
    ss_key_string(text, "type", type);
    ss_key_id(text, sensor, letter, number);
    ss_put_place(text, sensor, "start_s", position);
}

void ss_put_event(ss_text *text, const ss_sensor *sensor, const sd_event *event, uint64_t origin) {
    const uint64_t start = origin + event->start_sample;
    open_record(text, sensor, "event", "", start, start);
    ss_key_seconds(text, "end_s", origin + event->end_sample);
    ss_key_seconds(text, "confirmed_s", origin + event->confirmed_sample);
    ss_key_string(text, "label", event->siren ? ss_label(sensor) : "other");
    ss_key_float(text, "score", event->score);
    ss_key_float(text, "sweep_score", (float)event->sweep.score * (1.0f / 1024.0f));
    ss_key_seconds(text, "active_s", event->active_samples);
    ss_key_float(text, "peak_margin_db", event->peak_margin_db);
    ss_key_float(text, "laeq_db", event->laeq_db);
    ss_key_float(text, "lamax_db", event->lamax_db);
    ss_key_bool(text, "clipped", event->clipped);
    ss_key_bool(text, "repeat", event->repeat);
    ss_key_bool(text, "ended", event->ended);
    ss_key_model(text, sensor);
    ss_put(text, "}");
}

static void spool(ss_sensor *sensor, const ss_text *record) {
    sensor->records.lacks_time = !ss_time_ms(sensor, sensor->listener.position);
    ss_spool_add(sensor, record);
}

bool ss_clock_came_late(const ss_sensor *sensor) {
    return sensor->records.lacks_time && ss_time_ms(sensor, sensor->listener.position);
}

/* Until the clock is set, the stored count stands. Sirens heard meanwhile are taken for today's. */
uint32_t ss_today(ss_sensor *sensor) {
    const ss_port *port = sensor->port;
    const uint64_t unix_s = ss_divide(ss_time_ms(sensor, sensor->listener.position), 1000, NULL);
    if (unix_s) {
        const int64_t offset_s =
            port->utc_offset_s(port->context, sensor->preferences.timezone, unix_s);
        const uint32_t day = (uint32_t)ss_divide(unix_s + (uint64_t)offset_s, 3600, NULL) / 24;
        if (day != sensor->ledger.day) {
            sensor->ledger.day = day;
            sensor->ledger.today = sensor->records.undated_sirens;
        }
        sensor->records.undated_sirens = 0;
    }
    return sensor->ledger.today;
}

static void note_siren(ss_sensor *sensor, const sd_event *siren) {
    ss_ledger *ledger = &sensor->ledger;
    if (!siren->ended && !siren->repeat) {
        ledger->today = ss_today(sensor) + 1;
        sensor->records.undated_sirens += sensor->records.lacks_time;
    }
    const uint64_t confirmed = sensor->listener.origin + siren->confirmed_sample;
    if (confirmed > sensor->records.confirmed_until) {
        ledger->siren_stream = (uint32_t)sensor->stream;
        ledger->siren_frame = (uint32_t)(confirmed / SD_HOP_SAMPLES);
    }
    ss_save_ledger(sensor);
}

void ss_record_event(ss_sensor *sensor, const sd_event *event) {
    const ss_preferences *preferences = &sensor->preferences;
    const uint64_t confirmed = sensor->listener.origin + event->confirmed_sample;
    if (!event->ended && confirmed <= sensor->records.confirmed_until) {
        return;
    }
    char bytes[SS_MAX_RECORD_BYTES];
    ss_text record = ss_text_in(bytes, sizeof bytes);
    ss_put_event(&record, sensor, event, sensor->listener.origin);
    if (event->siren || !strcmp(preferences->events, "all") || !strcmp(preferences->clips, "all")) {
        spool(sensor, &record);
    }
    if (event->siren) {
        note_siren(sensor, event);
    }
    ss_console_event(sensor, event, &record);
    if (sensor->port->announce) {
        sensor->port->announce(sensor->port->context, record.bytes, record.size);
    }
}

void ss_record_heard(ss_sensor *sensor, uint64_t from, uint64_t until) {
    char bytes[SS_MAX_RECORD_BYTES / 2];
    ss_text record = ss_text_in(bytes, sizeof bytes);
    open_record(&record, sensor, "heard", "h", from, from);
    ss_key_seconds(&record, "end_s", until);
    ss_key_float(&record, "floor_db", sensor->detector.decider.floor_db);
    ss_put(&record, "}");
    spool(sensor, &record);
}

void ss_record_test(ss_sensor *sensor, ss_text *reply) {
    const uint64_t position = sensor->listener.position;
    const uint64_t number = position + sensor->records.tests++; /* new even if no audio came */
    char bytes[SS_MAX_RECORD_BYTES / 2];
    ss_text record = ss_text_in(bytes, sizeof bytes);
    open_record(&record, sensor, "test", "t", number, position);
    ss_put(&record, "}");
    spool(sensor, &record);
    ss_key_id(reply, sensor, "t", number);
}
