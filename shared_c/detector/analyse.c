/* Samples to evidence: cuts frames, and takes them through the stages a lane each. */
#include "bands.h"
#include "level.h"
#include "net.h"
#include "pitch.h"
#include "spectrum.h"
#include "sweep.h"
#include "tables.h"

static void follow_pitch(sd_analyser *analyser, const sd_settings *settings, int index,
                         sd_evidence *evidence) {
    const bool tonal = evidence->salience_db >= settings->sweep_salience_db;
    const int phase = (int)(analyser->frames % SD_ALIGN_FRAMES);
    const int kept = SD_TRACK_FRAMES - SD_ALIGN_FRAMES;
    analyser->track[kept + phase] = (uint8_t)(tonal ? index + 1 : 0);
    if (phase == SD_ALIGN_FRAMES - 1) {
        /* Moving the track in place would need memmove, and the networks' output row is idle. */
        uint8_t *copy = memcpy(analyser->net_output, analyser->track, SD_TRACK_FRAMES);
        analyser->sweep = sd_sweep_score(copy, settings);
        memcpy(analyser->track, copy + SD_ALIGN_FRAMES, SD_TRACK_FRAMES - SD_ALIGN_FRAMES);
    }
    evidence->pitch_hz = tonal ? sd_pitches_hz[index] : 0.0f;
    evidence->sweep = analyser->sweep;
}

/* The scout hears every frame and wakes the network, which then starts afresh. Nothing has to catch
 * up, and the answer depends on a bounded stretch of audio. */
static void run_model(sd_analyser *analyser, const sd_model *model, const int16_t *features,
                      sd_evidence *evidence) {
    const bool has_scout = model->scout.layer_count > 0;
    if (has_scout) {
        sd_net_push(&model->scout, &analyser->scout, analyser, features);
    }
    if (analyser->frames % SD_STEP_FRAMES == 0) {
        if (!has_scout ||
            (analyser->scout.answered && analyser->scout.logit >= model->wake_logit)) {
            if (!analyser->awake_steps) {
                sd_net_reset(&model->net, &analyser->net, analyser);
            }
            analyser->awake_steps = model->hold_steps;
        } else if (analyser->awake_steps) {
            analyser->awake_steps--;
        }
    }
    evidence->awake = analyser->awake_steps > 0;
    evidence->logit = model->rest_logit;
    if (evidence->awake) {
        sd_net_push(&model->net, &analyser->net, analyser, features);
        if (analyser->net.answered && analyser->net.logit > model->rest_logit) {
            evidence->logit = analyser->net.logit;
        }
    }
}

static void copy_lane(float *values, const vfloat *vectors, int count, int lane) {
    for (int i = 0; i < count; i++) {
        values[i] = SD_LANE(vectors[i], lane);
    }
}

static void analyse_frames(sd_analyser *analyser, const sd_config *config,
                           const int16_t *const *hops, int frames, const int16_t *upcoming,
                           sd_evidence *evidence, sd_stages *stages) {
#if SD_LANES == 1
    vfloat *fft = analyser->work.fft, *power = analyser->work.power;
    int16_t *features = analyser->features;
#else
    vfloat fft[SD_FRAME_SAMPLES], power[SD_BINS];
    int16_t features[SD_LANES * SD_FEATURES];
#endif
    const sd_model *model = config->model;
    vfloat *bands = fft; /* free again once the spectrum is done */
    sd_levels levels;
    sd_pitches pitches;
    sd_spectrum(hops, fft, power);
    sd_level(power, &levels);
    sd_pitch(power, &pitches);
    if (model || stages) {
        sd_band_power(config->front_end, power, bands);
        sd_features(analyser, bands, frames, features);
    }

    for (int lane = 0; lane < frames; lane++, analyser->frames++) {
        const int16_t *row = features + lane * SD_FEATURES;
        sd_evidence *frame = &evidence[lane];
        if (SD_LANES > 1 && upcoming) {
            sd_prefetch(upcoming + lane * SD_HOP_SAMPLES, SD_HOP_SAMPLES);
        }
        memset(frame, 0, sizeof *frame);
        frame->level_db = SD_LANE(levels.level_db, lane);
        frame->a_power = SD_LANE(levels.a_power, lane);
        frame->salience_db = SD_LANE(pitches.salience_db, lane);
        frame->clipped = sd_hop_clipped(hops[lane + 1]);
        follow_pitch(analyser, &config->settings, SD_LANE(pitches.index, lane), frame);
        if (model) {
            run_model(analyser, model, row, frame);
        }
        if (stages) {
            copy_lane(stages[lane].power, power, SD_BINS, lane);
            copy_lane(stages[lane].band_power, bands, SD_BANDS, lane);
            memcpy(stages[lane].features, row, sizeof stages[lane].features);
            stages[lane].scout_logit = analyser->scout.logit;
        }
    }
}

size_t sd_analyse(sd_analyser *analyser, const sd_config *config, const int16_t *samples,
                  size_t count, sd_evidence *evidence, sd_stages *stages) {
    size_t done = 0;
    while (count >= (size_t)(SD_FRAME_SAMPLES - analyser->sample_count)) {
        /* The first frame is completed in the analyser; later ones are read where they lie. */
        const size_t missing = (size_t)(SD_FRAME_SAMPLES - analyser->sample_count);
        memcpy(analyser->samples + analyser->sample_count, samples, missing * sizeof *samples);
        samples += missing;
        count -= missing;
        const int16_t *hops[SD_LANES + 1] = {analyser->samples, analyser->samples + SD_HOP_SAMPLES};
        int frames = 1;
        for (; frames < SD_LANES && count >= SD_HOP_SAMPLES; frames++) {
            hops[frames + 1] = samples;
            samples += SD_HOP_SAMPLES;
            count -= SD_HOP_SAMPLES;
        }
        for (int spare = frames; spare < SD_LANES; spare++) {
            hops[spare + 1] = hops[0];
        }
        const int16_t *upcoming = count >= SD_LANES * SD_HOP_SAMPLES ? samples : NULL;
        analyse_frames(analyser, config, hops, frames, upcoming, evidence + done,
                       stages ? stages + done : NULL);
        memcpy(analyser->samples, hops[frames], SD_HOP_SAMPLES * sizeof *samples);
        analyser->sample_count = SD_HOP_SAMPLES;
        done += (size_t)frames;
    }
    if (count) {
        memcpy(analyser->samples + analyser->sample_count, samples, count * sizeof *samples);
        analyser->sample_count = (uint16_t)(analyser->sample_count + count);
    }
    return done;
}
