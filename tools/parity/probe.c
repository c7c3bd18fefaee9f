/* Runs jobs through the detector and writes out every stage. targets.py reads the replies.
 *
 * It starts with the self-test's status. A reply is a run of blocks, each a 32-bit size and bytes:
 * stages, evidence, verdicts, events, and the rows that the networks' layers hold. */
#include <string.h>

#include "job.h"

enum { PIECE_FRAMES = PIECE_SAMPLES / SD_HOP_SAMPLES + 1 };

static job_input job;
static sd_model model;
static sd_config config;
static sd_detector detector;

static sd_stages stages[PIECE_FRAMES];
static sd_evidence evidence[PIECE_FRAMES];
static sd_verdict verdicts[PIECE_FRAMES];
static sd_event found[PIECE_FRAMES * SD_MAX_EVENTS];
static size_t frames, found_count;

static void write_block(const void *bytes, size_t size) {
    const uint32_t prefix = (uint32_t)size;
    pipe_write(&prefix, sizeof prefix);
    pipe_write(bytes, size);
}

static void reply(void) {
    write_block(stages, frames * sizeof *stages);
    write_block(evidence, frames * sizeof *evidence);
    write_block(verdicts, frames * sizeof *verdicts);
    write_block(found, found_count * sizeof *found);
    write_block(detector.analyser.rows, sizeof detector.analyser.rows);
    frames = found_count = 0;
}

static void keep(const sd_events *events) {
    memcpy(found + found_count, events->items, events->count * sizeof *found);
    found_count += events->count;
}

static void run_chunk(const int16_t *samples, size_t count) {
    const size_t end = frames + sd_analyse(&detector.analyser, &config, samples, count,
                                           evidence + frames, stages + frames);
    while (frames < end) {
        sd_events events;
        frames += sd_decide(&detector.decider, &config, evidence + frames, end - frames, &events,
                            verdicts + frames);
        keep(&events);
    }
}

static void run_job(void) {
    sd_init(&detector);
    detector.analyser.frames = detector.decider.frames = job.header.first_frame;
    while (read_piece(&job)) {
        for (uint32_t done = 0, turn = 0; done < job.sample_count; turn++) {
            const uint32_t chunk = job.header.chunks[turn % JOB_CHUNKS];
            const uint32_t count =
                chunk < job.sample_count - done ? chunk : job.sample_count - done;
            run_chunk(job.samples + done, count);
            done += count;
        }
        reply();
    }
    sd_events events;
    sd_finish(&detector.decider, &config, &events);
    keep(&events);
    reply();
}

int main(void) {
    const int32_t self_test = sd_self_test(&detector.analyser);
    pipe_write(&self_test, sizeof self_test);
    while (read_job(&job)) {
        if (!configure(&job, &model, &config)) {
            return 1;
        }
        run_job();
    }
    return 0;
}
