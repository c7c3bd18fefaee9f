/* A known answer, so that a build with other arithmetic is caught where it runs. */
#include "siren_detector.h"

enum { TEST_HOPS = 32, CHUNK_SAMPLES = 32 };

/* What sd_self_test_answer gives in a correct build. It changes when a stage does. */
#define KNOWN_ANSWER 0xC275A475u

uint32_t sd_self_test_answer(sd_analyser *scratch) {
    sd_config config;
    sd_settings_default(&config.settings, SD_PRESET_V3, NULL);
    sd_configure(&config, &config.settings, SD_PRESET_V3, NULL);
    sd_analyser_init(scratch);

    uint32_t crc = 0, noise = 1, phase = 0, rate = 3000;
    for (int chunk = 0; chunk < TEST_HOPS * SD_HOP_SAMPLES / CHUNK_SAMPLES; chunk++, rate += 9) {
        int16_t samples[CHUNK_SAMPLES];
        for (int n = 0; n < CHUNK_SAMPLES; n++) { /* a rising sawtooth in noise */
            noise = noise * 1664525u + 1013904223u;
            phase = (phase + rate) & 0xFFFF;
            samples[n] = (int16_t)((int32_t)(phase / 4 + (noise >> 21)) - 9216);
        }
        sd_evidence frame;
        if (sd_analyse(scratch, &config, samples, CHUNK_SAMPLES, &frame, NULL)) {
            crc = sd_crc32(crc, &frame, sizeof frame);
        }
    }
    return crc;
}

sd_status sd_self_test(sd_analyser *scratch) {
    return sd_self_test_answer(scratch) == KNOWN_ANSWER ? SD_OK : SD_ERR_SELF_TEST;
}
