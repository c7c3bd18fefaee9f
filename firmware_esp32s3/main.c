/* Assembles the port, and runs the sensor on a core of its own. */
#include <stdio.h>

#include "board.h"
#include "bootloader_random.h"
#include "esp_app_desc.h"
#include "esp_heap_caps.h"
#include "esp_mac.h"
#include "esp_random.h"
#include "esp_system.h"
#include "esp_task_wdt.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "port.h"
#include "siren_model.h"

enum { STACK_BYTES = 8192, PRIORITY = 10, BUSY_PAUSE_MS = 1, IDLE_PAUSE_MS = 5 };
enum { MAX_RETRY_MS = 60000, GOODBYE_MS = 200 };

static const char *reset_reason(void) {
    switch (esp_reset_reason()) {
    case ESP_RST_POWERON:
        return "power on";
    case ESP_RST_SW:
        return "restart";
    case ESP_RST_USB:
        return "usb";
    case ESP_RST_BROWNOUT:
        return "brownout";
    case ESP_RST_PANIC:
        return "crash";
    case ESP_RST_INT_WDT:
    case ESP_RST_TASK_WDT:
    case ESP_RST_WDT:
        return "watchdog";
    default:
        return "other";
    }
}

static const char *device_id(void) {
    static char id[13];
    uint8_t mac[6];
    ESP_ERROR_CHECK(esp_efuse_mac_get_default(mac));
    snprintf(id, sizeof id, "%02x%02x%02x%02x%02x%02x", mac[0], mac[1], mac[2], mac[3], mac[4],
             mac[5]);
    return id;
}

static uint32_t random_word(void *context) {
    return esp_random();
}

static void restart(void *context) {
    vTaskDelay(pdMS_TO_TICKS(GOODBYE_MS)); /* the reply is still on its way out */
    esp_restart();
}

static void allocate_ring(ss_port *port) {
    port->ring_samples = SS_FULL_RING_SAMPLES;
    port->ring = heap_caps_calloc(port->ring_samples, sizeof(int16_t), MALLOC_CAP_SPIRAM);
    if (!port->ring) {
        port->ring_samples = SS_MIN_RING_SAMPLES;
        port->ring = heap_caps_calloc(port->ring_samples, sizeof(int16_t), MALLOC_CAP_8BIT);
    }
    ESP_ERROR_CHECK(port->ring ? ESP_OK : ESP_ERR_NO_MEM);
}

static void open_port(ss_port *port) {
    *port = (ss_port){
        .device_id = device_id(),
        .board = BOARD_NAME,
        .firmware = esp_app_get_description()->version,
        .reset_reason = reset_reason(),
        .builtin_model = siren_model,
        .builtin_model_size = sizeof siren_model,
        .max_retry_ms = MAX_RETRY_MS,
        .random = random_word,
        .restart = restart,
    };
    allocate_ring(port); /* first, while the heap is in one piece */
    fw_microphone_open(port);
    fw_console_open(port);
    fw_clock_open(port);
    fw_blobs_open(port);
    fw_files_open(port);
    fw_model_slots_open(port);
    fw_network_open(port);
    fw_http_open(port);
}

static void run_sensor(void *unused) {
    static ss_port port;
    static ss_memory memory;
    open_port(&port);

    /* The stream's name is drawn now. Without the radio, only this source makes it unrepeatable,
     * and the two may not be on together. */
    bootloader_random_enable();
    ss_sensor *sensor = ss_start(&memory, &port);
    bootloader_random_disable();

    fw_console_take_log();
    fw_network_start();
    fw_microphone_start();
    ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
    for (;;) {
        fw_microphone_drain(sensor);
        fw_console_drain(sensor);
        const bool busy = ss_poll(sensor);
        esp_task_wdt_reset();
        vTaskDelay(pdMS_TO_TICKS(busy ? BUSY_PAUSE_MS : IDLE_PAUSE_MS));
    }
}

void app_main(void) {
    const BaseType_t created = xTaskCreatePinnedToCore(run_sensor, "sensor", STACK_BYTES, NULL,
                                                       PRIORITY, NULL, SENSOR_CORE);
    ESP_ERROR_CHECK(created == pdPASS ? ESP_OK : ESP_ERR_NO_MEM);
}
