#include "preferences.h"

#include <string.h>

#include "numbers.h"

enum { SECRET = 1, STATION_MAY_SET = 2, NUMBER = 4, MAX_HEARTBEAT_S = 3600 };

typedef struct {
    const char *name;
    uint16_t offset;
    uint8_t capacity;
    uint8_t flags;
    const char *initial;
    bool (*accepts)(const char *value);
    const char *needs;
} preference;

/* Valid UTF-8 without control characters: anything else would spoil every message. */
static bool is_text(const char *value) {
    static const uint32_t LOWEST[] = {' ', 0xA0, 0x800, 0x10000};
    for (const uint8_t *at = (const uint8_t *)value; *at;) {
        const int extra = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
        if (*at >= 0xF8 || (*at >= 0x7F && *at < 0xC0)) {
            return false;
        }
        uint32_t point = *at++ & (extra ? 0x3Fu >> extra : 0x7Fu);
        for (int i = 0; i < extra; i++) {
            if ((*at & 0xC0) != 0x80) {
                return false;
            }
            point = point << 6 | (*at++ & 0x3Fu);
        }
        if (point < LOWEST[extra] || point > 0x10FFFF || point >> 11 == 0xD800 >> 11) {
            return false;
        }
    }
    return true;
}

/* Safe in a URL or a header. */
static bool is_word(const char *value) {
    for (; *value; value++) {
        if ((unsigned char)*value <= ' ' || (unsigned char)*value > '~') {
            return false;
        }
    }
    return true;
}

/* Addresses are shown, so they may not hold a password. */
static bool is_url(const char *value, const char *scheme) {
    const size_t size = strlen(scheme);
    if (strlen(value) < size + 4 || memcmp(value, scheme, size) || !is_word(value)) {
        return false;
    }
    const char *rest = value + size + (value[size] == 's');
    if (memcmp(rest, "://", 3) || !rest[3] || rest[3] == '/' || rest[3] == ':') {
        return false;
    }
    while (*rest && *rest != '@' && *rest != '?' && *rest != '#') {
        rest++;
    }
    return !*rest;
}

static bool is_station(const char *value) {
    return !*value || !strcmp(value, "usb") || is_url(value, "http");
}

static bool is_broker(const char *value) {
    return !*value || is_url(value, "mqtt");
}

/* Refuses a name such as Europe/Berlin, which the chip would silently take for UTC. */
static bool is_zone(const char *value) {
    const char *at = value;
    while (*at && *at != '/' && *at != ',' && (*at < '0' || *at > '9')) {
        at++;
    }
    return at - value >= 2 && *at >= '0' && *at <= '9' && is_word(value);
}

static uint32_t read_heartbeat_s(const char *value) {
    uint64_t seconds;
    const bool number = *value != '0' && ss_parse_uint(value, value + strlen(value), &seconds);
    return number && seconds <= MAX_HEARTBEAT_S ? (uint32_t)seconds : 0;
}

static bool is_heartbeat(const char *value) {
    return read_heartbeat_s(value) > 0;
}

static bool is_events(const char *value) {
    return !strcmp(value, "sirens") || !strcmp(value, "all");
}

static bool is_clips(const char *value) {
    return !strcmp(value, "none") || is_events(value);
}

static bool is_yes_or_no(const char *value) {
    return !strcmp(value, "yes") || !strcmp(value, "no");
}

#define FIELD(name) #name, offsetof(ss_preferences, name), sizeof((ss_preferences *)0)->name

static const preference TABLE[] = {
    {FIELD(name), 0, "Siren Twin", is_text, "text"},
    {FIELD(wifi_ssid), 0, "", is_text, "text"},
    {FIELD(wifi_password), SECRET, "", is_text, "text"},
    {FIELD(time_server), 0, "pool.ntp.org", is_word, "a host name"},
    {FIELD(station), 0, "", is_station, "http://host:port, https://host or usb, with no password"},
    {FIELD(token), SECRET, "", is_word, "one word in ASCII"},
    {FIELD(mqtt), 0, "", is_broker, "mqtt://host:port or mqtts://host:port, with no password"},
    {FIELD(mqtt_user), 0, "", is_text, "text"},
    {FIELD(mqtt_password), SECRET, "", is_text, "text"},
    {FIELD(timezone), STATION_MAY_SET, "UTC0", is_zone,
     "a POSIX TZ string such as CET-1CEST,M3.5.0,M10.5.0/3"},
    {FIELD(heartbeat_s), STATION_MAY_SET | NUMBER, "60", is_heartbeat, "1 to 3600"},
    {FIELD(events), STATION_MAY_SET, "sirens", is_events, "sirens or all"},
    {FIELD(clips), 0, "sirens", is_clips, "none, sirens or all"},
    {FIELD(allow_recording), 0, "no", is_yes_or_no, "yes or no"},
};

static const preference *const TABLE_END = TABLE + sizeof TABLE / sizeof *TABLE;

static const char *value_of(const ss_preferences *preferences, const preference *row) {
    return (const char *)preferences + row->offset;
}

static void store(ss_preferences *preferences, const preference *row, const char *value) {
    char *field = (char *)preferences + row->offset;
    memset(field, 0, row->capacity); /* so that whole structs can be compared */
    memcpy(field, value, strlen(value));
}

void ss_preferences_init(ss_preferences *preferences) {
    memset(preferences, 0, sizeof *preferences);
    for (const preference *row = TABLE; row < TABLE_END; row++) {
        store(preferences, row, row->initial);
    }
}

/* Begins the sentence. It never quotes the value, which may be a secret. */
static ss_text refuse(ss_refusal *refusal, const char *name, const char *why) {
    ss_text kept = ss_text_in(refusal->name, sizeof refusal->name);
    ss_put(&kept, *name && is_word(name) && strlen(name) < sizeof refusal->name ? name : "that");
    ss_text sentence = ss_text_in(refusal->sentence, sizeof refusal->sentence);
    ss_put(&sentence, refusal->name);
    ss_put(&sentence, why);
    return sentence;
}

static bool set_own(ss_preferences *preferences, const preference *row, const char *value,
                    ss_author author, ss_refusal *refusal) {
    if (author == SS_BY_STATION && !(row->flags & STATION_MAY_SET)) {
        refuse(refusal, row->name, " can be set only over serial");
        return false;
    }
    if (value && !row->accepts(value)) {
        ss_text sentence = refuse(refusal, row->name, " must be ");
        ss_put(&sentence, row->needs);
        return false;
    }
    if (value && strlen(value) >= row->capacity) {
        ss_text sentence = refuse(refusal, row->name, " is too long: its limit in bytes is ");
        ss_put_uint(&sentence, row->capacity - 1u);
        return false;
    }
    store(preferences, row, value ? value : row->initial);
    return true;
}

static bool set_detector(ss_preferences *preferences, const sd_setting *setting, const char *value,
                         ss_refusal *refusal) {
    const uint32_t bit = 1u << (setting - sd_setting_table);
    float number;
    if (!value) {
        preferences->overridden &= ~bit;
        return true;
    }
    if (!ss_parse_float(value, value + strlen(value), &number) ||
        sd_setting_set(&preferences->detector, setting, number) != SD_OK) {
        ss_text sentence = refuse(refusal, setting->name, " must be a number from ");
        ss_put_float(&sentence, setting->minimum);
        ss_put(&sentence, " to ");
        ss_put_float(&sentence, setting->maximum);
        return false;
    }
    preferences->overridden |= bit;
    return true;
}

bool ss_preferences_set(ss_preferences *preferences, const char *name, const char *value,
                        ss_author author, ss_refusal *refusal) {
    for (const preference *row = TABLE; row < TABLE_END; row++) {
        if (!strcmp(row->name, name)) {
            return set_own(preferences, row, value, author, refusal);
        }
    }
    const sd_setting *setting = sd_setting_find(name);
    if (!setting) {
        refuse(refusal, name, " is not a setting");
    }
    return setting && set_detector(preferences, setting, value, refusal);
}

static bool set_member(ss_preferences *preferences, ss_json key, ss_json value, ss_author author,
                       ss_refusal *refusal) {
    char name[SS_MAX_KEY_BYTES], text[SS_MAX_VALUE_BYTES];
    if (!ss_json_text(key, name, sizeof name)) {
        name[0] = '\0';
    }
    if (!ss_json_text(value, text, sizeof text)) {
        refuse(refusal, name, " must be a number, or text of at most 128 bytes");
        return false;
    }
    const char *meant = ss_json_is(value, "null")    ? NULL
                        : ss_json_is(value, "true")  ? "yes"
                        : ss_json_is(value, "false") ? "no"
                                                     : text;
    return ss_preferences_set(preferences, name, meant, author, refusal);
}

bool ss_preferences_merge(ss_preferences *preferences, ss_json values, ss_author author,
                          ss_refusal *refusal) {
    bool all = true;
    for (ss_json key, value; ss_json_next(&values, &key, &value);) {
        all = set_member(preferences, key, value, author, refusal) && all;
    }
    return all;
}

void ss_preferences_for_detector(const ss_preferences *preferences, const sd_model *model,
                                 sd_settings *settings) {
    sd_settings_default(settings, SD_PRESET_DEFAULT, model);
    for (int i = 0; i < SD_SETTING_COUNT; i++) {
        const sd_setting *setting = &sd_setting_table[i];
        if (preferences->overridden >> i & 1) {
            sd_setting_set(settings, setting, sd_setting_get(&preferences->detector, setting));
        }
    }
}

uint32_t ss_heartbeat_s(const ss_preferences *preferences) {
    return read_heartbeat_s(preferences->heartbeat_s);
}

bool ss_has_station(const ss_preferences *preferences) {
    return preferences->station[0] == 'h';
}

static void put_own(ss_text *text, const preference *row, const char *value) {
    if (row->flags & NUMBER) {
        ss_key_raw(text, row->name, value);
    } else {
        ss_key_string(text, row->name, value);
    }
}

static void put_detector(ss_text *text, const sd_settings *settings, uint32_t chosen) {
    for (int i = 0; i < SD_SETTING_COUNT; i++) {
        const sd_setting *setting = &sd_setting_table[i];
        if (chosen >> i & 1) {
            ss_key_float(text, setting->name, sd_setting_get(settings, setting));
        }
    }
}

void ss_put_changed_preferences(ss_text *text, const ss_preferences *preferences) {
    for (const preference *row = TABLE; row < TABLE_END; row++) {
        if (strcmp(value_of(preferences, row), row->initial)) {
            put_own(text, row, value_of(preferences, row));
        }
    }
    put_detector(text, &preferences->detector, preferences->overridden);
}

void ss_put_public_preferences(ss_text *text, const ss_preferences *preferences) {
    for (const preference *row = TABLE; row < TABLE_END; row++) {
        if (row->flags & SECRET) {
            ss_key_bool(text, row->name, *value_of(preferences, row) != '\0');
        } else {
            put_own(text, row, value_of(preferences, row));
        }
    }
}

void ss_put_detector_settings(ss_text *text, const sd_settings *settings) {
    put_detector(text, settings, UINT32_MAX);
}
