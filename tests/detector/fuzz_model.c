/* For libFuzzer: repairs a model file's checksum, and runs whatever loads at two vector widths. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dispatch.h"

enum { FRAMES = 26, SAMPLES = (FRAMES + 1) * SD_HOP_SAMPLES };

static unsigned long loaded;

static void run(const sd_model *model) {
    static int16_t samples[SAMPLES];
    static sd_analyser narrow, wide;
    static sd_decider decider;
    for (uint32_t i = 0; !loaded && i < SAMPLES; i++) {
        samples[i] = (int16_t)(i * i * 3 % 65536 - 32768);
    }
    sd_config config;
    sd_settings_default(&config.settings, SD_PRESET_DEFAULT, model);
    assert(sd_configure(&config, &config.settings, SD_PRESET_DEFAULT, model) == SD_OK);
    sd_evidence evidence[2][FRAMES];
    sd_analyser_init(&narrow);
    sd_analyser_init(&wide);
    sd_analyse_1(&narrow, &config, samples, SAMPLES, evidence[0], NULL);
    sd_analyse(&wide, &config, samples, SAMPLES, evidence[1], NULL);
    assert(!memcmp(evidence[0], evidence[1], sizeof evidence[0]));
    assert(!memcmp(narrow.rows, wide.rows, sizeof narrow.rows));

    /* The sanitizer cannot see a write from one field of a struct into the next. */
    static const int16_t untouched[SD_NET_ROWS_SIZE];
    const size_t used = model->net.rows_end;
    assert(used <= SD_NET_ROWS_SIZE);
    assert(!memcmp(narrow.rows + used, untouched, (SD_NET_ROWS_SIZE - used) * sizeof *untouched));
    static const int16_t no_features[SD_FEATURES];
    assert(!memcmp(wide.features, no_features, sizeof no_features)); /* it follows net_output */

    sd_events events;
    sd_decider_init(&decider);
    sd_decide(&decider, &config, evidence[0], FRAMES, &events, NULL);
    assert(decider.score >= 0.0f && decider.score <= 1.0f);
    sd_finish(&decider, &config, &events);
    loaded++;
}

static void try_file(const uint8_t *bytes, size_t size) {
    void *file = memcpy(malloc(size), bytes, size);
    sd_model_header *header = file;
    const size_t skipped = offsetof(sd_model_header, label);
    if (size >= sizeof *header && header->size >= skipped && header->size <= size) {
        header->checksum = sd_crc32(0, (uint8_t *)file + skipped, header->size - skipped);
    }
    sd_model model;
    if (sd_model_load(&model, file, size) == SD_OK) {
        run(&model);
    }
    free(file);
}

/* A changed shape nearly always needs another number of weights. So the input is also read as two
 * layer counts and bare shapes, around which a file of the right length is built. */
static void try_shapes(const uint8_t *bytes, size_t size) {
    static uint8_t file[SD_MAX_MODEL_BYTES];
    if (size < 2 || size < 2 + (size_t)(bytes[0] + bytes[1]) * sizeof(sd_layer_shape)) {
        return;
    }
    sd_model_header header = {SD_MODEL_MAGIC, SD_MODEL_VERSION, 0, 0,         "x", 0,
                              bytes[0],       bytes[1],         1, INT16_MIN, 0};
    memcpy(file + sizeof header, &sd_siren_front_end, sizeof sd_siren_front_end);
    size_t end = sizeof header + sizeof sd_siren_front_end, inputs = 2;
    for (int i = 0; i < bytes[0] + bytes[1]; i++) {
        const sd_layer_shape *shape = (const sd_layer_shape *)(bytes + 2) + i;
        const size_t terms = (i == bytes[0] ? 2 : inputs) * shape->time_taps * shape->band_taps;
        const size_t length = sizeof *shape + shape->channels * (4 + 2 * terms);
        if (length > sizeof file - end) {
            return;
        }
        memset(file + end, 0x11 * i + 1, length);
        memcpy(file + end, shape, sizeof *shape);
        end += length;
        inputs = shape->channels;
    }
    header.size = (uint32_t)end;
    memcpy(file, &header, sizeof header);
    try_file(file, end);
}

__attribute__((destructor)) static void report(void) {
    printf("%lu\n", loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    try_file(bytes, size);
    try_shapes(bytes, size);
    return 0;
}
