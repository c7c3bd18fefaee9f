/* Lends the detector to audio that comes over the serial line, so that a host can compare bits. */
#ifndef SS_VERIFY_H
#define SS_VERIFY_H

#include "siren_sensor.h"
#include "text.h"

typedef struct {
    uint64_t touched_ms;
    uint32_t evidence_checksum;
    uint32_t audio_checksum;
    bool active;
} ss_verify;

void ss_verify_begin(ss_sensor *sensor, ss_text *reply);

/* These two only while `active`. At most SS_BATCH_SAMPLES at a time. */
void ss_verify_feed(ss_sensor *sensor, const int16_t *samples, size_t count, ss_text *reply);
void ss_verify_end(ss_sensor *sensor, ss_text *reply);

/* Goes back to listening if the host has gone away. */
void ss_verify_poll(ss_sensor *sensor);

#endif
