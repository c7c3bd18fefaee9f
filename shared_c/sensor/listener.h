/* Runs audio through the health check, the ring and the detector, and knows when it was heard. */
#ifndef SS_LISTENER_H
#define SS_LISTENER_H

#include "microphone.h"
#include "ring.h"
#include "siren_sensor.h"

enum { SS_BATCH_SAMPLES = SD_ALIGN_FRAMES * SD_HOP_SAMPLES };

/* Positions count from the stream's start. The detector's own samples count from `origin`. */
typedef struct {
    uint64_t position;
    uint64_t origin;
    uint64_t heard_from; /* the start of the span that is not yet in the spool */
    uint64_t flicker_paid_until;
    uint64_t settled;
    uint64_t polled_position;
    uint64_t polled_ms; /* when the position last moved */
    uint32_t idle_polls;
    uint32_t warm_samples;
    uint32_t bridged_samples; /* since the last verdict */
    uint32_t silent_verdicts;
    const sd_evidence *given; /* of the audio being fed, if the host has analysed it */
    ss_ring ring;
    ss_dc_filter dc;
    ss_health_tally tally;
    ss_health health;
    bool running;     /* or else audio is only counted */
    bool catching_up; /* up to `settled`, with no effect outside the detector */
    bool right_slot;
    bool just_switched; /* the step from one slot to the other would pass for sound */
    sd_evidence evidence[SD_ALIGN_FRAMES + 1];
} ss_listener;

/* Stopping ends open events, the clip and the heard span. Starting takes a fresh detector. */
void ss_listener_stop(ss_sensor *sensor);
void ss_listener_start(ss_sensor *sensor);

void ss_listener_poll(ss_sensor *sensor);

/* The number of samples that the detector has had. */
uint64_t ss_samples_fed(const ss_sensor *sensor);

/* Whether what the detector says now can be trusted. */
bool ss_is_hearing(const ss_sensor *sensor);
bool ss_siren_is_on(const ss_sensor *sensor);

#endif
