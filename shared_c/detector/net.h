/* Runs an integer network over a stream of feature rows. */
#ifndef SD_NET_H
#define SD_NET_H

#include "lanes.h"
#include "siren_detector.h"

/* Forgets the past, as if the audio began now. Call on the first frame of a step. */
SD_STAGE void sd_net_reset(const sd_net *net, sd_net_state *state, sd_analyser *memory);

/* Takes one frame. On the first frame of a step, `state->logit` becomes the answer for the step
 * before: the slowest layers wait until then, so that no one frame bears the whole network. */
SD_STAGE void sd_net_push(const sd_net *net, sd_net_state *state, sd_analyser *memory,
                          const int16_t *features);

#endif
