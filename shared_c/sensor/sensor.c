/* Start-up, the poll, the clock, and changes of configuration. */
#include "sensor.h"

#include <string.h>

#include "home_assistant.h"

#define EARLIEST_UNIX_MS 946684800000u /* 2000 */
#define LATEST_UNIX_MS 7258118400000u  /* 2200 */

enum { REJOIN_MS = 30 * 60 * 1000 };

typedef char the_sensor_fits_its_memory[sizeof(ss_sensor) <= sizeof(ss_memory) ? 1 : -1];

uint64_t ss_uptime_ms(const ss_sensor *sensor) {
    return sensor->port->uptime_ms(sensor->port->context);
}

static bool is_plausible(uint64_t unix_ms) {
    return unix_ms >= EARLIEST_UNIX_MS && unix_ms < LATEST_UNIX_MS;
}

uint64_t ss_time_ms(const ss_sensor *sensor, uint64_t position) {
    uint64_t now_ms = sensor->port->unix_ms(sensor->port->context);
    if (now_ms < EARLIEST_UNIX_MS) {
        if (!sensor->told_boot_ms) {
            return 0;
        }
        now_ms = sensor->told_boot_ms + ss_uptime_ms(sensor);
    }
    return now_ms - sensor->listener.position / (SD_RATE_HZ / 1000) +
           position / (SD_RATE_HZ / 1000);
}

bool ss_tell_time(ss_sensor *sensor, uint64_t unix_ms) {
    if (is_plausible(unix_ms)) {
        sensor->told_boot_ms = unix_ms - ss_uptime_ms(sensor);
    }
    return is_plausible(unix_ms);
}

static void connect_port(ss_sensor *sensor) {
    const ss_preferences *preferences = &sensor->preferences;
    char will_topic[SS_TOPIC_BYTES], client_id[SS_TOPIC_BYTES];
    ss_text id = ss_text_in(client_id, sizeof client_id);
    ss_put_node_id(&id, sensor);
    ss_topic(sensor, "availability", will_topic);
    const ss_connections connections = {
        .wifi_ssid = preferences->wifi_ssid,
        .wifi_password = preferences->wifi_password,
        .time_server = preferences->time_server,
        .mqtt_url = preferences->mqtt,
        .mqtt_user = preferences->mqtt_user,
        .mqtt_password = preferences->mqtt_password,
        .mqtt_client_id = client_id,
        .mqtt_will_topic = will_topic,
        .mqtt_birth_topic = "homeassistant/status",
    };
    sensor->port->connect(sensor->port->context, &connections);
}

static void read_vitals(ss_sensor *sensor) {
    memset(&sensor->vitals, 0, sizeof sensor->vitals);
    sensor->port->vitals(sensor->port->context, &sensor->vitals);
}

void ss_reconfigure(ss_sensor *sensor, const sd_model *model) {
    const sd_model *old = sensor->config.model;
    sd_settings settings;
    ss_preferences_for_detector(&sensor->preferences, model, &settings);
    if (model == old && !memcmp(&settings, &sensor->config.settings, sizeof settings)) {
        return;
    }
    ss_listener_stop(sensor);
    if (model != old) {
        ss_refractory_forget(sensor); /* it may listen for something else */
    }
    if (model && model != &sensor->slots.model) {
        sensor->slots.model = *model;
    }
    sd_configure(&sensor->config, &settings, SD_PRESET_DEFAULT,
                 model ? &sensor->slots.model : NULL);
    ss_listener_start(sensor);
}

#define DIFFERS(field) (strcmp(sensor->preferences.field, preferences->field) != 0)

bool ss_adopt(ss_sensor *sensor, const ss_preferences *preferences) {
    const bool new_links = DIFFERS(wifi_ssid) || DIFFERS(wifi_password) || DIFFERS(time_server) ||
                           DIFFERS(mqtt) || DIFFERS(mqtt_user) || DIFFERS(mqtt_password);
    const bool new_station = DIFFERS(station) || DIFFERS(token);
    if (!memcmp(preferences, &sensor->preferences, sizeof *preferences)) {
        return true;
    }
    /* The ledger first: it says where a receiver that has been off so far is to begin. */
    ss_save_ledger(sensor);
    if (!ss_save_preferences(sensor, preferences)) {
        return false;
    }
    memcpy(&sensor->preferences, preferences, sizeof *preferences);
    ss_reconfigure(sensor, sensor->config.model);
    if (new_links) {
        connect_port(sensor);
        read_vitals(sensor);
    }
    if (new_links || new_station) {
        ss_uplink_retry(sensor);
    }
    ss_broker_introduce(sensor);
    return true;
}

static void run_self_test(ss_sensor *sensor) {
    const ss_port *port = sensor->port;
    const uint32_t before = port->cycles ? port->cycles(port->context) : 0;
    sensor->self_test_passed = sd_self_test(&sensor->detector.analyser) == SD_OK;
    sensor->self_test_cycles = port->cycles ? port->cycles(port->context) - before : 0;
}

ss_sensor *ss_start(ss_memory *memory, const ss_port *port) {
    ss_sensor *sensor = (void *)memory;
    memset(sensor, 0, sizeof *sensor);
    sensor->port = port;
    sensor->stream = (uint64_t)port->random(port->context) << 32;
    sensor->stream |= port->random(port->context);
    run_self_test(sensor);
    ss_load_preferences(sensor);
    ss_load_ledger(sensor);
    ss_spool_open(sensor);
    ss_slots_open(sensor);
    ss_refractory_recall(sensor);
    ss_broker_open(sensor);
    connect_port(sensor);
    read_vitals(sensor);
    ss_console_greet(sensor);
    return sensor;
}

static bool is_cut_off(const ss_sensor *sensor) {
    const bool station = ss_has_station(&sensor->preferences), broker = sensor->preferences.mqtt[0];
    return (station || broker) && (sensor->vitals.network != SS_NETWORK_UP ||
                                   ((!station || !strcmp(ss_uplink_state(sensor), "unreachable")) &&
                                    (!broker || sensor->vitals.broker == SS_BROKER_UNREACHABLE)));
}

/* A router can forget a client without saying so, and nobody is there to press RESET. */
static void rejoin_if_cut_off(ss_sensor *sensor) {
    const uint64_t now_ms = ss_uptime_ms(sensor);
    if (!is_cut_off(sensor)) {
        sensor->in_touch_ms = now_ms;
    } else if (now_ms - sensor->in_touch_ms >= REJOIN_MS) {
        sensor->in_touch_ms = now_ms;
        connect_port(sensor);
    }
}

bool ss_poll(ss_sensor *sensor) {
    rejoin_if_cut_off(sensor);
    read_vitals(sensor);
    ss_listener_poll(sensor);
    ss_verify_poll(sensor);
    const bool wrote = ss_clip_poll(sensor);
    const bool uploaded = ss_uplink_poll(sensor);
    const bool published = ss_broker_poll(sensor);
    return wrote || uploaded || published;
}

void ss_get_progress(const ss_sensor *sensor, ss_progress *progress) {
    progress->stream = sensor->stream;
    progress->samples = sensor->listener.position;
    progress->settled_samples = sensor->listener.settled;
    progress->delivered = ss_uplink_is_idle(sensor) && ss_broker_is_idle(sensor);
}

void ss_resume(ss_sensor *sensor, uint64_t stream, uint64_t settled_samples) {
    ss_refractory_forget(sensor);
    ss_refractory_apply(sensor);
    if (sensor->ledger.siren_stream == (uint32_t)stream) {
        sensor->records.confirmed_until = (uint64_t)sensor->ledger.siren_frame * SD_HOP_SAMPLES;
    }
    sensor->stream = stream;
    sensor->listener.settled = settled_samples;
    sensor->listener.catching_up = settled_samples > 0;
}
