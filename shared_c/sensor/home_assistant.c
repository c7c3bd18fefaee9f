#include "home_assistant.h"

#include "sensor.h"

static const struct {
    const char *key;
    const char *platform;
    const char *name;
    const char *extras;
} ENTITIES[] = {
    {"siren", "binary_sensor", "Heard now", "\"device_class\":\"sound\""},
    {"today", "sensor", "Count today",
     "\"state_class\":\"total_increasing\",\"icon\":\"mdi:counter\""},
    {"floor_db", "sensor", "Noise floor",
     "\"state_class\":\"measurement\",\"unit_of_measurement\":\"dBFS\","
     "\"suggested_display_precision\":1,\"icon\":\"mdi:waveform\""},
    {"microphone", "sensor", "Microphone",
     "\"entity_category\":\"diagnostic\",\"icon\":\"mdi:microphone\""},
};

void ss_topic(const ss_sensor *sensor, const char *leaf, char *topic) {
    ss_text text = ss_text_in(topic, SS_TOPIC_BYTES);
    ss_put(&text, "siren-twin/");
    ss_put(&text, sensor->port->device_id);
    ss_put(&text, "/");
    ss_put(&text, leaf);
}

void ss_put_node_id(ss_text *text, const ss_sensor *sensor) {
    ss_put(text, "siren_twin_");
    ss_put(text, sensor->port->device_id);
}

void ss_discovery_topic(const ss_sensor *sensor, char *topic) {
    ss_text text = ss_text_in(topic, SS_TOPIC_BYTES);
    ss_put(&text, "homeassistant/device/");
    ss_put_node_id(&text, sensor);
    ss_put(&text, "/config");
}

static void key_topic(ss_text *text, const ss_sensor *sensor, const char *key, const char *leaf) {
    char topic[SS_TOPIC_BYTES];
    ss_topic(sensor, leaf, topic);
    ss_key_string(text, key, topic);
}

static void open_entity(ss_text *text, const ss_sensor *sensor, const char *key,
                        const char *platform, const char *name, const char *leaf) {
    ss_key_raw(text, key, "{");
    ss_key_string(text, "platform", platform);
    ss_key_string(text, "name", name);
    ss_key_raw(text, "unique_id", "\"");
    ss_put_node_id(text, sensor);
    ss_put(text, "_");
    ss_put(text, key);
    ss_put(text, "\"");
    key_topic(text, sensor, "state_topic", leaf);
}

static void put_entities(ss_text *text, const ss_sensor *sensor) {
    for (size_t i = 0; i < sizeof ENTITIES / sizeof *ENTITIES; i++) {
        open_entity(text, sensor, ENTITIES[i].key, ENTITIES[i].platform, ENTITIES[i].name, "state");
        ss_key_raw(text, "value_template", "\"{{ value_json.");
        ss_put(text, ENTITIES[i].key);
        ss_put(text, " }}\",");
        ss_put(text, ENTITIES[i].extras);
        ss_put(text, "}");
    }
    open_entity(text, sensor, "event", "event", "Detection", "announcement");
    ss_key_raw(text, "event_types", "[\"detected\",\"repeat\",\"test\"]}");
}

void ss_put_discovery(ss_text *text, const ss_sensor *sensor) {
    ss_put(text, "{\"device\":{\"identifiers\":[\"");
    ss_put_node_id(text, sensor);
    ss_put(text, "\"]");
    ss_key_string(text, "name",
                  sensor->preferences.name[0] ? sensor->preferences.name : "Siren Twin");
    ss_key_string(text, "model", sensor->port->board);
    ss_key_string(text, "sw_version", sensor->port->firmware);
    ss_put(text, "},\"origin\":{\"name\":\"Siren Twin\"},\"qos\":1");
    key_topic(text, sensor, "availability_topic", "availability");
    ss_key_raw(text, "components", "{");
    put_entities(text, sensor);
    ss_put(text, "}}");
}

/* Null shows as unknown: a deaf sensor must not pass for a quiet street. */
void ss_put_state(ss_text *text, ss_sensor *sensor) {
    const ss_health health = sensor->listener.health;
    const bool known = health != SS_MIC_STARTING && !ss_is_deaf(health);
    ss_put(text, "{");
    ss_key_uint(text, "version", SS_PROTOCOL_VERSION);
    ss_key_string(text, "siren", ss_siren_is_on(sensor) ? "ON" : known ? "OFF" : NULL);
    ss_key_uint(text, "today", ss_today(sensor));
    if (known && sensor->detector.decider.frames) {
        ss_key_float(text, "floor_db", sensor->detector.decider.floor_db);
    } else {
        ss_key_raw(text, "floor_db", "null");
    }
    ss_key_string(text, "microphone", ss_health_name(health));
    ss_put(text, "}");
}

const char *ss_announcement_type(ss_json record) {
    if (ss_json_is(ss_json_get(record, "type"), "\"test\"")) {
        return "test";
    }
    if (!ss_json_is(ss_json_get(record, "ended"), "false")) {
        return NULL;
    }
    return ss_json_is(ss_json_get(record, "repeat"), "true") ? "repeat" : "detected";
}
