/* Turns a stream of active and quiet frames into excursions.
 *
 * Active frames no more than max_gap_frames apart are one excursion. It is confirmed by its
 * min_active_frames'th active frame. It is a repeat if it starts within refractory_frames of the
 * end of the last confirmed one; with drop_repeats, a repeat is never confirmed. All-zero state is
 * a gate that has seen nothing. */
#ifndef SD_GATE_H
#define SD_GATE_H

#include "siren_detector.h"

enum { SD_GATE_OPENED = 1, SD_GATE_CONFIRMED = 2, SD_GATE_ENDED = 4 };

/* Returns the flags of what this frame did. Only a confirmed excursion is said to have ended. */
unsigned sd_gate_step(sd_gate *gate, const sd_gate_config *config, uint64_t frame, bool active);

/* Closes the gate after `frames` frames in all. An excursion that is still active runs to the end,
 * and no later one is dated back across this point. */
unsigned sd_gate_finish(sd_gate *gate, const sd_gate_config *config, uint64_t frames);

#endif
