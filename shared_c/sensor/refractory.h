/* Carries the refractory over a restart of the detector or of the board, so that a siren that
 * sounds across one is counted once.
 *
 * The ledger says when a siren was last heard, for as long as its refractory runs. Until the clock
 * says how long the board was off, it is taken to have restarted at once. */
#ifndef SS_REFRACTORY_H
#define SS_REFRACTORY_H

#include "siren_sensor.h"

typedef struct {
    int64_t siren_heard; /* the position at which one last was; negative before this stream */
    bool running;
    bool undated; /* it comes from the ledger, and the clock is not set yet */
} ss_refractory;

/* At the start, once the detector is configured. */
void ss_refractory_recall(ss_sensor *sensor);

/* Before each batch of audio. */
void ss_refractory_follow(ss_sensor *sensor);

/* At a siren's confirmation and at its end. It leaves the saving of the ledger to the caller. */
void ss_refractory_note(ss_sensor *sensor, const sd_event *siren);

/* Tells a fresh detector. */
void ss_refractory_apply(ss_sensor *sensor);

void ss_refractory_forget(ss_sensor *sensor);

#endif
