/* Prints the sirens in raw 16 kHz int16 audio: listen street.raw */
#include <stdio.h>

#include "siren_detector.h"
#include "siren_model.h"

static sd_model model;
static sd_config config;
static sd_detector detector; /* too big for a task's stack */

static sd_status start(void) {
    sd_status status = sd_self_test(&detector.analyser);
    if (status == SD_OK) {
        status = sd_model_load(&model, siren_model, sizeof siren_model);
    }
    if (status == SD_OK) {
        sd_settings settings;
        sd_settings_default(&settings, SD_PRESET_DEFAULT, &model);
        status = sd_configure(&config, &settings, SD_PRESET_DEFAULT, &model);
    }
    sd_init(&detector);
    return status;
}

static void print_sirens(const sd_events *events) {
    for (uint32_t i = 0; i < events->count; i++) {
        const sd_event *event = &events->items[i];
        if (event->siren && event->ended) {
            printf("%s from %.3f to %.3f s\n", model.label,
                   (double)event->start_sample / SD_RATE_HZ,
                   (double)event->end_sample / SD_RATE_HZ);
        }
    }
}

int main(int argc, char **argv) {
    FILE *audio = argc == 2 ? fopen(argv[1], "rb") : NULL;
    const sd_status status = start();
    if (!audio || status != SD_OK) {
        fprintf(stderr, "%s\n", audio ? sd_status_text(status) : "name one readable file");
        return 1;
    }
    sd_events events;
    int16_t samples[SD_HOP_SAMPLES];
    size_t count;
    while ((count = fread(samples, sizeof *samples, SD_HOP_SAMPLES, audio)) > 0) {
        for (size_t done = 0; done < count;) {
            done += sd_push(&detector, &config, samples + done, count - done, &events);
            print_sirens(&events);
        }
    }
    sd_finish(&detector.decider, &config, &events);
    print_sirens(&events);
    return fclose(audio) != 0;
}
