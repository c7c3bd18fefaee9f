/* A libFuzzer target. Each line of the input is a step, chosen by its first byte: a serial command,
 * a station's reply, damage to storage, audio, the passing of time, or a restart.
 * Beside memory errors, it fails if the sensor says anything that starts like JSON and is not. */
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "rig.h"

static void check_output(const char *text, uint32_t size) {
    if (size && text[0] == '{' && !ss_json_parse(text, size).at) {
        abort();
    }
}

static void reply(int32_t status, const uint8_t *bytes, size_t size) {
    if (rig.request) {
        rig.reply_size = size < SS_MAX_DATA_BYTES ? (uint32_t)size : SS_MAX_DATA_BYTES;
        memcpy(rig.request->reply, bytes, rig.reply_size);
        rig.status = status;
    }
}

static void overwrite(rig_file *file, const uint8_t *bytes, size_t size) {
    if (file) {
        memcpy(file->bytes, bytes, size);
        file->size = (uint32_t)size;
    }
}

static void play(ss_sensor *sensor, const uint8_t *bytes, size_t size) {
    int32_t words[1000];
    for (size_t i = 0; i < 1000; i++) {
        words[i] = size ? (int32_t)(bytes[i % size] * 0x01010101u) : 0;
    }
    ss_capture_i2s(sensor, words, 1000);
}

static ss_sensor *step(ss_sensor *sensor, uint8_t kind, const uint8_t *bytes, size_t size) {
    switch (kind) {
    case '>':
        ss_serial(sensor, bytes, size);
        ss_serial(sensor, "\n", 1);
        break;
    case '<':
        reply(200, bytes, size);
        break;
    case '!':
        reply(size ? 300 + bytes[0] : SS_HTTP_UNREACHABLE, bytes, size);
        break;
    case 'a':
        play(sensor, bytes, size);
        break;
    case 'l':
        ss_lose(sensor, size ? (uint32_t)bytes[0] << size % 25 : 1);
        break;
    case 't':
        rig.uptime_ms += 1000 * size;
        break;
    case 'S':
    case 'L':
        overwrite(rig_open(rig.blobs, 2, kind == 'S' ? "settings" : "state"), bytes, size);
        break;
    case 'E':
    case 'C':
        overwrite(rig_open(rig.files, RIG_FILES, kind == 'E' ? "e1-00000001" : "c1-00000001"),
                  bytes, size);
        break;
    case 'r':
        return rig_start(NULL, 0);
    }
    return sensor;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rig_erase();
    rig.random = 0;
    rig.on_output = check_output;
    ss_sensor *sensor = rig_start(NULL, 0);
    for (const uint8_t *end = data + size; data < end;) {
        const uint8_t *newline = memchr(data + 1, '\n', (size_t)(end - data - 1));
        const uint8_t *stop = newline ? newline : end;
        sensor = step(sensor, *data, data + 1, (size_t)(stop - data - 1));
        ss_poll(sensor);
        ss_poll(sensor);
        data = newline ? newline + 1 : end;
    }
    ss_serial(sensor, "\nstatus\nsettings\npull\n", 22);
    return 0;
}

/* The real one would take most of each run's time. */
sd_status sd_self_test(sd_analyser *scratch) {
    (void)scratch;
    return SD_OK;
}
