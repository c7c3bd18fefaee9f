/* The last few seconds of audio, without loss.
 *
 * A siren is noticed some two seconds after its start, and its clip begins two before that: more
 * than a board without PSRAM has room for. So a small ring keeps each block as differences, in as
 * few bits as the largest needs. A street at a microphone's own gain needs about half of the 16. */
#ifndef SS_RING_H
#define SS_RING_H

#include <stdbool.h>
#include <stdint.h>

enum { SS_BLOCK_SAMPLES = 256, SS_PIECE_SAMPLES = 1024 };

/* Samples are numbered from the first that was added. */
typedef struct {
    uint16_t *words; /* for each block: its width in bits, its first sample, and the differences */
    uint32_t capacity;
    uint32_t tail;
    uint32_t used;
    uint32_t blocks;
    uint32_t filling_count;
    uint64_t oldest;
    int16_t filling[SS_BLOCK_SAMPLES];
    int16_t piece[SS_PIECE_SAMPLES];
} ss_ring;

/* Called while the samples before `kept` can still be read, just before they go. */
typedef void (*ss_ring_warning)(void *context, uint64_t kept);

void ss_ring_init(ss_ring *ring, int16_t *memory, uint32_t capacity);

void ss_ring_add(ss_ring *ring, const int16_t *samples, uint32_t count, ss_ring_warning warn,
                 void *context);

/* At most SS_PIECE_SAMPLES, all of them in the ring. They stay valid until the next read. */
const int16_t *ss_ring_read(ss_ring *ring, uint64_t from, uint32_t count);

#endif
