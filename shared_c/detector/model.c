/* Checks a model file and plans its layers' memory. Nothing in the file is trusted. Numbers are
 * little-endian and read in place, as every supported processor is little-endian too. */
#include <string.h>

#include "tables.h"

enum {
    MAX_CHANNELS = 128,
    /* These keep any model inside the chip's budget; see docs/formats.md. */
    MAX_STEP_COST = 620000,
    MAX_FRAME_COST = 230000,
    OUTPUT_COST = 6, /* scaling and storing one output, in multiply-adds */
    TAP_COST = 2,    /* starting on one of its input rows */
    MAX_CONTEXT_FRAMES = 1024
};

typedef struct {
    const uint8_t *next;
    size_t left;
} reader;

static const void *take(reader *file, size_t size) {
    if (size > file->left) {
        return NULL;
    }
    file->next += size;
    file->left -= size;
    return file->next - size;
}

static bool name_valid(const char *name) {
    int length = 0;
    while (length < SD_NAME_BYTES && name[length] >= ' ' && name[length] <= '~') {
        length++;
    }
    return length > 0 && length < SD_NAME_BYTES && !name[length];
}

static bool front_end_valid(const sd_front_end *front_end) {
    int weights = 0;
    for (int band = 0; band < SD_BANDS; band++) {
        weights += front_end->bin_count[band];
        if (front_end->first_bin[band] + front_end->bin_count[band] > SD_BINS) {
            return false;
        }
    }
    return weights <= SD_BAND_WEIGHTS;
}

static bool settings_valid(const sd_model *model) {
    for (int i = 0; i < model->setting_count; i++) {
        const sd_model_setting *entry = &model->settings[i];
        const sd_setting *setting = name_valid(entry->name) ? sd_setting_find(entry->name) : NULL;
        sd_settings scratch;
        if (!setting || sd_setting_set(&scratch, setting, entry->value) != SD_OK) {
            return false;
        }
    }
    return true;
}

static bool shape_valid(const sd_layer_shape *shape) {
    const int known_flags = SD_LAYER_RELU | SD_LAYER_RESIDUAL | SD_LAYER_POOL;
    return shape->channels && shape->channels % 8 == 0 && shape->channels <= MAX_CHANNELS &&
           shape->time_taps && shape->time_taps <= SD_MAX_TIME_TAPS && shape->time_stride &&
           shape->time_dilation && shape->band_taps && shape->band_stride && shape->shift &&
           shape->shift < 31 && !(shape->flags & ~known_flags);
}

/* What flows into the next layer. */
typedef struct {
    int positions, channels, period_frames;
} flow;

static sd_status read_layer(sd_net *net, reader *file, flow *input) {
    const sd_layer_shape *shape = take(file, sizeof *shape);
    if (!shape || !shape_valid(shape)) {
        return SD_ERR_MODEL_DAMAGED;
    }
    const int padding = (shape->band_taps - 1) / 2, padded = input->positions + 2 * padding;
    const int positions = (padded - shape->band_taps) / shape->band_stride + 1;
    const int period = input->period_frames * shape->time_stride;
    const bool same_size = positions == input->positions && shape->channels == input->channels;
    if (padded < shape->band_taps || SD_STEP_FRAMES % period ||
        ((shape->flags & SD_LAYER_RESIDUAL) && !same_size)) {
        return SD_ERR_MODEL_DAMAGED;
    }
    const int ring_rows = (shape->time_taps - 1) * shape->time_dilation + 1;
    const int ring_size = ring_rows * padded * input->channels;
    const int outputs = positions * shape->channels;
    if (ring_rows > UINT8_MAX || ring_size > SD_NET_ROWS_SIZE - net->rows_end ||
        outputs > SD_NET_MAX_ROW) {
        return SD_ERR_MODEL_TOO_BIG;
    }

    sd_layer *layer = &net->layers[net->layer_count++];
    const int terms = shape->time_taps * shape->band_taps * input->channels;
    layer->biases = take(file, shape->channels * sizeof *layer->biases);
    layer->weights = take(file, (size_t)(shape->channels * terms) * sizeof *layer->weights);
    if (!layer->biases || !layer->weights) {
        return SD_ERR_MODEL_DAMAGED;
    }
    layer->shape = *shape;
    layer->ring_offset = net->rows_end;
    layer->row_size = (uint16_t)(padded * input->channels);
    layer->pad_size = (uint16_t)(padding * input->channels);
    layer->ring_rows = (uint8_t)ring_rows;
    layer->inputs = (uint8_t)input->channels;
    layer->positions = (uint8_t)positions;

    const bool fast = input->period_frames < SD_STEP_FRAMES;
    const uint32_t cost = (uint32_t)(outputs * (terms + TAP_COST * shape->time_taps + OUTPUT_COST));
    net->fast_layers = (uint16_t)(net->fast_layers + fast);
    net->rows_end = (uint16_t)(net->rows_end + ring_size);
    net->context_frames = (uint16_t)(net->context_frames + (ring_rows - 1) * input->period_frames);
    net->step_cost += cost * (uint32_t)(SD_STEP_FRAMES / period);
    *(fast ? &net->fast_cost : &net->slow_cost) += cost;
    input->positions = shape->flags & SD_LAYER_POOL ? 1 : positions;
    input->channels = shape->channels;
    input->period_frames = period;
    return SD_OK;
}

static sd_status read_net(sd_net *net, reader *file, int layers, uint16_t rows_begin) {
    flow input = {SD_BANDS, SD_FEATURES / SD_BANDS, 1};
    net->rows_begin = net->rows_end = rows_begin;
    if (layers > SD_MAX_LAYERS) {
        return SD_ERR_MODEL_TOO_BIG;
    }
    for (int i = 0; i < layers; i++) {
        const sd_status status = read_layer(net, file, &input);
        if (status != SD_OK) {
            return status;
        }
    }
    /* The answer is one position, from a layer that runs once a step. */
    const bool answers = input.positions == 1 && net->fast_layers < net->layer_count;
    return !layers || answers ? SD_OK : SD_ERR_MODEL_DAMAGED;
}

static sd_status check_header(const sd_model_header *header, size_t size) {
    if (size < sizeof header->magic || header->magic != SD_MODEL_MAGIC) {
        return SD_ERR_NOT_A_MODEL;
    }
    if (size < sizeof *header) {
        return SD_ERR_MODEL_DAMAGED;
    }
    if (header->version != SD_MODEL_VERSION) {
        return SD_ERR_MODEL_VERSION;
    }
    if (header->size < sizeof *header || header->size > size) {
        return SD_ERR_MODEL_DAMAGED;
    }
    if (header->size > SD_MAX_MODEL_BYTES) {
        return SD_ERR_MODEL_TOO_BIG;
    }
    const size_t skipped = offsetof(sd_model_header, label);
    const uint32_t checksum =
        sd_crc32(0, (const uint8_t *)header + skipped, header->size - skipped);
    const bool valid = checksum == header->checksum && name_valid(header->label) &&
                       header->net_layers && header->hold_steps &&
                       header->rest_logit >= -SD_LOGIT_LIMIT && header->rest_logit <= 0;
    return valid ? SD_OK : SD_ERR_MODEL_DAMAGED;
}

static sd_status check_budget(sd_model *model) {
    const sd_net *scout = &model->scout, *net = &model->net;
    const uint32_t fast = scout->fast_cost + net->fast_cost,
                   slow = scout->slow_cost + net->slow_cost;
    /* A first layer without a stride runs on every frame, the slow layers' frame included. */
    const bool overlap = net->layers[0].shape.time_stride == 1 ||
                         (scout->layer_count && scout->layers[0].shape.time_stride == 1);
    model->context_frames = SD_RECENT_FRAMES + (uint32_t)scout->context_frames +
                            net->context_frames + (model->hold_steps + 2u) * SD_STEP_FRAMES;
    const bool fits = scout->step_cost + net->step_cost <= MAX_STEP_COST &&
                      fast <= MAX_FRAME_COST && slow + (overlap ? fast : 0) <= MAX_FRAME_COST &&
                      model->context_frames <= MAX_CONTEXT_FRAMES;
    return fits ? SD_OK : SD_ERR_MODEL_TOO_BIG;
}

sd_status sd_model_load(sd_model *model, const void *bytes, size_t size) {
    memset(model, 0, sizeof *model);
    if ((uintptr_t)bytes % 4) {
        return SD_ERR_NOT_A_MODEL;
    }
    const sd_model_header *header = bytes;
    sd_status status = check_header(header, size);
    if (status != SD_OK) {
        return status;
    }
    reader file = {(const uint8_t *)(header + 1), header->size - sizeof *header};
    model->label = header->label;
    model->size = header->size;
    model->checksum = header->checksum;
    model->setting_count = header->setting_count;
    model->hold_steps = header->hold_steps;
    model->wake_logit = header->wake_logit;
    model->rest_logit = header->rest_logit;
    model->front_end = take(&file, sizeof *model->front_end);
    model->settings = take(&file, header->setting_count * sizeof *model->settings);
    if (!model->front_end || !model->settings || !front_end_valid(model->front_end) ||
        !settings_valid(model)) {
        return SD_ERR_MODEL_DAMAGED;
    }
    status = read_net(&model->scout, &file, header->scout_layers, 0);
    if (status == SD_OK) {
        status = read_net(&model->net, &file, header->net_layers, model->scout.rows_end);
    }
    if (status == SD_OK) {
        status = file.left ? SD_ERR_MODEL_DAMAGED : check_budget(model);
    }
    return status;
}
