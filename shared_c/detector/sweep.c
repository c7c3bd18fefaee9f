/* Three paths measure the same four things. A path is as good as its weakest test. */
#include "sweep.h"

#include "tables.h"

enum {
    ONE = 1024,
    TESTS = 4,
    OCTAVE = SD_PITCHES_PER_OCTAVE,
    FIFTH = 21,
    GLIDE_STEP = 3,        /* the most that a wail moves in a frame */
    DROPOUT_FRAMES = 12,   /* the longest hole in one glide */
    TRAVEL_FRAMES = 8,     /* travel is measured over this, so that jitter does not add up */
    YELP_FRAMES = 192,     /* a few seconds hold enough cycles */
    SHORTEST_YELP = 4,     /* frames a cycle: 940 a minute */
    LONGEST_YELP = 32,     /* 117 a minute */
    NARROWEST_TONES = 5,   /* a ratio of 1.10 */
    WIDEST_TONES = 29,     /* 1.75 */
    SHORTEST_TONE = 8,     /* frames */
    ALTERNATIONS = 3,      /* that make a two-tone fully periodic */
    TWO_TONE_SPAN_GAIN = 4 /* its two notes lie much closer than a wail's ends */
};

/* In units of 1/ONE, indexed by sd_sweep_test. */
typedef struct {
    int32_t of[TESTS];
} measures;

static int distance(int a, int b) {
    return a > b ? a - b : b - a;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

static int32_t octaves_a_second(int steps, int frames) {
    return steps * (ONE * SD_RATE_HZ / SD_HOP_SAMPLES / OCTAVE) / frames;
}

typedef struct {
    int first_frame, last_frame, frames;
    int pitch, position, lowest, highest;
    int mark_frame, mark_position, rise, fall;
} glide;

/* The harmonic sum often slips by an octave or a fifth while the sound moves smoothly. */
static int step_without_slip(int step) {
    static const int8_t slips[] = {0, OCTAVE, FIFTH, OCTAVE + FIFTH};
    const int sign = step < 0 ? -1 : 1;
    for (size_t i = 0; i < sizeof slips; i++) {
        if (distance(sign * step, slips[i]) <= GLIDE_STEP) {
            return step - sign * slips[i];
        }
    }
    return step;
}

static void extend_glide(glide *run, int frame, int pitch, int step) {
    run->last_frame = frame;
    run->frames++;
    run->pitch = pitch;
    run->position += step;
    run->lowest = least(run->lowest, run->position);
    run->highest = -least(-run->highest, -run->position);
    if (frame - run->mark_frame >= TRAVEL_FRAMES) {
        const int moved = run->position - run->mark_position;
        *(moved > 0 ? &run->rise : &run->fall) += distance(moved, 0);
        run->mark_frame = frame;
        run->mark_position = run->position;
    }
}

static measures measure_wail(const uint8_t *track) {
    glide run = {0}, longest = {0};
    for (int frame = 0; frame < SD_TRACK_FRAMES; frame++) {
        if (!track[frame]) {
            continue;
        }
        const int hole = frame - run.last_frame, step = step_without_slip(track[frame] - run.pitch);
        if (run.frames && hole <= DROPOUT_FRAMES && distance(step, 0) <= GLIDE_STEP + hole / 2) {
            extend_glide(&run, frame, track[frame], step);
        } else if (!run.frames || hole > least(run.frames, DROPOUT_FRAMES)) {
            longest = run.frames > longest.frames ? run : longest;
            memset(&run, 0, sizeof run);
            run.first_frame = run.mark_frame = frame;
            extend_glide(&run, frame, track[frame], 0);
        }
    }
    run = run.frames > longest.frames ? run : longest;
    const int span = run.highest - run.lowest;
    const measures found = {{
        run.frames * ONE / SD_TRACK_FRAMES,
        span * ONE / OCTAVE,
        octaves_a_second(run.rise + run.fall, run.last_frame - run.first_frame + 1),
        least(run.rise, run.fall) * ONE / (span + 1), /* it comes back the way it went */
    }};
    return found;
}

/* `raised` is `recent` plus GLIDE_STEP, or far from every pitch where `recent` has none. */
static int count_repeats(const uint8_t *raised, const uint8_t *recent, int lag) {
    const uint8_t *earlier = recent - lag;
    uint8_t repeats = 0;
    SD_UNROLL for (int i = 0; i < YELP_FRAMES; i++) {
        repeats = (uint8_t)(repeats + ((uint8_t)(raised[i] - earlier[i]) <= 2 * GLIDE_STEP));
    }
    return repeats;
}

static int pitch_at_rank(const uint16_t *histogram, int rank) {
    int pitch = 1;
    while (pitch < SD_PITCHES && (rank -= histogram[pitch]) >= 0) {
        pitch++;
    }
    return pitch;
}

/* A yelp moves too fast to follow, but repeats after one cycle and not after half of one. */
static measures measure_yelp(const uint8_t *track, const uint16_t *histogram, int tonal) {
    const uint8_t *recent = track + SD_TRACK_FRAMES - YELP_FRAMES;
    uint8_t raised[YELP_FRAMES];
    for (int i = 0; i < YELP_FRAMES; i++) {
        raised[i] = (uint8_t)(recent[i] ? recent[i] + GLIDE_STEP : UINT8_MAX);
    }
    int repeats[LONGEST_YELP + 1], period = SHORTEST_YELP, contrast = 0;
    for (int lag = SHORTEST_YELP / 2; lag <= LONGEST_YELP; lag++) {
        repeats[lag] = count_repeats(raised, recent, lag);
        if (lag >= SHORTEST_YELP && repeats[lag] - repeats[lag / 2] > contrast) {
            contrast = repeats[lag] - repeats[lag / 2];
            period = lag;
        }
    }
    const int span = pitch_at_rank(histogram, tonal * 7 / 8) - pitch_at_rank(histogram, tonal / 8);
    const measures found = {{
        repeats[period] * ONE / YELP_FRAMES,
        span * ONE / OCTAVE,
        octaves_a_second(2 * span, period),
        contrast * ONE / (count_repeats(raised, recent, 0) + 1),
    }};
    return found;
}

static int frames_near(const uint16_t *histogram, int pitch) {
    return (pitch > 1 ? histogram[pitch - 1] : 0) + histogram[pitch] + histogram[pitch + 1];
}

/* The commonest pitch from `nearest` to `farthest` steps away from `other`. */
static int commonest(const uint16_t *histogram, int other, int nearest, int farthest) {
    int best = 1, most = -1;
    for (int pitch = 1; pitch <= SD_PITCHES; pitch++) {
        const int apart = distance(pitch, other), frames = frames_near(histogram, pitch);
        if (apart >= nearest && apart <= farthest && frames > most) {
            best = pitch;
            most = frames;
        }
    }
    return best;
}

/* Doppler moves both notes, so they are matched by ratio and alternation. */
static measures measure_two_tone(const uint8_t *track, const uint16_t *histogram, int tonal) {
    const int first = commonest(histogram, 0, 1, SD_PITCHES);
    const int second = commonest(histogram, first, NARROWEST_TONES, WIDEST_TONES);
    int sounding = 0, held = 0, settled = 0, notes = 0;
    for (int frame = 0; frame < SD_TRACK_FRAMES; frame++) {
        const int pitch = track[frame];
        const int note = distance(pitch, first) <= 1 ? 1 : distance(pitch, second) <= 1 ? 2 : 0;
        if (pitch && note) {
            held = note == sounding ? held + 1 : 1;
            sounding = note;
            if (held == SHORTEST_TONE && note != settled) {
                settled = note;
                notes++;
            }
        }
    }
    const int changes = notes ? notes - 1 : 0;
    const int span = distance(first, second) * TWO_TONE_SPAN_GAIN;
    const int frames = frames_near(histogram, first) + frames_near(histogram, second);
    const int purity = frames * ONE / tonal;
    const measures found = {{
        frames * ONE / SD_TRACK_FRAMES,
        span * ONE / OCTAVE,
        octaves_a_second(changes * span, SD_TRACK_FRAMES),
        purity * purity / ONE * least(changes, ALTERNATIONS) / ALTERNATIONS,
    }};
    return found;
}

static sd_sweep judge(measures found, const measures *needed, sd_sweep_path path) {
    sd_sweep sweep = {ONE, (uint8_t)path, 0};
    for (int test = 0; test < TESTS; test++) {
        const int32_t score = found.of[test] * (ONE / 2) / needed->of[test];
        if (score < sweep.score) {
            sweep.score = (uint16_t)score;
            sweep.test = (uint8_t)test;
        }
    }
    return sweep;
}

static sd_sweep better(sd_sweep a, sd_sweep b) {
    return b.score > a.score ? b : a;
}

sd_sweep sd_sweep_score(const uint8_t *track, const sd_settings *settings) {
    const measures needed = {{
        (int32_t)(settings->sweep_min_tonal * (float)ONE),
        (int32_t)(settings->sweep_min_span_oct * (float)ONE),
        (int32_t)(settings->sweep_min_rate_oct_s * (float)ONE),
        (int32_t)(settings->sweep_min_periodicity * (float)ONE),
    }};
    uint16_t tonal = 0;
    for (int frame = 0; frame < SD_TRACK_FRAMES; frame++) {
        tonal = (uint16_t)(tonal + (track[frame] != 0));
    }
    /* Most street audio ends here: too few tonal frames for any path to pass. */
    const int32_t tonal_score =
        tonal * ONE / SD_TRACK_FRAMES * (ONE / 2) / needed.of[SD_TEST_TONAL];
    if (tonal_score < ONE / 4) {
        const sd_sweep toneless = {(uint16_t)(tonal_score / 2), SD_PATH_WAIL, SD_TEST_TONAL};
        return toneless;
    }

    uint16_t histogram[SD_PITCHES + 2] = {0};
    for (int frame = 0; frame < SD_TRACK_FRAMES; frame++) {
        histogram[track[frame]]++;
    }
    const sd_sweep wail = judge(measure_wail(track), &needed, SD_PATH_WAIL);
    const sd_sweep yelp = judge(measure_yelp(track, histogram, tonal), &needed, SD_PATH_YELP);
    const sd_sweep two =
        judge(measure_two_tone(track, histogram, tonal), &needed, SD_PATH_TWO_TONE);
    return better(better(wail, yelp), two);
}
