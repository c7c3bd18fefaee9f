/* The whole of a sensor's state, and the services that all of its parts use.
 *
 *     microphone -> listener -> records -> spool -> uplink  (a station, over HTTP)
 *                            -> clip    ->       -> broker  (MQTT)
 *                                                -> console (serial) */
#ifndef SS_SENSOR_H
#define SS_SENSOR_H

#include "broker.h"
#include "clip.h"
#include "console.h"
#include "ledger.h"
#include "listener.h"
#include "preferences.h"
#include "records.h"
#include "refractory.h"
#include "siren_sensor.h"
#include "slots.h"
#include "spool.h"
#include "uplink.h"
#include "verify.h"

struct ss_sensor {
    sd_detector detector;
    sd_config config;
    const ss_port *port;
    ss_vitals vitals; /* as of the latest poll */
    uint64_t stream;
    uint64_t told_boot_ms; /* the Unix time at uptime 0, by a station or the owner; 0 if untold */
    uint64_t in_touch_ms;  /* when a receiver last answered, or the network was joined afresh */
    uint32_t self_test_cycles;
    bool self_test_passed;
    bool storage_failing;
    bool storage_newer;
    ss_preferences preferences;
    ss_ledger ledger;
    ss_slots slots;
    ss_listener listener;
    ss_refractory refractory;
    ss_records records;
    ss_clip clip;
    ss_spool spool;
    ss_uplink uplink;
    ss_mqtt mqtt;
    ss_console console;
    ss_verify verify;
    char scratch[SS_MAX_LINE_BYTES]; /* holds nothing from one function to another */
};

uint64_t ss_uptime_ms(const ss_sensor *sensor);

/* The Unix time of a position in the stream, or 0 if the clock is not set. */
uint64_t ss_time_ms(const ss_sensor *sensor, uint64_t position);

/* For as long as the port's own clock is not set. Returns false if the time cannot be right. */
bool ss_tell_time(ss_sensor *sensor, uint64_t unix_ms);

/* Stores the preferences and puts them into effect, or does neither. */
bool ss_adopt(ss_sensor *sensor, const ss_preferences *preferences);

/* Restarts the detector if `model`, or the preferences, call for another configuration. */
void ss_reconfigure(ss_sensor *sensor, const sd_model *model);

static inline uint64_t ss_least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

#endif
