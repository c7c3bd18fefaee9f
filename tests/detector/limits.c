/* The public calls at their edges, on buffers of the exact size, for the sanitizers to watch. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "siren_detector.h"

static sd_config configured(sd_preset preset) {
    sd_config config;
    sd_settings_default(&config.settings, preset, NULL);
    assert(sd_configure(&config, &config.settings, preset, NULL) == SD_OK);
    return config;
}

static void a_refused_setting_changes_nothing(void) {
    const sd_config before = configured(SD_PRESET_DEFAULT);
    sd_config config = before;
    for (const sd_setting *row = sd_setting_table; row < sd_setting_table + SD_SETTING_COUNT;
         row++) {
        const float refused[] = {NAN, INFINITY, row->minimum - 0.001f, row->maximum + 0.001f};
        assert(sd_setting_find(row->name) == row);
        for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
            assert(sd_setting_set(&config.settings, row, refused[i]) == SD_ERR_SETTING);
            sd_settings forced = before.settings;
            memcpy((char *)&forced + row->offset, &refused[i], sizeof(float));
            assert(sd_configure(&config, &forced, SD_PRESET_DEFAULT, NULL) == SD_ERR_SETTING);
        }
    }
    assert(!memcmp(&config.settings, &before.settings, sizeof config.settings));
    assert(!sd_setting_find("") && !sd_setting_find("threshol") && !sd_setting_find("thresholds"));
}

static void analyse_stays_inside_the_room_that_the_header_asks_for(void) {
    const sd_config config = configured(SD_PRESET_DEFAULT);
    sd_analyser *analyser = malloc(sizeof *analyser);
    sd_analyser_init(analyser);
    assert(sd_analyse(analyser, &config, NULL, 0, NULL, NULL) == 0);
    size_t total = 0, frames = 0;
    for (size_t count = 1; count < 12 * SD_HOP_SAMPLES; total += count, count += 17) {
        int16_t *samples = calloc(count, sizeof *samples);
        sd_evidence *evidence = malloc((count / SD_HOP_SAMPLES + 1) * sizeof *evidence);
        sd_stages *stages = malloc((count / SD_HOP_SAMPLES + 1) * sizeof *stages);
        frames += sd_analyse(analyser, &config, samples, count, evidence, stages);
        free(samples);
        free(evidence);
        free(stages);
    }
    assert(frames == total / SD_HOP_SAMPLES - 1);
    free(analyser);
}

/* Each setting is at one end of its range, and the evidence flickers. */
static uint32_t events_at_a_corner(sd_preset preset) {
    sd_config config;
    for (const sd_setting *row = sd_setting_table; row < sd_setting_table + SD_SETTING_COUNT;
         row++) {
        sd_setting_set(&config.settings, row, rand() % 3 ? row->minimum : row->maximum);
    }
    sd_setting_set(&config.settings, sd_setting_find("loud_margin_db"), 7);
    assert(sd_configure(&config, &config.settings, preset, NULL) == SD_OK);
    static sd_evidence evidence[1000];
    for (int i = 0; i < 1000; i++) {
        evidence[i].level_db = rand() % 2 ? -150.0f : 3.0f;
        evidence[i].a_power = (float)(rand() % 2);
        evidence[i].sweep.score = rand() % 100 ? 0 : 1024;
    }
    sd_decider *decider = malloc(sizeof *decider);
    sd_events events;
    uint32_t total = 0;
    sd_decider_init(decider);
    for (size_t done = 0; done < 1000; total += events.count) {
        done += sd_decide(decider, &config, evidence + done, 1000 - done, &events, NULL);
        assert(events.count <= SD_MAX_EVENTS);
    }
    sd_finish(decider, &config, &events);
    assert(events.count <= SD_MAX_EVENTS);
    free(decider);
    return total;
}

static void short_or_misaligned_bytes_are_no_model(void) {
    const uint32_t words[] = {SD_MODEL_MAGIC, SD_MODEL_MAGIC};
    sd_model model;
    assert(sd_model_load(&model, NULL, 0) == SD_ERR_NOT_A_MODEL);
    assert(sd_model_load(&model, (const char *)words + 1, 7) == SD_ERR_NOT_A_MODEL);
    assert(sd_model_load(&model, words, sizeof words) == SD_ERR_MODEL_DAMAGED);
}

int main(void) {
    assert(sd_crc32(sd_crc32(0, "1234", 4), "56789", 5) == 0xCBF43926u);
    a_refused_setting_changes_nothing();
    analyse_stays_inside_the_room_that_the_header_asks_for();
    short_or_misaligned_bytes_are_no_model();
    uint32_t events = 0;
    for (int corner = 0; corner < 400; corner++) {
        events += events_at_a_corner(corner % 4 ? SD_PRESET_DEFAULT : SD_PRESET_V3);
    }
    assert(events > 1000);
    return 0;
}
