/* I2S or PDM capture. The DMA ring is the audio queue: it keeps filling while flash is written. */
#include "board.h"
#include "driver/gpio.h"
#include "driver/i2s_pdm.h"
#include "driver/i2s_std.h"
#include "esp_attr.h"
#include "port.h"

/* The driver queues all buffers but one: 608 ms of I2S words, or 1,248 ms in the same RAM of PDM.
 */
enum { BUFFER_SAMPLES = 512, BUFFERS = MICROPHONE_IS_PDM ? 40 : 20 };

static i2s_chan_handle_t channel;
static volatile uint32_t dropped_buffers; /* only the interrupt writes it, on this same core */

#if MICROPHONE_IS_PDM

typedef int16_t sample;
#define capture ss_capture_pdm
#define reconfigure_slot i2s_channel_reconfig_pdm_rx_slot
typedef i2s_pdm_rx_slot_config_t slot_config;

static slot_config slot(bool right) {
    slot_config config =
        I2S_PDM_RX_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_16BIT, I2S_SLOT_MODE_MONO);
    config.slot_mask = right ? I2S_PDM_SLOT_RIGHT : I2S_PDM_SLOT_LEFT;
    return config;
}

static esp_err_t set_format(void) {
    const i2s_pdm_rx_config_t config = {
        .clk_cfg = I2S_PDM_RX_CLK_DEFAULT_CONFIG(SD_RATE_HZ),
        .slot_cfg = slot(false),
        .gpio_cfg = {.clk = MICROPHONE_CLOCK_GPIO, .din = MICROPHONE_DATA_GPIO},
    };
    return i2s_channel_init_pdm_rx_mode(channel, &config);
}

#else

typedef int32_t sample;
#define capture ss_capture_i2s
#define reconfigure_slot i2s_channel_reconfig_std_slot
typedef i2s_std_slot_config_t slot_config;

static slot_config slot(bool right) {
    slot_config config =
        I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_MONO);
    config.slot_mask = right ? I2S_STD_SLOT_RIGHT : I2S_STD_SLOT_LEFT; /* the default is both */
    return config;
}

static esp_err_t set_format(void) {
    const i2s_std_config_t config = {
        .clk_cfg = I2S_STD_CLK_DEFAULT_CONFIG(SD_RATE_HZ),
        .slot_cfg = slot(false),
        .gpio_cfg = {.mclk = I2S_GPIO_UNUSED,
                     .bclk = MICROPHONE_CLOCK_GPIO,
                     .ws = MICROPHONE_WORD_GPIO,
                     .dout = I2S_GPIO_UNUSED,
                     .din = MICROPHONE_DATA_GPIO},
    };
    const esp_err_t error = i2s_channel_init_std_mode(channel, &config);
    /* A loose wire or an empty slot must read as zeros. Floating, it would pass for a street. */
    return error == ESP_OK ? gpio_set_pull_mode(MICROPHONE_DATA_GPIO, GPIO_PULLDOWN_ONLY) : error;
}

#endif

static bool IRAM_ATTR count_drop(i2s_chan_handle_t handle, i2s_event_data_t *event, void *unused) {
    dropped_buffers++;
    return false;
}

static void select_slot(void *context, bool right) {
    const slot_config config = slot(right);
    ESP_ERROR_CHECK(i2s_channel_disable(channel));
    ESP_ERROR_CHECK(reconfigure_slot(channel, &config));
    ESP_ERROR_CHECK(i2s_channel_enable(channel));
}

void fw_microphone_open(ss_port *port) {
    i2s_chan_config_t config = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_0, I2S_ROLE_MASTER);
    config.dma_desc_num = BUFFERS;
    config.dma_frame_num = BUFFER_SAMPLES;
    const i2s_event_callbacks_t callbacks = {.on_recv_q_ovf = count_drop};
    ESP_ERROR_CHECK(i2s_new_channel(&config, NULL, &channel));
    ESP_ERROR_CHECK(set_format());
    ESP_ERROR_CHECK(i2s_channel_register_event_callback(channel, &callbacks, NULL));
    port->select_slot = select_slot;
}

void fw_microphone_start(void) {
    ESP_ERROR_CHECK(i2s_channel_enable(channel));
}

/* Reads whole buffers: the driver abandons a part-read one without telling anyone. */
void fw_microphone_drain(ss_sensor *sensor) {
    static sample samples[BUFFER_SAMPLES];
    static uint32_t reported_buffers;
    for (int i = 0; i < BUFFERS; i++) {
        size_t size;
        if (i2s_channel_read(channel, samples, sizeof samples, &size, 0) != ESP_OK) {
            return;
        }
        const uint32_t dropped = dropped_buffers - reported_buffers; /* always the oldest */
        if (dropped) {
            reported_buffers += dropped;
            ss_lose(sensor, dropped * BUFFER_SAMPLES);
        }
        capture(sensor, samples, size / sizeof *samples);
    }
}
