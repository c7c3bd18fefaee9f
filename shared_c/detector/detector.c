/* Both halves together, a frame at a time. */
#include <string.h>

#include "siren_detector.h"

void sd_analyser_init(sd_analyser *analyser) {
    memset(analyser, 0, sizeof *analyser);
}

void sd_init(sd_detector *detector) {
    sd_analyser_init(&detector->analyser);
    sd_decider_init(&detector->decider);
}

size_t sd_push(sd_detector *detector, const sd_config *config, const int16_t *samples, size_t count,
               sd_events *events) {
    size_t done = 0;
    events->count = 0;
    while (done < count && !events->count) {
        const size_t missing = (size_t)(SD_FRAME_SAMPLES - detector->analyser.sample_count);
        const size_t taken = count - done < missing ? count - done : missing;
        sd_evidence frame;
        if (sd_analyse(&detector->analyser, config, samples + done, taken, &frame, NULL)) {
            sd_decide(&detector->decider, config, &frame, 1, events, NULL);
        }
        done += taken;
    }
    return done;
}

const char *sd_status_text(sd_status status) {
    switch (status) {
    case SD_OK:
        return "ok";
    case SD_ERR_SETTING:
        return "a setting is out of range";
    case SD_ERR_NOT_A_MODEL:
        return "not a model file";
    case SD_ERR_MODEL_VERSION:
        return "the model file has a format that this version does not know";
    case SD_ERR_MODEL_DAMAGED:
        return "the model file is damaged";
    case SD_ERR_MODEL_TOO_BIG:
        return "the model is too big for the chip";
    case SD_ERR_SELF_TEST:
        return "this build's arithmetic differs from the reference; use -ffp-contract=off and no "
               "fast-math";
    }
    return "unknown status";
}
