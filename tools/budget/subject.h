/* What meter.c measures. */
#ifndef SUBJECT_H
#define SUBJECT_H

#include "job.h"

/* Returns the bytes of state that it needs, or 0 if it cannot start. */
uint32_t subject_start(const job_input *job);

/* Takes one hop of samples, and returns the number of sirens that have ended so far. */
uint32_t subject_hop(const int16_t *samples);

#endif
