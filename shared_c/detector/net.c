/* Lanes hold output channels here. Sums wrap modulo 2^32, so their order cannot matter. */
#include "net.h"

enum {
    BLOCK_CHANNELS = 8,
    /* As many sums as the registers hold. */
    TILE_POSITIONS = SD_LANES == 1 ? 1 : 4,
    TILE_VECTORS = SD_LANES == 1 ? 8 : 2
};

typedef struct {
    const sd_layer *layer;
    const int16_t *taps[SD_MAX_TIME_TAPS]; /* input rows, oldest first */
    int16_t *output;
} convolution;

SD_INLINE void convolve_tile(const convolution *job, int position, int positions, int channel,
                             int vectors) {
    const sd_layer *layer = job->layer;
    const int width = layer->shape.band_taps * layer->inputs;
    const int stride = layer->shape.band_stride * layer->inputs;
    const int block_size = layer->shape.time_taps * width * BLOCK_CHANNELS;
    const int16_t *weights = layer->weights + channel / BLOCK_CHANNELS * block_size;

    vuint sums[8];
    SD_UNROLL for (int i = 0; i < positions * vectors; i++) {
        sums[i] = v_load(layer->biases + channel + i % vectors * SD_LANES);
    }
    for (int tap = 0; tap < layer->shape.time_taps; tap++) {
        const int16_t *input = job->taps[tap] + position * stride, *end = input + width;
        do {
            SD_UNROLL for (int p = 0; p < positions; p++) {
                const vpair pair = v_pair(input + p * stride);
                SD_UNROLL for (int v = 0; v < vectors; v++) {
                    const int lane = v * SD_LANES;
                    sums[p * vectors + v] +=
                        v_dot(pair, weights + lane / BLOCK_CHANNELS * block_size +
                                        lane % BLOCK_CHANNELS * 2);
                }
            }
            weights += 2 * BLOCK_CHANNELS;
            input += 2;
        } while (input != end);
    }

    const vint lowest = v_splat(layer->shape.flags & SD_LAYER_RELU ? 0 : INT16_MIN);
    const int16_t *latest = job->taps[layer->shape.time_taps - 1] + layer->pad_size;
    const int channels = layer->shape.channels, shift = layer->shape.shift;
    const bool residual = layer->shape.flags & SD_LAYER_RESIDUAL;
    int16_t *output = job->output;
    SD_UNROLL for (int i = 0; i < positions * vectors; i++) {
        const int at = (position + i / vectors) * channels + channel + i % vectors * SD_LANES;
        const vint value = v_max((vint)sums[i] >> shift, lowest);
        v_store_saturated(output + at, residual ? value + v_widen(latest + at) : value);
    }
}

SD_INLINE void convolve_channels(const convolution *job, int channel, int vectors, int tile) {
    int position = 0;
    for (; position + tile <= job->layer->positions; position += tile) {
        convolve_tile(job, position, tile, channel, vectors);
    }
    for (; tile > 1 && position < job->layer->positions; position++) {
        convolve_tile(job, position, 1, channel, vectors);
    }
}

static void convolve(const convolution *job) {
    const int channels = job->layer->shape.channels;
    int channel = 0;
    for (; channel + TILE_VECTORS * SD_LANES <= channels; channel += TILE_VECTORS * SD_LANES) {
        convolve_channels(job, channel, TILE_VECTORS, TILE_POSITIONS);
    }
    if (SD_LANES == 8 && channel < channels) {
        convolve_channels(job, channel, 1, 2 * TILE_POSITIONS);
    }
}

static void pool(const sd_layer *layer, const int16_t *rows, int16_t *highest) {
    for (int channel = 0; channel < layer->shape.channels; channel += SD_LANES) {
        vint value = v_widen(rows + channel);
        for (int position = 1; position < layer->positions; position++) {
            value = v_max(value, v_widen(rows + position * layer->shape.channels + channel));
        }
        v_store_saturated(highest + channel, value);
    }
}

/* Drops the oldest input row of layer `index`, and returns where the new one goes. */
static int16_t *next_row(const sd_net *net, sd_net_state *state, sd_analyser *memory, int index) {
    const sd_layer *layer = &net->layers[index];
    const int row = state->newest[index] + 1 == layer->ring_rows ? 0 : state->newest[index] + 1;
    state->newest[index] = (uint8_t)row;
    return memory->rows + layer->ring_offset + row * layer->row_size + layer->pad_size;
}

static void run_layer(const sd_net *net, sd_net_state *state, sd_analyser *memory, int index) {
    const sd_layer *layer = &net->layers[index];
    const bool last = index + 1 == net->layer_count, pooled = layer->shape.flags & SD_LAYER_POOL;
    int16_t *result = last ? memory->net_output : next_row(net, state, memory, index + 1);
    convolution job;
    job.layer = layer;
    job.output = pooled ? memory->net_output : result;
    for (int tap = 0, row = state->newest[index] + 1; tap < layer->shape.time_taps; tap++) {
        row -= row >= layer->ring_rows ? layer->ring_rows : 0;
        job.taps[tap] = memory->rows + layer->ring_offset + row * layer->row_size;
        row += layer->shape.time_dilation;
    }
    convolve(&job);
    if (pooled) {
        pool(layer, job.output, result);
    }
    if (last) {
        state->logit = result[0];
    }
}

void sd_net_reset(const sd_net *net, sd_net_state *state, sd_analyser *memory) {
    memset(state, 0, sizeof *state);
    memset(memory->rows + net->rows_begin, 0,
           (size_t)(net->rows_end - net->rows_begin) * sizeof memory->rows[0]);
}

void sd_net_push(const sd_net *net, sd_net_state *state, sd_analyser *memory,
                 const int16_t *features) {
    if (state->step_frames == SD_STEP_FRAMES) {
        state->step_frames = 0;
        state->answered = true;
        for (int index = net->fast_layers; index < net->layer_count; index++) {
            run_layer(net, state, memory, index);
        }
    }
    memcpy(next_row(net, state, memory, 0), features, SD_FEATURES * sizeof *features);
    state->step_frames++;
    for (int index = 0, period = 1; index < net->fast_layers; index++) {
        period *= net->layers[index].shape.time_stride;
        if (state->step_frames & (period - 1)) {
            break;
        }
        run_layer(net, state, memory, index);
    }
}
