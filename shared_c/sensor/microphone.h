/* Turns a microphone's words into the detector's input, and tells a fault from a quiet street. */
#ifndef SS_MICROPHONE_H
#define SS_MICROPHONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SS_WARM_UP_SAMPLES = 4800, /* dropped: an INMP441 takes 256 ms to start, and pops */
    SS_HEALTH_SAMPLES = 16384  /* one verdict for each stretch of this length */
};

typedef enum {
    SS_MIC_STARTING,
    SS_MIC_OK,
    SS_MIC_CLIPPING,
    SS_MIC_DEAD, /* this one and those after it are deaf */
    SS_MIC_STUCK,
    SS_MIC_WRAPPED,
    SS_MIC_DOUBLED,
    SS_MIC_STALLED
} ss_health;

/* Zeroed to begin. */
typedef struct {
    int32_t offset; /* 128 times the mean of the 24-bit samples */
} ss_dc_filter;

/* Zeroed to begin. */
typedef struct {
    uint32_t count;
    uint32_t changes;        /* samples that differ from the one before */
    uint32_t double_changes; /* two such in a row */
    uint32_t wraps;
    uint32_t clipped;
    int16_t lowest;
    int16_t highest;
} ss_health_tally;

/* Takes a top-aligned word, whose low byte is noise. Gives 16 bits at unity gain, without DC. */
int16_t ss_convert_word(ss_dc_filter *filter, int32_t word);

/* Takes samples that still have their DC. */
void ss_health_add(ss_health_tally *tally, const int16_t *samples, size_t count);

/* Judges what was added, and begins afresh. */
ss_health ss_health_verdict(ss_health_tally *tally);

bool ss_is_deaf(ss_health health);
const char *ss_health_name(ss_health health);
const char *ss_health_advice(ss_health health);

#endif
