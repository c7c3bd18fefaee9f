#include <string.h>

#include "sensor.h"

enum { CLIP_SAMPLES = 10 * SD_RATE_HZ, PRE_ROLL_SAMPLES = 2 * SD_RATE_HZ };

bool ss_clip_is_open(const ss_sensor *sensor) {
    return sensor->clip.kind != SS_CLIP_NONE;
}

static uint32_t bytes_written(const ss_clip *clip) {
    return (uint32_t)(clip->written - clip->start) * (uint32_t)sizeof(int16_t);
}

static uint64_t aligned_down(uint64_t sample) {
    return sample - sample % SS_BATCH_SAMPLES;
}

static uint64_t before(uint64_t sample, uint32_t count) {
    return sample - ss_least(sample, count);
}

static void begin(ss_sensor *sensor, ss_clip_kind kind, uint64_t from, uint32_t samples) {
    ss_clip *clip = &sensor->clip;
    const uint64_t oldest = sensor->listener.ring.oldest;
    memset(clip, 0, sizeof *clip);
    clip->kind = kind;
    clip->start = aligned_down(aligned_down(from) < oldest ? oldest + SS_BATCH_SAMPLES - 1 : from);
    clip->written = clip->start;
    clip->end = clip->start + samples;
    clip->first_frame = clip->start / SD_HOP_SAMPLES + sensor->config.context_frames;
    if (clip->first_frame < sensor->detector.decider.frames) {
        clip->first_frame = sensor->detector.decider.frames;
    }
}

bool ss_clip_give_up(ss_sensor *sensor) {
    ss_clip *clip = &sensor->clip;
    if (!ss_clip_is_open(sensor) || clip->failed) {
        return false;
    }
    ss_spool_abandon_clip(sensor, bytes_written(clip));
    clip->failed = true;
    return true;
}

static void make_room(ss_sensor *sensor) {
    const ss_clip *clip = &sensor->clip;
    if (!clip->failed && !ss_spool_make_room(sensor, SS_PIECE_SAMPLES * sizeof(int16_t),
                                             clip->kind != SS_CLIP_OTHER)) {
        ss_clip_give_up(sensor);
    }
}

static void extend(ss_sensor *sensor, const void *bytes, uint32_t size, bool last) {
    const ss_clip *clip = &sensor->clip;
    if (!clip->failed && !ss_spool_extend_clip(sensor, bytes_written(clip), bytes, size, last)) {
        ss_clip_give_up(sensor);
    }
}

static void describe(ss_sensor *sensor) {
    const ss_clip *clip = &sensor->clip;
    const uint64_t origin = sensor->listener.origin;
    ss_text text = ss_text_in(sensor->scratch, sizeof sensor->scratch);
    ss_put(&text, "{");
    ss_key_uint(&text, "version", SS_PROTOCOL_VERSION);
    ss_key_id(&text, sensor, clip->request ? "r" : "",
              origin + (clip->request ? clip->start : clip->event_start));
    ss_put_place(&text, sensor, "start_s", origin + clip->start);
    ss_key_uint_or_null(&text, "request", clip->request);
    ss_key_uint(&text, "samples", clip->end - clip->start);
    ss_key_checksum(&text, "audio_checksum", clip->audio_checksum);
    ss_key_model(&text, sensor);
    ss_key_uint(&text, "first_frame", clip->first_frame - clip->start / SD_HOP_SAMPLES);
    ss_key_uint(&text, "frames", clip->frames);
    ss_key_checksum(&text, "evidence_checksum", clip->evidence_checksum);
    ss_key_raw(&text, "settings", "{");
    ss_put_detector_settings(&text, &sensor->config.settings);
    ss_put(&text, "}}");
    const uint32_t length = text.size;
    ss_put_bytes(&text, (const char *)&length, sizeof length);
    extend(sensor, text.bytes, text.size, true);
}

static void complete(ss_sensor *sensor) {
    ss_clip *clip = &sensor->clip;
    make_room(sensor);
    describe(sensor);
    clip->kind = SS_CLIP_NONE;
    if (clip->failed) {
        sensor->ledger.lost_clips++;
        ss_save_ledger(sensor);
    }
}

static uint64_t backlog(const ss_sensor *sensor) {
    const ss_clip *clip = &sensor->clip;
    return ss_clip_is_open(sensor) ? ss_least(clip->end, ss_samples_fed(sensor)) - clip->written
                                   : 0;
}

static void write_piece(ss_sensor *sensor) {
    ss_clip *clip = &sensor->clip;
    const uint32_t count = (uint32_t)ss_least(backlog(sensor), SS_PIECE_SAMPLES);
    const int16_t *samples = ss_ring_read(&sensor->listener.ring, clip->written, count);
    const uint32_t size = count * (uint32_t)sizeof *samples;
    make_room(sensor);
    extend(sensor, samples, size, false);
    clip->audio_checksum = sd_crc32(clip->audio_checksum, samples, size);
    clip->written += count;
}

static bool complete_if_ready(ss_sensor *sensor) {
    const ss_clip *clip = &sensor->clip;
    const bool ready = ss_clip_is_open(sensor) && clip->claimed && clip->written == clip->end;
    if (ready) {
        complete(sensor);
    }
    return ready;
}

void ss_clip_make_way(void *context, uint64_t kept) {
    ss_sensor *sensor = context;
    while (backlog(sensor) && sensor->clip.written < kept) {
        write_piece(sensor);
    }
    complete_if_ready(sensor);
}

bool ss_clip_poll(ss_sensor *sensor) {
    const uint64_t waiting = backlog(sensor);
    if (waiting >= SS_PIECE_SAMPLES || (waiting && ss_samples_fed(sensor) >= sensor->clip.end)) {
        write_piece(sensor);
        return true;
    }
    return complete_if_ready(sensor);
}

void ss_clip_cut(ss_sensor *sensor) {
    ss_clip *clip = &sensor->clip;
    if (!clip->claimed) {
        ss_clip_give_up(sensor);
        clip->kind = SS_CLIP_NONE;
        return;
    }
    clip->end = ss_least(clip->end, ss_samples_fed(sensor));
    while (backlog(sensor)) {
        write_piece(sensor);
    }
    complete_if_ready(sensor);
}

static bool wants(const ss_sensor *sensor, ss_clip_kind kind) {
    const char *clips = sensor->preferences.clips;
    return !sensor->storage_newer && ss_spool_serves_station(sensor) &&
           (!strcmp(clips, "all") || (kind == SS_CLIP_SIREN && !strcmp(clips, "sirens")));
}

static void begin_for(ss_sensor *sensor, ss_clip_kind kind, const sd_gate *gate) {
    const uint64_t start = gate->start_frame * SD_HOP_SAMPLES;
    if (wants(sensor, kind)) {
        ss_clip_cut(sensor);
        begin(sensor, kind, before(start, PRE_ROLL_SAMPLES), CLIP_SAMPLES);
        sensor->clip.event_start = start;
    }
}

static bool may_be_claimed(const ss_clip *clip, const sd_decider *decider) {
    const sd_gate *gate = clip->kind == SS_CLIP_SIREN ? &decider->siren.gate : &decider->loud.gate;
    for (int i = 0; clip->kind == SS_CLIP_OTHER && i < decider->waiting_count; i++) {
        if (decider->waiting[i].start_sample == clip->event_start) {
            return true;
        }
    }
    return gate->open && gate->start_frame * SD_HOP_SAMPLES == clip->event_start;
}

/* Loud gates open at every door slam, so their clips wait for confirmation, to spare the flash. */
static void follow_gates(ss_sensor *sensor) {
    const sd_decider *decider = &sensor->detector.decider;
    const sd_gate *siren = &decider->siren.gate, *loud = &decider->loud.gate;
    const ss_clip *clip = &sensor->clip;
    const uint64_t frame = decider->frames - 1;
    const bool busy = ss_clip_is_open(sensor) && clip->claimed;
    if (siren->open && siren->active_frames == 1 && siren->last_active_frame == frame) {
        if (clip->kind != SS_CLIP_REQUESTED) {
            begin_for(sensor, SS_CLIP_SIREN, siren);
        }
    } else if (loud->open && loud->confirmed && !siren->open && !busy &&
               decider->loud.event.confirmed_sample == (frame + 2) * SD_HOP_SAMPLES) {
        begin_for(sensor, SS_CLIP_OTHER, loud);
    }
}

void ss_clip_follow(ss_sensor *sensor, const sd_evidence *evidence, const sd_events *events) {
    ss_clip *clip = &sensor->clip;
    const uint64_t frame = sensor->detector.decider.frames - 1;
    if (ss_clip_is_open(sensor) && frame >= clip->first_frame &&
        frame * SD_HOP_SAMPLES + SD_FRAME_SAMPLES <= clip->end) {
        clip->evidence_checksum = sd_crc32(clip->evidence_checksum, evidence, sizeof *evidence);
        clip->frames++;
    }
    ss_clip_claim(sensor, events);
    if (ss_clip_is_open(sensor) && !clip->claimed &&
        !may_be_claimed(clip, &sensor->detector.decider)) {
        ss_clip_cut(sensor);
    }
    follow_gates(sensor);
    ss_clip_claim(sensor, events); /* a gate can open and be confirmed in one frame */
}

void ss_clip_claim(ss_sensor *sensor, const sd_events *events) {
    ss_clip *clip = &sensor->clip;
    for (uint32_t i = 0; i < events->count; i++) {
        const sd_event *event = &events->items[i];
        clip->claimed |= clip->kind == (event->siren ? SS_CLIP_SIREN : SS_CLIP_OTHER) &&
                         clip->event_start == event->start_sample;
    }
}

bool ss_clip_request(ss_sensor *sensor, uint32_t request, uint32_t seconds) {
    ss_clip *clip = &sensor->clip;
    const bool busy = ss_clip_is_open(sensor) && (clip->claimed || clip->kind == SS_CLIP_SIREN);
    if (busy || !ss_is_hearing(sensor) || sensor->listener.catching_up || sensor->storage_newer) {
        return false;
    }
    ss_clip_cut(sensor);
    begin(sensor, SS_CLIP_REQUESTED, ss_samples_fed(sensor), seconds * SD_RATE_HZ);
    clip->request = request;
    clip->claimed = true;
    return true;
}
