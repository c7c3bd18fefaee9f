#include "report.h"

#include <string.h>

#include "numbers.h"
#include "sensor.h"

enum { CLOSING_BYTES = 16 }; /* left free for what follows the records */

static const char *const NETWORK_NAMES[] = {"off", "joining", "not_found", "wrong_password", "up"};
static const char *const BROKER_NAMES[] = {"joining", "unreachable", "wrong_password", "up"};

static bool allows_recording(const ss_sensor *sensor) {
    return !strcmp(sensor->preferences.allow_recording, "yes");
}

static void put_identity(ss_text *text, const ss_sensor *sensor) {
    const ss_port *port = sensor->port;
    ss_key_string(text, "device", port->device_id);
    ss_key_string(text, "name", sensor->preferences.name);
    ss_key_string(text, "board", port->board);
    ss_key_string(text, "firmware", port->firmware);
    ss_key_string(text, "reset_reason", port->reset_reason);
    ss_put_place(text, sensor, "position_s", sensor->listener.position);
    ss_key_uint(text, "uptime_s", ss_divide(ss_uptime_ms(sensor), 1000, NULL));
    ss_key_uint(text, "heartbeat_s", ss_heartbeat_s(&sensor->preferences));
    ss_key_uint(text, "free_memory_bytes", sensor->vitals.free_memory_bytes);
    ss_key_float(text, "rssi_dbm", (float)sensor->vitals.rssi_dbm);
    ss_key_bool(text, "self_test", sensor->self_test_passed);
    ss_key_uint(text, "self_test_cycles", sensor->self_test_cycles);
}

void ss_put_levels(ss_text *text, const ss_sensor *sensor) {
    const sd_decider *decider = &sensor->detector.decider;
    ss_key_string(text, "microphone", ss_health_name(sensor->listener.health));
    ss_key_float(text, "level_db", decider->level_db);
    ss_key_float(text, "floor_db", decider->floor_db);
    ss_key_float(text, "score", decider->score);
    ss_key_bool(text, "siren", ss_siren_is_on(sensor));
}

static void put_orders(ss_text *text, const ss_sensor *sensor) {
    const char *refused = sensor->uplink.refusal.name;
    ss_key_model(text, sensor);
    ss_key_string(text, "label", ss_label(sensor));
    ss_key_string(text, "model_source", ss_model_source(sensor));
    if (sensor->slots.refusals) {
        ss_key_checksum(text, "model_refused", sensor->slots.refused);
    } else {
        ss_key_raw(text, "model_refused", "null");
    }
    ss_key_uint(text, "settings_revision",
                *refused ? sensor->uplink.refused_revision : sensor->preferences.revision);
    ss_key_string(text, "settings_refused", *refused ? refused : NULL);
    ss_key_bool(text, "allow_recording", allows_recording(sensor));
    ss_key_uint(text, "recording", sensor->ledger.recording);
}

static void put_delivery(ss_text *text, const ss_sensor *sensor) {
    const ss_spool *spool = &sensor->spool;
    const ss_ledger *ledger = &sensor->ledger;
    ss_key_string(text, "network", NETWORK_NAMES[sensor->vitals.network]);
    ss_key_string(text, "station", ss_uplink_state(sensor));
    ss_key_string(text, "broker",
                  sensor->preferences.mqtt[0] ? BROKER_NAMES[sensor->vitals.broker] : "off");
    ss_key_string(text, "storage",
                  sensor->storage_newer     ? "newer"
                  : sensor->storage_failing ? "failing"
                                            : "ok");
    ss_key_raw(text, "waiting", "{");
    ss_key_bool(text, "records", ss_is_before(ledger->station, spool->end));
    ss_key_uint(text, "clips", spool->next_clip - spool->first_clip);
    ss_key_bool(text, "mqtt", ss_is_before(ledger->broker, spool->end));
    ss_put(text, "}");
    ss_key_uint(text, "spool_bytes", spool->used_bytes);
    ss_key_uint(text, "spool_capacity_bytes", sensor->port->spool_bytes);
    ss_key_raw(text, "lost", "{");
    ss_key_uint(text, "samples", ledger->lost_samples);
    ss_key_uint(text, "records", ledger->lost_records);
    ss_key_uint(text, "clips", ledger->lost_clips);
    ss_put(text, "}");
}

void ss_put_status(ss_text *text, ss_sensor *sensor) {
    ss_key_uint(text, "version", SS_PROTOCOL_VERSION);
    ss_key_raw(text, "status", "{");
    put_identity(text, sensor);
    ss_put_levels(text, sensor);
    ss_key_string(text, "slot", sensor->listener.right_slot ? "right" : "left");
    ss_key_uint(text, "today", ss_today(sensor));
    put_orders(text, sensor);
    put_delivery(text, sensor);
    ss_put(text, "}");
}

ss_cursor ss_put_report(ss_text *text, ss_sensor *sensor) {
    ss_cursor sent = sensor->ledger.station;
    ss_put(text, "{");
    ss_put_status(text, sensor);
    ss_key_raw(text, "records", "[");
    for (ss_cursor next = sent;; sent = next) {
        const ss_json record = ss_spool_next(sensor, &next);
        if (!record.at) {
            sent = next;
            break;
        }
        const size_t size = (size_t)(record.end - record.at);
        if (text->size + size + CLOSING_BYTES > text->capacity) {
            break;
        }
        ss_put_comma(text);
        ss_put_bytes(text, record.at, size);
    }
    ss_put(text, "]}");
    return sent;
}

static void obey_settings(ss_sensor *sensor, ss_json order) {
    ss_uplink *uplink = &sensor->uplink;
    const uint32_t revision = ss_json_uint32(ss_json_get(order, "revision"));
    if (!revision) {
        return;
    }
    uplink->refusal.name[0] = '\0';
    if (revision == sensor->preferences.revision) {
        return;
    }
    ss_preferences changed;
    memcpy(&changed, &sensor->preferences, sizeof changed);
    changed.revision = uplink->refused_revision = revision;
    if (ss_preferences_merge(&changed, ss_json_get(order, "values"), SS_BY_STATION,
                             &uplink->refusal)) {
        ss_adopt(sensor, &changed);
    }
}

static void obey_recording(ss_sensor *sensor, ss_json order) {
    const uint32_t id = ss_json_uint32(ss_json_get(order, "id"));
    const uint32_t seconds = ss_json_uint32(ss_json_get(order, "seconds"));
    if (allows_recording(sensor) && id && id != sensor->ledger.recording && seconds &&
        seconds <= SS_MAX_RECORDING_S && ss_clip_request(sensor, id, seconds)) {
        sensor->ledger.recording = id;
        ss_save_ledger(sensor);
    }
}

void ss_obey(ss_sensor *sensor, ss_json reply) {
    ss_tell_time(sensor, ss_json_uint64(ss_json_get(reply, "time_ms")));
    obey_settings(sensor, ss_json_get(reply, "settings"));
    obey_recording(sensor, ss_json_get(reply, "record"));
}
