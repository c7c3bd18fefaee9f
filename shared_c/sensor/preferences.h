/* The sensor's settings: its own, and those of the detector that the owner has changed. */
#ifndef SS_PREFERENCES_H
#define SS_PREFERENCES_H

#include "json.h"
#include "siren_detector.h"
#include "text.h"

enum { SS_MAX_VALUE_BYTES = 129, SS_MAX_KEY_BYTES = 33 }; /* with the NUL */

/* The sensor's own settings are all kept as checked text. */
typedef struct {
    char name[33];
    char wifi_ssid[33];
    char wifi_password[65];
    char time_server[65];
    char station[129];
    char token[97];
    char mqtt[129];
    char mqtt_user[65];
    char mqtt_password[97];
    char timezone[65];
    char heartbeat_s[5];
    char events[7];
    char clips[7];
    char allow_recording[4];
    uint32_t revision;   /* the last that a station sent */
    uint32_t overridden; /* a bit for each row of sd_setting_table */
    sd_settings detector;
} ss_preferences;

typedef enum { SS_BY_OWNER, SS_BY_STATION } ss_author;

/* Why a change was refused. */
typedef struct {
    char name[SS_MAX_KEY_BYTES];
    char sentence[160];
} ss_refusal;

void ss_preferences_init(ss_preferences *preferences);

/* A NULL `value` restores the default. */
bool ss_preferences_set(ss_preferences *preferences, const char *name, const char *value,
                        ss_author author, ss_refusal *refusal);

/* Sets what it can of a JSON object's members. Returns false if any was refused. */
bool ss_preferences_merge(ss_preferences *preferences, ss_json values, ss_author author,
                          ss_refusal *refusal);

/* The model's settings, overlaid with the owner's. */
void ss_preferences_for_detector(const ss_preferences *preferences, const sd_model *model,
                                 sd_settings *settings);

uint32_t ss_heartbeat_s(const ss_preferences *preferences);
bool ss_has_station(const ss_preferences *preferences); /* one that is reached over HTTP */

/* JSON members: those that differ from the defaults, secrets included; the sensor's own, with
 * secrets hidden; and the detector's. */
void ss_put_changed_preferences(ss_text *text, const ss_preferences *preferences);
void ss_put_public_preferences(ss_text *text, const ss_preferences *preferences);
void ss_put_detector_settings(ss_text *text, const sd_settings *settings);

#endif
