/* Each socket is the far end of a pseudo-terminal, whose descriptor is in $UART_FD or $USB_FD.
 * Without one, nothing is plugged in. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "esp_idf.h"

static int uart = -1, usb = -1;
static size_t uart_ring_bytes, usb_ring_bytes, usb_unread_bytes;

static int descriptor(const char *variable) {
    return getenv(variable) ? atoi(getenv(variable)) : -1;
}

static int receive(int socket, void *bytes, uint32_t size) {
    struct pollfd waiting = {.fd = socket, .events = POLLIN};
    return poll(&waiting, 1, 0) > 0 ? (int)read(socket, bytes, size) : 0;
}

esp_err_t uart_driver_install(int port, int rx_bytes, int tx_bytes, int events,
                              QueueHandle_t *queue, int flags) {
    uart = descriptor("UART_FD");
    uart_ring_bytes = (size_t)tx_bytes;
    return ESP_OK;
}

esp_err_t uart_param_config(int port, const uart_config_t *config) {
    return ESP_OK;
}

esp_err_t uart_set_rx_full_threshold(int port, int threshold) {
    return ESP_OK;
}

int uart_read_bytes(int port, void *bytes, uint32_t size, TickType_t ticks) {
    return receive(uart, bytes, size);
}

int uart_write_bytes(int port, const void *bytes, size_t size) {
    if (size > uart_ring_bytes) {
        trace("uart waited");
    }
    return (int)write(uart, bytes, size);
}

esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config) {
    usb = descriptor("USB_FD");
    usb_ring_bytes = config->tx_buffer_size;
    return ESP_OK;
}

int usb_serial_jtag_read_bytes(void *bytes, uint32_t size, TickType_t ticks) {
    return receive(usb, bytes, size);
}

/* All or nothing, through a ring that only a host empties. */
int usb_serial_jtag_write_bytes(const void *bytes, size_t size, TickType_t ticks) {
    if (usb_unread_bytes + size > usb_ring_bytes) {
        if (ticks) {
            trace("usb waited");
        }
        return 0;
    }
    if (usb < 0) {
        usb_unread_bytes += size;
        return (int)size;
    }
    return (int)write(usb, bytes, size);
}
