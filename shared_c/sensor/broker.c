#include "home_assistant.h"
#include "sensor.h"

enum {
    ACK_TIMEOUT_MS = 20000,
    STALE_MS = 60000, /* an outage longer than this turns its sirens from news into history */
    RECORDS_PER_POLL = 8
};

void ss_broker_open(ss_sensor *sensor) {
    sensor->mqtt.fresh_from = sensor->spool.end;
    sensor->mqtt.up_ms = ss_uptime_ms(sensor);
    ss_broker_introduce(sensor);
}

void ss_broker_introduce(ss_sensor *sensor) {
    sensor->mqtt.due |= SS_MQTT_DISCOVERY | SS_MQTT_ONLINE | SS_MQTT_STATE;
}

static uint32_t state_summary(const ss_sensor *sensor) {
    return sensor->ledger.today << 5 | (uint32_t)sensor->listener.health << 1 |
           ss_siren_is_on(sensor);
}

bool ss_broker_is_idle(const ss_sensor *sensor) {
    const ss_mqtt *mqtt = &sensor->mqtt;
    return !sensor->preferences.mqtt[0] ||
           (!mqtt->due && !mqtt->in_flight_id && mqtt->state_shown == state_summary(sensor) &&
            !ss_is_before(sensor->ledger.broker, sensor->spool.end));
}

/* Passes over `heard` records, which only a station needs. */
static ss_json next_record(ss_sensor *sensor) {
    ss_mqtt *mqtt = &sensor->mqtt;
    ss_cursor passed = sensor->ledger.broker;
    const ss_json none = {NULL, NULL};
    for (int i = 0; i < RECORDS_PER_POLL; i++) {
        mqtt->after_record = passed;
        const ss_json record = ss_spool_next(sensor, &mqtt->after_record);
        if (record.at && !ss_json_is(ss_json_get(record, "type"), "\"heard\"")) {
            return record;
        }
        passed = mqtt->after_record;
    }
    ss_spool_acknowledge(sensor, &sensor->ledger.broker, passed);
    return none;
}

/* Returns false if there is nothing to send after all. */
static bool compose(ss_sensor *sensor, ss_mqtt_message message, char *topic, ss_text *payload) {
    ss_mqtt *mqtt = &sensor->mqtt;
    if (message == SS_MQTT_DISCOVERY) {
        ss_discovery_topic(sensor, topic);
        ss_put_discovery(payload, sensor);
    } else if (message == SS_MQTT_ONLINE) {
        ss_topic(sensor, "availability", topic);
        ss_put(payload, "online");
    } else if (message == SS_MQTT_STATE) {
        ss_topic(sensor, "state", topic);
        ss_put_state(payload, sensor);
        mqtt->state_shown = state_summary(sensor);
        mqtt->state_ms = ss_uptime_ms(sensor);
    } else {
        const ss_json record = next_record(sensor);
        if (!record.at) {
            return false;
        }
        const char *type = ss_announcement_type(record);
        mqtt->announce_record = type && ss_is_before(mqtt->fresh_from, mqtt->after_record);
        ss_topic(sensor, message == SS_MQTT_RECORD ? "events" : "announcement", topic);
        ss_put(payload, "{");
        if (message == SS_MQTT_ANNOUNCEMENT) {
            ss_key_string(payload, "event_type", type);
            ss_put(payload, ",");
        }
        ss_put_bytes(payload, record.at + 1, (size_t)(record.end - record.at - 1));
    }
    return true;
}

static bool publish_next(ss_sensor *sensor) {
    ss_mqtt *mqtt = &sensor->mqtt;
    const ss_cursor before = sensor->ledger.broker;
    const ss_mqtt_message message = mqtt->due ? mqtt->due & (0 - mqtt->due) : SS_MQTT_RECORD;
    char topic[SS_TOPIC_BYTES];
    ss_text payload = ss_text_in(sensor->scratch, sizeof sensor->scratch);
    if (!compose(sensor, message, topic, &payload)) {
        mqtt->due &= ~(uint32_t)message;
        return ss_is_before(before, sensor->ledger.broker);
    }
    mqtt->in_flight = message;
    mqtt->sent_ms = ss_uptime_ms(sensor);
    mqtt->in_flight_id = sensor->port->mqtt_publish(sensor->port->context, topic, payload.bytes,
                                                    payload.size, message <= SS_MQTT_STATE);
    if (mqtt->in_flight_id) {
        mqtt->due &= ~(uint32_t)message;
    }
    return mqtt->in_flight_id != 0;
}

static void take_acknowledgement(ss_sensor *sensor) {
    ss_mqtt *mqtt = &sensor->mqtt;
    mqtt->in_flight_id = 0;
    if (mqtt->in_flight == SS_MQTT_RECORD && mqtt->announce_record) {
        mqtt->due |= SS_MQTT_ANNOUNCEMENT;
    } else if (mqtt->in_flight >= SS_MQTT_RECORD) {
        ss_spool_acknowledge(sensor, &sensor->ledger.broker, mqtt->after_record);
    }
}

/* The cursor has not moved, so a record that was in flight goes again. */
static void start_over(ss_sensor *sensor) {
    sensor->mqtt.session = sensor->vitals.mqtt_session;
    sensor->mqtt.in_flight_id = 0;
    sensor->mqtt.due = 0;
    ss_broker_introduce(sensor);
}

bool ss_broker_poll(ss_sensor *sensor) {
    ss_mqtt *mqtt = &sensor->mqtt;
    const uint64_t now_ms = ss_uptime_ms(sensor);
    if (mqtt->in_flight_id && mqtt->in_flight_id == sensor->vitals.mqtt_acked) {
        take_acknowledgement(sensor);
        return true;
    }
    if (!sensor->preferences.mqtt[0] || sensor->vitals.broker != SS_BROKER_UP) {
        if (sensor->preferences.mqtt[0] && now_ms - mqtt->up_ms > STALE_MS) {
            mqtt->fresh_from = sensor->spool.end;
        }
        mqtt->up_ms = sensor->preferences.mqtt[0] ? mqtt->up_ms : now_ms;
        return false;
    }
    mqtt->up_ms = now_ms;
    if (mqtt->session != sensor->vitals.mqtt_session ||
        (mqtt->in_flight_id && now_ms - mqtt->sent_ms > ACK_TIMEOUT_MS)) {
        start_over(sensor);
    }
    if (mqtt->state_shown != state_summary(sensor) ||
        now_ms - mqtt->state_ms >= ss_heartbeat_s(&sensor->preferences) * 1000u) {
        mqtt->due |= SS_MQTT_STATE;
    }
    return !mqtt->in_flight_id && publish_next(sensor);
}
