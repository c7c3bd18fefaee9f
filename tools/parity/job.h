/* What a program under test is asked to run. job.py writes it.
 *
 * A job is this header, the model's bytes, and pieces of audio: a 32-bit count, then the samples.
 * An empty piece ends it. */
#ifndef JOB_H
#define JOB_H

#include "pipe.h"
#include "siren_detector.h"

enum { PIECE_SAMPLES = 65536, JOB_CHUNKS = 8 };

typedef struct {
    uint64_t first_frame;        /* as if the detector had run for this long */
    uint32_t chunks[JOB_CHUNKS]; /* samples in each call, over and over */
    uint32_t preset;
    uint32_t model_size;
    sd_settings settings;
} job_header;

typedef struct {
    job_header header;
    uint32_t model_words[SD_MAX_MODEL_BYTES / 4];
    int16_t samples[PIECE_SAMPLES];
    uint32_t sample_count;
} job_input;

static inline bool read_job(job_input *job) {
    /* Without the header's trailing padding, which depends on the target. */
    return pipe_read(&job->header, offsetof(job_header, settings) + sizeof(sd_settings)) &&
           job->header.model_size <= sizeof job->model_words &&
           pipe_read(job->model_words, job->header.model_size);
}

static inline bool read_piece(job_input *job) {
    return pipe_read(&job->sample_count, sizeof job->sample_count) && job->sample_count &&
           job->sample_count <= PIECE_SAMPLES &&
           pipe_read(job->samples, job->sample_count * sizeof *job->samples);
}

static inline bool configure(const job_input *job, sd_model *model, sd_config *config) {
    const job_header *header = &job->header;
    if (header->model_size && sd_model_load(model, job->model_words, header->model_size) != SD_OK) {
        return false;
    }
    return sd_configure(config, &header->settings, (sd_preset)header->preset,
                        header->model_size ? model : NULL) == SD_OK;
}

#endif
