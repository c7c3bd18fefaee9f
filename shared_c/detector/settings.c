/* The one table of settings, and their conversion to what the stages use. */
#include <string.h>

#include "siren_detector.h"

#define SETTING(name, unit, minimum, maximum, initial, meaning)                                    \
    {#name, unit, meaning, minimum, maximum, initial, offsetof(sd_settings, name)}

const sd_setting sd_setting_table[SD_SETTING_COUNT] = {
    SETTING(floor_window_s, "s", 1, 3600, 60, "How far back the noise floor looks"),
    SETTING(floor_percentile, "%", 0, 100, 20, "The percentile of frame levels that is the floor"),
    SETTING(loud_margin_db, "dB", 0, 60, 7, "How far over the floor a frame is loud"),
    SETTING(loud_min_active_s, "s", 0, 600, 1.5f, "Loud time that makes a candidate"),
    SETTING(loud_max_gap_s, "s", 0, 600, 3.5f, "The longest quiet inside one candidate"),
    SETTING(refractory_s, "s", 0, 3600, 90, "What starts this soon after an end is a repeat"),
    SETTING(threshold, "score", 0.001f, 1, 0.5f, "The score that starts a siren"),
    SETTING(release, "score", 0.001f, 1, 0.35f, "The score that keeps a siren going"),
    SETTING(smoothing_s, "s", 0.125f, 4, 1, "Time over which the network's answers are averaged"),
    SETTING(siren_min_active_s, "s", 0, 600, 0, "High-scoring time that confirms a siren"),
    SETTING(siren_max_gap_s, "s", 0, 600, 4, "The longest low-scoring time inside one siren"),
    SETTING(onset_lag_s, "s", 0, 4, 3, "How long the score takes to rise; starts move back by it"),
    SETTING(offset_lag_s, "s", 0, 4, 3, "How long the score takes to fall; ends move back by it"),
    SETTING(sweep_salience_db, "dB", 0, 60, 9, "How far the harmonics of a tonal frame stand out"),
    SETTING(sweep_min_tonal, "fraction", 0.01f, 1, 0.35f, "Frames that must follow the sweep"),
    SETTING(sweep_min_span_oct, "octaves", 0.01f, 3, 0.4f, "The pitch range that a sweep covers"),
    SETTING(sweep_min_rate_oct_s, "octaves/s", 0.01f, 20, 0.15f, "How fast the pitch must move"),
    SETTING(sweep_min_periodicity, "fraction", 0.01f, 1, 0.4f, "How well the sweep must repeat"),
    SETTING(calibration_db, "dB", -200, 200, 0, "Added to dBFS to give dB SPL; INMP441: 123"),
};

const sd_setting *sd_setting_find(const char *name) {
    for (int i = 0; i < SD_SETTING_COUNT; i++) {
        const char *known = sd_setting_table[i].name;
        for (int at = 0; known[at] == name[at]; at++) {
            if (!known[at]) {
                return &sd_setting_table[i];
            }
        }
    }
    return NULL;
}

static bool allows(const sd_setting *setting, float value) {
    return value >= setting->minimum && value <= setting->maximum;
}

float sd_setting_get(const sd_settings *settings, const sd_setting *setting) {
    float value;
    memcpy(&value, (const char *)settings + setting->offset, sizeof value);
    return value;
}

sd_status sd_setting_set(sd_settings *settings, const sd_setting *setting, float value) {
    if (!allows(setting, value)) {
        return SD_ERR_SETTING;
    }
    memcpy((char *)settings + setting->offset, &value, sizeof value);
    return SD_OK;
}

void sd_settings_default(sd_settings *settings, sd_preset preset, const sd_model *model) {
    for (int i = 0; i < SD_SETTING_COUNT; i++) {
        sd_setting_set(settings, &sd_setting_table[i], sd_setting_table[i].initial);
    }
    for (int i = 0; preset != SD_PRESET_V3 && model && i < model->setting_count; i++) {
        sd_setting_set(settings, sd_setting_find(model->settings[i].name),
                       model->settings[i].value);
    }
}

static uint32_t frames_in(float seconds) {
    return (uint32_t)(int32_t)(seconds * ((float)SD_RATE_HZ / (float)SD_HOP_SAMPLES) + 0.5f);
}

sd_status sd_configure(sd_config *config, const sd_settings *settings, sd_preset preset,
                       const sd_model *model) {
    for (int i = 0; i < SD_SETTING_COUNT; i++) {
        if (!allows(&sd_setting_table[i], sd_setting_get(settings, &sd_setting_table[i]))) {
            return SD_ERR_SETTING;
        }
    }
    const sd_settings chosen = *settings; /* the caller may pass the config's own */
    memset(config, 0, sizeof *config);
    config->settings = chosen;
    config->v3 = preset == SD_PRESET_V3;
    config->model = config->v3 ? NULL : model;
    config->front_end = config->model ? model->front_end : &sd_siren_front_end;
    config->context_frames = SD_TRACK_FRAMES + SD_ALIGN_FRAMES;
    if (config->model && model->context_frames > config->context_frames) {
        config->context_frames = model->context_frames;
    }

    const uint32_t window = frames_in(chosen.floor_window_s);
    config->floor_stride_frames = (uint16_t)((window + SD_FLOOR_ENTRIES - 1) / SD_FLOOR_ENTRIES);
    config->floor_entries = (uint16_t)(window / config->floor_stride_frames);
    config->floor_permille = (uint16_t)(int32_t)(chosen.floor_percentile * 10.0f + 0.5f);
    config->smoothing_steps =
        (uint16_t)((frames_in(chosen.smoothing_s) + SD_STEP_FRAMES / 2) / SD_STEP_FRAMES);

    config->loud_gate.min_active_frames = frames_in(chosen.loud_min_active_s);
    config->loud_gate.max_gap_frames = frames_in(chosen.loud_max_gap_s);
    config->loud_gate.refractory_frames = config->v3 ? frames_in(chosen.refractory_s) : 0;
    config->loud_gate.drop_repeats = config->v3;
    config->siren_gate.min_active_frames = frames_in(chosen.siren_min_active_s);
    config->siren_gate.max_gap_frames = frames_in(chosen.siren_max_gap_s);
    config->siren_gate.refractory_frames = frames_in(chosen.refractory_s);
    config->siren_gate.onset_lag_frames = frames_in(chosen.onset_lag_s);
    config->siren_gate.offset_lag_frames = frames_in(chosen.offset_lag_s);
    return SD_OK;
}
