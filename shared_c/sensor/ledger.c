#include <string.h>

#include "sensor.h"

#define FIELD(name) {#name, offsetof(ss_ledger, name)}

static const struct {
    const char *name;
    uint8_t offset;
} FIELDS[] = {
    FIELD(station.file),  FIELD(station.offset), FIELD(broker.file),    FIELD(broker.offset),
    FIELD(lost_samples),  FIELD(lost_records),   FIELD(lost_clips),     FIELD(day),
    FIELD(today),         FIELD(model),          FIELD(previous_model), FIELD(recording),
    FIELD(siren_heard_s), FIELD(siren_on),       FIELD(siren_stream),   FIELD(siren_frame),
};

enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

static uint32_t *field(ss_sensor *sensor, int index) {
    return (void *)((char *)&sensor->ledger + FIELDS[index].offset);
}

/* Missing if the blob is absent, damaged or of a later version. */
static ss_json load(ss_sensor *sensor, const char *name) {
    const ss_port *port = sensor->port;
    const uint32_t size = port->load(port->context, name, sensor->scratch, SS_MAX_BLOB_BYTES);
    const ss_json blob = ss_json_parse(sensor->scratch, size);
    if (ss_json_uint64(ss_json_get(blob, "version")) > SS_PROTOCOL_VERSION) {
        sensor->storage_newer = true;
        return ss_json_parse(sensor->scratch, 0);
    }
    return blob;
}

static ss_text begin_blob(ss_sensor *sensor) {
    ss_text text = ss_text_in(sensor->scratch, SS_MAX_BLOB_BYTES);
    ss_put(&text, "{");
    ss_key_uint(&text, "version", SS_PROTOCOL_VERSION);
    return text;
}

static bool save(ss_sensor *sensor, const char *name, ss_text *text) {
    ss_put(text, "}");
    if (sensor->storage_newer || text->overflow) {
        return false;
    }
    const bool saved = sensor->port->save(sensor->port->context, name, text->bytes, text->size);
    sensor->storage_failing |= !saved;
    return saved;
}

void ss_load_ledger(ss_sensor *sensor) {
    const ss_json blob = load(sensor, "state");
    for (int i = 0; i < FIELD_COUNT; i++) {
        *field(sensor, i) = ss_json_uint32(ss_json_get(blob, FIELDS[i].name));
    }
}

bool ss_save_ledger(ss_sensor *sensor) {
    ss_text text = begin_blob(sensor);
    for (int i = 0; i < FIELD_COUNT; i++) {
        ss_key_uint(&text, FIELDS[i].name, *field(sensor, i));
    }
    return save(sensor, "state", &text);
}

void ss_load_preferences(ss_sensor *sensor) {
    const ss_json blob = load(sensor, "settings");
    ss_refusal ignored;
    ss_preferences_init(&sensor->preferences);
    ss_preferences_merge(&sensor->preferences, ss_json_get(blob, "values"), SS_BY_OWNER, &ignored);
    sensor->preferences.revision = ss_json_uint32(ss_json_get(blob, "revision"));
}

bool ss_save_preferences(ss_sensor *sensor, const ss_preferences *preferences) {
    ss_text text = begin_blob(sensor);
    ss_key_uint(&text, "revision", preferences->revision);
    ss_key_raw(&text, "values", "{");
    ss_put_changed_preferences(&text, preferences);
    ss_put(&text, "}");
    return save(sensor, "settings", &text);
}
