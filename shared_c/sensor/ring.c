#include "ring.h"

#include <string.h>

#include "siren_sensor.h"

enum {
    HEADER_WORDS = 2,
    PLAIN = 16, /* the width of a block that holds the samples themselves */
    MAX_BLOCKS = SS_FULL_RING_SAMPLES / SS_BLOCK_SAMPLES
};

void ss_ring_init(ss_ring *ring, int16_t *memory, uint32_t capacity) {
    memset(ring, 0, sizeof *ring);
    ring->words = (uint16_t *)memory;
    ring->capacity = capacity;
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t after(const ss_ring *ring, uint32_t index, uint32_t words) {
    return index + words < ring->capacity ? index + words : index + words - ring->capacity;
}

static uint32_t block_words(uint32_t width) {
    return HEADER_WORDS + width * (SS_BLOCK_SAMPLES / 16);
}

/* The step to sample `i`, modulo 2^16, with its sign in the lowest bit. */
static uint32_t difference(const int16_t *samples, uint32_t i) {
    const uint32_t step = i ? (uint16_t)(samples[i] - samples[i - 1]) : 0;
    return (uint16_t)(step << 1 ^ (0 - (step >> 15)));
}

static uint32_t width_of(const int16_t *samples) {
    uint32_t bits = 0, width = 0;
    for (uint32_t i = 1; i < SS_BLOCK_SAMPLES; i++) {
        bits |= difference(samples, i);
    }
    while (bits >> width) {
        width++;
    }
    return width;
}

static void pack(ss_ring *ring, uint32_t index, uint32_t width) {
    const int16_t *samples = ring->filling;
    ring->words[index] = (uint16_t)width;
    ring->words[after(ring, index, 1)] = (uint16_t)samples[0];
    index = after(ring, index, HEADER_WORDS);
    if (width == PLAIN) {
        const uint32_t first = least(SS_BLOCK_SAMPLES, ring->capacity - index);
        memcpy(ring->words + index, samples, first * sizeof *samples);
        memcpy(ring->words, samples + first, (SS_BLOCK_SAMPLES - first) * sizeof *samples);
        return;
    }
    for (uint32_t i = 0, held = 0, held_bits = 0; i < SS_BLOCK_SAMPLES; i++) {
        held |= difference(samples, i) << held_bits;
        held_bits += width;
        if (held_bits >= 16) {
            ring->words[index] = (uint16_t)held;
            index = after(ring, index, 1);
            held >>= 16;
            held_bits -= 16;
        }
    }
}

static void unpack(const ss_ring *ring, uint32_t index, int16_t *samples) {
    const uint32_t width = ring->words[index];
    uint32_t sample = ring->words[after(ring, index, 1)];
    index = after(ring, index, HEADER_WORDS);
    for (uint32_t i = 0, held = 0, held_bits = 0; i < SS_BLOCK_SAMPLES; i++) {
        if (held_bits < width) {
            held |= (uint32_t)ring->words[index] << held_bits;
            index = after(ring, index, 1);
            held_bits += 16;
        }
        const uint32_t value = held & ((1u << width) - 1);
        held >>= width;
        held_bits -= width;
        sample = width == PLAIN ? value : sample + (value >> 1 ^ (0 - (value & 1)));
        samples[i] = (int16_t)(uint16_t)sample;
    }
}

static void close_block(ss_ring *ring, ss_ring_warning warn, void *context) {
    const uint32_t width = ring->capacity < SS_FULL_RING_SAMPLES ? width_of(ring->filling) : PLAIN;
    while (ring->used + block_words(width) > ring->capacity || ring->blocks == MAX_BLOCKS) {
        const uint32_t words = block_words(ring->words[ring->tail]);
        warn(context, ring->oldest + SS_BLOCK_SAMPLES);
        ring->tail = after(ring, ring->tail, words);
        ring->used -= words;
        ring->blocks--;
        ring->oldest += SS_BLOCK_SAMPLES;
    }
    pack(ring, after(ring, ring->tail, ring->used), width);
    ring->used += block_words(width);
    ring->blocks++;
    ring->filling_count = 0;
}

void ss_ring_add(ss_ring *ring, const int16_t *samples, uint32_t count, ss_ring_warning warn,
                 void *context) {
    for (uint32_t size; count; samples += size, count -= size) {
        size = least(count, SS_BLOCK_SAMPLES - ring->filling_count);
        memcpy(ring->filling + ring->filling_count, samples, size * sizeof *samples);
        ring->filling_count += size;
        if (ring->filling_count == SS_BLOCK_SAMPLES) {
            close_block(ring, warn, context);
        }
    }
}

const int16_t *ss_ring_read(ss_ring *ring, uint64_t from, uint32_t count) {
    int16_t unpacked[SS_BLOCK_SAMPLES];
    uint32_t skip = (uint32_t)(from - ring->oldest), index = ring->tail;
    for (uint32_t block = 0, done = 0; done < count; block++) {
        const bool closed = block < ring->blocks;
        if (skip >= SS_BLOCK_SAMPLES) {
            skip -= SS_BLOCK_SAMPLES;
        } else {
            const uint32_t size = least(count - done, SS_BLOCK_SAMPLES - skip);
            if (closed) {
                unpack(ring, index, unpacked);
            }
            memcpy(ring->piece + done, (closed ? unpacked : ring->filling) + skip,
                   size * sizeof *unpacked);
            done += size;
            skip = 0;
        }
        index = closed ? after(ring, index, block_words(ring->words[index])) : index;
    }
    return ring->piece;
}
