/* Records one clip at a time, from the ring to the spool.
 *
 * A clip begins as soon as a gate opens, while its pre-roll is still in the ring, and is thrown
 * away unless an event claims it. Only a claimed clip gets the description that lets it leave. */
#ifndef SS_CLIP_H
#define SS_CLIP_H

#include "siren_sensor.h"

enum { SS_MAX_RECORDING_S = 60 };

typedef enum { SS_CLIP_NONE, SS_CLIP_SIREN, SS_CLIP_OTHER, SS_CLIP_REQUESTED } ss_clip_kind;

/* Samples and frames are the detector's. */
typedef struct {
    uint64_t event_start;
    uint64_t start;
    uint64_t written;
    uint64_t end;
    uint64_t first_frame; /* of the evidence checksum */
    uint32_t frames;
    uint32_t evidence_checksum;
    uint32_t audio_checksum;
    uint32_t request;
    ss_clip_kind kind;
    bool claimed;
    bool failed; /* its file is gone; the loss counts if an event claims it */
} ss_clip;

/* After each frame is decided. */
void ss_clip_follow(ss_sensor *sensor, const sd_evidence *evidence, const sd_events *events);
void ss_clip_claim(ss_sensor *sensor, const sd_events *events);

/* Returns false if it cannot begin now. */
bool ss_clip_request(ss_sensor *sensor, uint32_t request, uint32_t seconds);

/* An ss_ring_warning. It writes only what is about to leave the ring. The rest is left to the poll,
 * so that audio that has queued up is not held up further by the pre-roll. */
void ss_clip_make_way(void *context, uint64_t kept);
bool ss_clip_poll(ss_sensor *sensor);

/* Ends the clip with the audio that there is. */
void ss_clip_cut(ss_sensor *sensor);

/* Frees its space. Returns false if it had none. */
bool ss_clip_give_up(ss_sensor *sensor);

bool ss_clip_is_open(const ss_sensor *sensor);

#endif
