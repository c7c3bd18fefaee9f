/* A microphone that plays `audio.raw` (int16) fast, then hisses at 4 times real time. It is in the
 * left slot unless there is `right_slot`. `overflow` makes the driver drop three buffers, once. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "esp_idf.h"

enum { RATE_HZ = 16000, MAX_BUFFER_BYTES = 4092, FAST_BURST = 4 };

static struct channel {
    i2s_chan_config_t config;
    i2s_event_callbacks_t callbacks;
    size_t sample_bytes;
    bool running, right;
    FILE *audio;
    unsigned reads;
    int64_t due_us;
} channel;

esp_err_t gpio_set_pull_mode(int pin, int mode) {
    trace("pull down %d", pin);
    return ESP_OK;
}

esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *out,
                          i2s_chan_handle_t *in) {
    channel = (struct channel){.config = *config, .audio = fopen("audio.raw", "rb")};
    *in = &channel;
    trace("audio queue %u ms", (config->dma_desc_num - 1) * config->dma_frame_num * 1000 / RATE_HZ);
    return ESP_OK;
}

static esp_err_t set_slot(const i2s_std_slot_config_t *slot, int bits, int right) {
    channel.sample_bytes = (size_t)bits / 8;
    channel.right = slot->slot_mask == right;
    const bool fits = channel.config.dma_frame_num * channel.sample_bytes <= MAX_BUFFER_BYTES;
    const bool one_slot = slot->mode == I2S_SLOT_MODE_MONO && slot->slot_mask != I2S_STD_SLOT_BOTH;
    return fits && one_slot && slot->bits == bits && !channel.running ? ESP_OK : ESP_FAIL;
}

esp_err_t i2s_channel_reconfig_std_slot(i2s_chan_handle_t handle,
                                        const i2s_std_slot_config_t *slot) {
    return set_slot(slot, 32, I2S_STD_SLOT_RIGHT);
}

esp_err_t i2s_channel_reconfig_pdm_rx_slot(i2s_chan_handle_t handle,
                                           const i2s_pdm_rx_slot_config_t *slot) {
    return set_slot(slot, 16, I2S_PDM_SLOT_RIGHT);
}

esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t handle, const i2s_std_config_t *config) {
    trace("i2s %u Hz mclk %d bclk %d ws %d dout %d din %d", config->clk_cfg, config->gpio_cfg.mclk,
          config->gpio_cfg.bclk, config->gpio_cfg.ws, config->gpio_cfg.dout, config->gpio_cfg.din);
    return i2s_channel_reconfig_std_slot(handle, &config->slot_cfg);
}

esp_err_t i2s_channel_init_pdm_rx_mode(i2s_chan_handle_t handle,
                                       const i2s_pdm_rx_config_t *config) {
    trace("pdm %u Hz clk %d din %d", config->clk_cfg, config->gpio_cfg.clk, config->gpio_cfg.din);
    return i2s_channel_reconfig_pdm_rx_slot(handle, &config->slot_cfg);
}

esp_err_t i2s_channel_register_event_callback(i2s_chan_handle_t handle,
                                              const i2s_event_callbacks_t *callbacks,
                                              void *argument) {
    handle->callbacks = *callbacks;
    return handle->running ? ESP_FAIL : ESP_OK;
}

static esp_err_t set_running(bool running) {
    const bool changes = channel.running != running;
    channel.running = running;
    return changes ? ESP_OK : ESP_FAIL;
}

esp_err_t i2s_channel_enable(i2s_chan_handle_t handle) {
    return set_running(true);
}

esp_err_t i2s_channel_disable(i2s_chan_handle_t handle) {
    return set_running(false);
}

static bool buffer_is_ready(void) {
    const int64_t now_us = esp_timer_get_time();
    if (channel.audio && !feof(channel.audio)) {
        return ++channel.reads % (FAST_BURST + 1);
    }
    if (now_us < channel.due_us) {
        return false;
    }
    channel.due_us = now_us + channel.config.dma_frame_num * INT64_C(250000) / RATE_HZ;
    return true;
}

static int16_t next_sample(void) {
    static uint32_t noise;
    int16_t sample;
    if (channel.audio && fread(&sample, sizeof sample, 1, channel.audio)) {
        return sample;
    }
    noise = noise * 1664525 + 1013904223;
    return (int16_t)((int)(noise >> 24) - 128);
}

esp_err_t i2s_channel_read(i2s_chan_handle_t handle, void *bytes, size_t size, size_t *read,
                           uint32_t timeout_ms) {
    require(handle->running && size == handle->config.dma_frame_num * handle->sample_bytes,
            "read whole buffers of a running channel");
    *read = 0;
    if (!buffer_is_ready()) {
        return ESP_ERR_TIMEOUT;
    }
    for (int dropped = unlink("overflow") ? 0 : 3; dropped; dropped--) {
        handle->callbacks.on_recv_q_ovf(handle, NULL, NULL);
    }
    const bool heard = handle->right == world_has("right_slot");
    for (; *read < size; *read += handle->sample_bytes) {
        const int16_t sample = (int16_t)(next_sample() * heard);
        const int32_t word = sample * 65536;
        memcpy((char *)bytes + *read, handle->sample_bytes == 4 ? (const void *)&word : &sample,
               handle->sample_bytes);
    }
    return ESP_OK;
}
