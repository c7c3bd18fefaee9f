/* The siren detector: 16 kHz int16 samples in, events out.
 *
 *     sd_model_load(&model, bytes, size);
 *     sd_settings_default(&settings, SD_PRESET_DEFAULT, &model);
 *     sd_configure(&config, &settings, SD_PRESET_DEFAULT, &model);
 *     sd_init(&detector);
 *     used = sd_push(&detector, &config, samples, count, &events);   // again and again
 *     sd_finish(&detector.decider, &config, &events);                // when the audio ends
 *
 * The caller owns everything. State is plain data without pointers: copy it with memcpy, and the
 * copy goes on identically. Any chunking of the samples gives the same bits.
 *
 * Build without floating-point contraction (-ffp-contract=off), and call sd_self_test once. */
#ifndef SIREN_DETECTOR_H
#define SIREN_DETECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SD_RATE_HZ = 16000,
    SD_FRAME_SAMPLES = 512, /* frame k covers samples [256 k, 256 k + 512) */
    SD_HOP_SAMPLES = 256,
    SD_BINS = 257,
    SD_BANDS = 64,
    SD_FEATURES = 2 * SD_BANDS, /* per band: contrast with its neighbours, and their level */
    SD_STEP_FRAMES = 8,         /* the networks answer once a step, on its first frame */
    SD_ALIGN_FRAMES = 16,       /* evidence repeats if the audio moves by a multiple of this */
    SD_UNIT = 256,              /* the value 1.0 in features, activations and logits */
    SD_MAX_MODEL_BYTES = 83968,
    SD_NAME_BYTES = 24
};

typedef enum {
    SD_OK = 0,
    SD_ERR_SETTING = -1,       /* a setting is out of its range */
    SD_ERR_NOT_A_MODEL = -2,   /* wrong magic, or bytes not aligned to 4 */
    SD_ERR_MODEL_VERSION = -3, /* a format that this build does not know */
    SD_ERR_MODEL_DAMAGED = -4, /* truncated, wrong checksum or inconsistent */
    SD_ERR_MODEL_TOO_BIG = -5, /* past the limits on bytes, state, arithmetic or context */
    SD_ERR_SELF_TEST = -6      /* this build's arithmetic differs from the reference */
} sd_status;

/* A short sentence for a person. */
const char *sd_status_text(sd_status status);

/* CRC-32 as zlib computes it. Start from 0. */
uint32_t sd_crc32(uint32_t crc, const void *bytes, size_t size);

/* ---- Settings ---- */

/* sd_setting_table gives each field's unit, range, default and meaning, in this order. */
typedef struct {
    float floor_window_s;
    float floor_percentile;
    float loud_margin_db;
    float loud_min_active_s;
    float loud_max_gap_s;
    float refractory_s;
    float threshold;
    float release;
    float smoothing_s;
    float siren_min_active_s;
    float siren_max_gap_s;
    float onset_lag_s;
    float offset_lag_s;
    float sweep_salience_db;
    float sweep_min_tonal;
    float sweep_min_span_oct;
    float sweep_min_rate_oct_s;
    float sweep_min_periodicity;
    float calibration_db;
} sd_settings;

enum { SD_SETTING_COUNT = 19 };

typedef struct {
    const char *name;
    const char *unit;
    const char *meaning;
    float minimum;
    float maximum;
    float initial; /* a model may replace it */
    uint8_t offset;
} sd_setting;

extern const sd_setting sd_setting_table[SD_SETTING_COUNT];

/* Returns NULL if there is none of that name. */
const sd_setting *sd_setting_find(const char *name);
float sd_setting_get(const sd_settings *settings, const sd_setting *setting);
/* Refuses a value out of range, or NaN, and then changes nothing. */
sd_status sd_setting_set(sd_settings *settings, const sd_setting *setting, float value);

/* ---- Models ---- */

enum {
    SD_MODEL_MAGIC = 0x464D4453, /* "SDMF" */
    SD_MODEL_VERSION = 1,
    SD_BAND_WEIGHTS = 384,
    SD_MAX_LAYERS = 12,
    SD_MAX_TIME_TAPS = 8
};

/* The start of a model file; docs/formats.md has the rest. */
typedef struct {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t checksum; /* CRC-32 of the bytes from `label` up to `size` */
    char label[SD_NAME_BYTES];
    uint16_t setting_count;
    uint16_t scout_layers;
    uint16_t net_layers;
    uint16_t hold_steps;
    int16_t wake_logit;
    int16_t rest_logit;
} sd_model_header;

/* Each band is a weighted sum of consecutive bins; the bands' weights follow one another. */
typedef struct {
    uint8_t first_bin[SD_BANDS];
    uint8_t bin_count[SD_BANDS];
    uint16_t weights[SD_BAND_WEIGHTS]; /* 1/32768 */
} sd_front_end;

/* 18 bands to the octave from 340 Hz, used when there is no model. */
extern const sd_front_end sd_siren_front_end;

enum { SD_LAYER_RELU = 1, SD_LAYER_RESIDUAL = 2, SD_LAYER_POOL = 4 };

/* A convolution, causal in time and zero-padded over bands. docs/formats.md has the arithmetic. */
typedef struct {
    uint8_t channels; /* a multiple of 8 */
    uint8_t time_taps;
    uint8_t time_stride; /* 1, 2, 4 or 8 */
    uint8_t time_dilation;
    uint8_t band_taps;
    uint8_t band_stride;
    uint8_t shift;
    uint8_t flags;
} sd_layer_shape;

typedef struct {
    sd_layer_shape shape;
    const int32_t *biases;
    const int16_t *weights;
    uint16_t ring_offset; /* of this layer's recent input rows, in sd_analyser.rows */
    uint16_t row_size;    /* with padding */
    uint16_t pad_size;    /* before the first band */
    uint8_t ring_rows;
    uint8_t inputs;    /* channels */
    uint8_t positions; /* of the output, before pooling */
} sd_layer;

typedef struct {
    sd_layer layers[SD_MAX_LAYERS];
    uint16_t layer_count;
    uint16_t fast_layers; /* those whose input comes more often than once a step */
    uint16_t rows_begin;
    uint16_t rows_end;
    uint16_t context_frames;
    uint32_t step_cost; /* in multiply-adds: a whole step, then one row of each group of layers */
    uint32_t fast_cost;
    uint32_t slow_cost;
} sd_net;

typedef struct {
    char name[SD_NAME_BYTES];
    float value;
} sd_model_setting;

/* A checked view of a model file. The file's bytes must outlive it; they may stay in flash. */
typedef struct {
    const char *label; /* the class that it finds, such as "siren" */
    const sd_front_end *front_end;
    const sd_model_setting *settings;
    uint32_t size; /* bytes that the detector uses; the file may go on */
    uint32_t checksum;
    uint32_t context_frames;
    uint16_t setting_count;
    uint16_t hold_steps; /* how long `net` stays awake after the scout last called it */
    int16_t wake_logit;  /* the scout's threshold */
    int16_t rest_logit;  /* the lowest logit, also given while `net` sleeps */
    sd_net scout;        /* a much smaller network; with no layers, `net` never sleeps */
    sd_net net;
} sd_model;

/* `bytes` must be aligned to 4. On failure, `model` must not be used. */
sd_status sd_model_load(sd_model *model, const void *bytes, size_t size);

/* ---- Configuration ---- */

typedef enum {
    SD_PRESET_DEFAULT = 0, /* a siren is a stretch of high scores, loud or not */
    SD_PRESET_V3 = 1       /* a siren is a loud stretch with a high sweep score; takes no model */
} sd_preset;

typedef struct {
    uint32_t min_active_frames; /* counted, not spanned: two door slams are not a siren */
    uint32_t max_gap_frames;    /* a longer quiet stretch ends the excursion */
    uint32_t refractory_frames; /* from an excursion's end */
    uint32_t onset_lag_frames;  /* how late the input turns active */
    uint32_t offset_lag_frames; /* how late it turns quiet */
    bool drop_repeats;          /* rather than mark them */
} sd_gate_config;

/* Settings in the units that the stages use. Constant while a detector runs. */
typedef struct {
    sd_settings settings;
    const sd_model *model; /* NULL: decide on the sweep score */
    const sd_front_end *front_end;
    sd_gate_config loud_gate;
    sd_gate_config siren_gate;
    uint32_t context_frames; /* a frame's evidence depends on at most this many before it */
    uint16_t floor_entries;
    uint16_t floor_stride_frames;
    uint16_t floor_permille;
    uint16_t smoothing_steps;
    bool v3;
} sd_config;

/* The table's defaults, then those of the model, which may be NULL. */
void sd_settings_default(sd_settings *settings, sd_preset preset, const sd_model *model);

/* `model` may be NULL, and must otherwise outlive `config`. */
sd_status sd_configure(sd_config *config, const sd_settings *settings, sd_preset preset,
                       const sd_model *model);

/* ---- Analysis: samples to evidence ---- */

typedef enum { SD_PATH_WAIL = 0, SD_PATH_YELP = 1, SD_PATH_TWO_TONE = 2 } sd_sweep_path;

typedef enum {
    SD_TEST_TONAL = 0,
    SD_TEST_SPAN = 1,
    SD_TEST_RATE = 2,
    SD_TEST_PERIODICITY = 3
} sd_sweep_test;

/* The path that fits the last six seconds best, and that path's weakest test. */
typedef struct {
    uint16_t score; /* 1/1024. Half of what the test measured over what it needs, at most 1 */
    uint8_t path;
    uint8_t test;
} sd_sweep;

/* What one frame shows. It has no padding, so it can be compared and checksummed as bytes. */
typedef struct {
    float level_db;    /* dBFS from 94 Hz up; a full-scale sine is -3 */
    float a_power;     /* A-weighted mean square, of full scale */
    float pitch_hz;    /* the best fundamental, or 0 if the frame is not tonal */
    float salience_db; /* how far its harmonics stand out */
    sd_sweep sweep;
    int16_t logit; /* the network's latest answer, in SD_UNIT; 0 without a model */
    uint8_t awake; /* the network ran on this frame */
    uint8_t clipped;
} sd_evidence;

/* The inner stages of one frame, for plots, training and parity checks. */
typedef struct {
    float power[SD_BINS]; /* sums to the mean square, of full scale */
    float band_power[SD_BANDS];
    int16_t features[SD_FEATURES];
    int32_t scout_logit;
} sd_stages;

enum {
    SD_TRACK_FRAMES = 384,
    SD_RECENT_FRAMES = 32,
    SD_NET_ROWS_SIZE = 12288,
    SD_NET_MAX_ROW = 1024
};

typedef struct {
    uint8_t newest[SD_MAX_LAYERS];
    int16_t logit;
    uint8_t step_frames;
    bool answered;
} sd_net_state;

/* One frame's working space, kept here to spare a small task's stack. */
typedef struct {
    float fft[SD_FRAME_SAMPLES];
    float power[SD_BINS];
} sd_work;

typedef struct {
    uint64_t frames;
    sd_work work;
    int16_t samples[SD_FRAME_SAMPLES];
    int16_t rows[SD_NET_ROWS_SIZE];
    int16_t net_output[SD_NET_MAX_ROW];
    int16_t features[SD_FEATURES];
    int16_t recent_levels[SD_RECENT_FRAMES];
    int32_t recent_sum;
    uint8_t track[SD_TRACK_FRAMES];
    sd_sweep sweep;
    sd_net_state scout;
    sd_net_state net;
    uint16_t awake_steps;
    uint16_t sample_count;
} sd_analyser;

void sd_analyser_init(sd_analyser *analyser);

/* Takes all the samples and returns the number of frames that they completed: at most
 * count / SD_HOP_SAMPLES + 1. `evidence`, and `stages` unless it is NULL, need room for those.
 *
 * A fresh analyser that starts on a multiple of SD_ALIGN_FRAMES hops gives the same evidence as
 * the running one from its frame `config->context_frames` on. */
size_t sd_analyse(sd_analyser *analyser, const sd_config *config, const int16_t *samples,
                  size_t count, sd_evidence *evidence, sd_stages *stages);

/* ---- Decision: evidence to events ---- */

typedef struct {
    uint64_t start_sample;
    uint64_t end_sample; /* so far, until `ended` */
    uint64_t confirmed_sample;
    uint64_t active_samples;
    float score; /* 0 to 1 */
    float peak_margin_db;
    float laeq_db;  /* A-weighted dBFS plus `calibration_db` */
    float lamax_db; /* the same, with the 125 ms "fast" time weighting */
    sd_sweep sweep; /* the best during the event */
    bool siren;     /* or the model's class. Otherwise it was only loud */
    bool ended;     /* a siren is reported twice: when confirmed and when ended */
    bool clipped;
    bool repeat;
} sd_event;

enum { SD_MAX_EVENTS = 8 };

typedef struct {
    sd_event items[SD_MAX_EVENTS];
    uint32_t count;
} sd_events;

enum {
    SD_FLOOR_ENTRIES = 4000,
    SD_FLOOR_STEPS_PER_DB = 8,
    SD_FLOOR_LEVELS = 130 * SD_FLOOR_STEPS_PER_DB + 1, /* -130 to 0 dBFS */
    SD_MAX_SMOOTHING_STEPS = 32,
    SD_MAX_LAG_FRAMES = 256,
    SD_MAX_WAITING = 4 /* one more, and the oldest is reported though a siren may yet overlap it */
};

typedef struct {
    uint16_t window[SD_FLOOR_ENTRIES];
    uint16_t histogram[SD_FLOOR_LEVELS];
    uint16_t next;
    uint16_t count;
    uint16_t level; /* the percentile */
    uint16_t below; /* entries under it */
    uint16_t skip_frames;
} sd_floor;

typedef struct {
    uint64_t start_frame;
    uint64_t end_frame; /* so far; exclusive */
    uint64_t last_active_frame;
    uint64_t active_frames;
    uint64_t refractory_until_frame;
    uint64_t earliest_start_frame;
    bool open;
    bool confirmed;
    bool repeat;
} sd_gate;

typedef struct {
    float a_power;
    float fast_power;
    float margin_db;
} sd_loudness;

typedef struct {
    uint64_t next_frame;
    float energy;
    float energy_error;
    float fast_power;
    float margin_db;
    bool clipped;
} sd_tally;

/* A gate, and the event that it is gathering. */
typedef struct {
    sd_gate gate;
    sd_tally running; /* includes the gap that may yet end the event */
    sd_tally kept;
    sd_event event;
} sd_watch;

typedef struct {
    uint64_t frames;
    float level_db; /* these three describe the latest frame */
    float floor_db;
    float score;
    float fast_power;
    sd_floor floor;
    sd_loudness loudness[SD_MAX_LAG_FRAMES];
    bool clipped[SD_MAX_LAG_FRAMES];
    int16_t logits[SD_MAX_SMOOTHING_STEPS]; /* above the model's rest_logit */
    sd_watch loud;
    sd_watch siren;
    sd_event waiting[SD_MAX_WAITING]; /* loud candidates that a siren may yet overlap */
    uint64_t first_siren_frame;       /* of the sirens that reach past the loud candidate's start */
    uint8_t waiting_count;
} sd_decider;

/* What the decider made of one frame. */
typedef struct {
    float floor_db;
    float score;
} sd_verdict;

void sd_decider_init(sd_decider *decider);

/* Replaces `events`, and returns the number of frames that it took: it stops early when `events`
 * might overflow. Events come in the order in which they are settled. `verdicts` may be NULL. */
size_t sd_decide(sd_decider *decider, const sd_config *config, const sd_evidence *evidence,
                 size_t count, sd_events *events, sd_verdict *verdicts);

/* Ends whatever is open, at the end of the audio or before a gap in it. Replaces `events`. */
void sd_finish(sd_decider *decider, const sd_config *config, sd_events *events);

/* ---- Both halves ---- */

typedef struct {
    sd_analyser analyser;
    sd_decider decider;
} sd_detector;

void sd_init(sd_detector *detector);

/* Replaces `events`, and returns the number of samples that it took: it stops after a frame that
 * gave events. Call again with the rest. */
size_t sd_push(sd_detector *detector, const sd_config *config, const int16_t *samples, size_t count,
               sd_events *events);

/* Analyses a built-in signal and compares the evidence's bits with the reference. It fails in a
 * build that fuses or reorders arithmetic. `scratch` is overwritten. */
sd_status sd_self_test(sd_analyser *scratch);
uint32_t sd_self_test_answer(sd_analyser *scratch);

#ifdef __cplusplus
}
#endif

#endif
