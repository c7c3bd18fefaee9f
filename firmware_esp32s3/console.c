/* Serial lines over the UART and native USB. It goes past stdio, which rewrites line ends. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "driver/uart.h"
#include "driver/usb_serial_jtag.h"
#include "esp_log.h"
#include "freertos/FreeRTOS.h"
#include "freertos/queue.h"
#include "port.h"

enum {
    BUFFER_BYTES = SS_MAX_LINE_BYTES + 256, /* USB drops what does not fit, in both directions */
    CHUNK_BYTES = 256,
    USB_PATIENCE_MS = 100,
    LOG_LINES = 4,
    LOG_LINE_BYTES = 128
};

static QueueHandle_t log_lines;

static void write_line(void *context, const char *line, uint32_t size) {
    /* With nobody reading, only the first line that does not fit is worth waiting for. */
    static bool usb_is_read;
    const TickType_t patience = usb_is_read ? pdMS_TO_TICKS(USB_PATIENCE_MS) : 0;
    usb_is_read = usb_serial_jtag_write_bytes(line, size, patience) > 0;
    uart_write_bytes(UART_NUM_0, line, size); /* no flow control: it waits 33 ms at most */
}

/* Called by any task. */
static int queue_log(const char *format, va_list arguments) {
    char line[LOG_LINE_BYTES];
    const int size = vsnprintf(line, sizeof line - 2, format, arguments);
    strcpy(line + strcspn(line, "\r\n"), "\r\n");
    xQueueSend(log_lines, line, 0);
    return size;
}

void fw_console_open(ss_port *port) {
    usb_serial_jtag_driver_config_t usb = {.tx_buffer_size = BUFFER_BYTES,
                                           .rx_buffer_size = BUFFER_BYTES};
    const uart_config_t uart = {.baud_rate = CONFIG_ESP_CONSOLE_UART_BAUDRATE,
                                .data_bits = UART_DATA_8_BITS,
                                .parity = UART_PARITY_DISABLE,
                                .stop_bits = UART_STOP_BITS_1,
                                .flow_ctrl = UART_HW_FLOWCTRL_DISABLE,
                                .source_clk = UART_SCLK_DEFAULT};
    ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&usb));
    /* Without a ring to send from, `record` would hold the sensor's task for half of the time, and
     * a siren's clip needs nearly the other half for flash. */
    ESP_ERROR_CHECK(
        uart_driver_install(UART_NUM_0, BUFFER_BYTES, BUFFER_BYTES, 0, NULL, ESP_INTR_FLAG_IRAM));
    ESP_ERROR_CHECK(uart_param_config(UART_NUM_0, &uart));
    /* By default the interrupt comes 8 bytes before the FIFO is full, which is 87 us here. */
    ESP_ERROR_CHECK(uart_set_rx_full_threshold(UART_NUM_0, 32));
    port->serial_write = write_line;
}

void fw_console_take_log(void) {
    log_lines = xQueueCreate(LOG_LINES, LOG_LINE_BYTES);
    ESP_ERROR_CHECK(log_lines ? ESP_OK : ESP_ERR_NO_MEM);
    esp_log_set_vprintf(queue_log);
}

static int read_either(char *bytes) {
    const int size = usb_serial_jtag_read_bytes(bytes, CHUNK_BYTES, 0);
    return size > 0 ? size : uart_read_bytes(UART_NUM_0, bytes, CHUNK_BYTES, 0);
}

void fw_console_drain(ss_sensor *sensor) {
    char bytes[CHUNK_BYTES];
    for (int size, total = 0; total < BUFFER_BYTES && (size = read_either(bytes)) > 0;
         total += size) {
        ss_serial(sensor, bytes, (size_t)size);
    }
    if (xQueueReceive(log_lines, bytes, 0)) {
        write_line(NULL, bytes, (uint32_t)strlen(bytes));
    }
}
