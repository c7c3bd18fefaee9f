/* A whole sensor on the tests' in-memory port. It hears I2S words, keeps clips, and delivers to a
 * station and a broker that accept everything. */
#include <string.h>

#include "../../shared_c/sensor/sensor.h"
#include "../../tests/sensor/rig.h"
#include "subject.h"

static const char SET_UP[] =
    "time 1798977600000\n"
    "set {\"station\":\"http://station.test\",\"token\":\"t\",\"mqtt\":\"mqtt://broker.test\","
    "\"events\":\"all\"}\n";
static const char ACCEPTED[] = "{\"ok\":true}";

static ss_sensor *sensor;
static uint32_t sirens;

uint32_t subject_start(const job_input *job) {
    sensor = rig_start(job->model_words, job->header.model_size);
    ss_serial(sensor, SET_UP, sizeof SET_UP - 1);
    const sd_status status = sd_configure(&sensor->config, &job->header.settings, SD_PRESET_DEFAULT,
                                          sensor->config.model);
    const bool ready = status == SD_OK && sensor->self_test_passed && sensor->config.model &&
                       sensor->preferences.station[0];
    return ready ? sizeof(ss_memory) + SS_MIN_RING_SAMPLES * sizeof(int16_t) : 0;
}

uint32_t subject_hop(const int16_t *samples) {
    static int32_t words[SD_HOP_SAMPLES];
    for (int i = 0; i < SD_HOP_SAMPLES; i++) {
        words[i] = samples[i] * 65536;
    }
    if (rig.request) {
        memcpy(rig.request->reply, ACCEPTED, sizeof ACCEPTED - 1);
        rig.reply_size = sizeof ACCEPTED - 1;
        rig.status = 200;
    }
    rig.uptime_ms += 1000 * SD_HOP_SAMPLES / SD_RATE_HZ;
    const bool was_on = ss_siren_is_on(sensor);
    ss_capture_i2s(sensor, words, SD_HOP_SAMPLES);
    ss_poll(sensor);
    sirens += was_on && !ss_siren_is_on(sensor);
    return sirens;
}
