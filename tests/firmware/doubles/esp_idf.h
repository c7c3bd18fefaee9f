/* The part of ESP-IDF 5.5 that the firmware calls, for the host. It stands in for every header.
 *
 * The doubles tell what they are asked on standard output, a line each, and abort on what the real
 * thing would refuse. A test changes their world by making and removing files in the working
 * folder; each source file names its own. */
#ifndef ESP_IDF_H
#define ESP_IDF_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool world_has(const char *file);
void require(bool condition, const char *what);
void app_main(void);

/* ---- system.c ---- */

typedef int esp_err_t;
enum { ESP_OK, ESP_FAIL = -1, ESP_ERR_NO_MEM = 1, ESP_ERR_NOT_FOUND, ESP_ERR_TIMEOUT };
#define ESP_ERROR_CHECK(call) require((call) == ESP_OK, #call)
#define ESP_ERROR_CHECK_WITHOUT_ABORT(call) (call)
#define IRAM_ATTR

typedef int BaseType_t;
typedef uint32_t TickType_t;
typedef struct queue *QueueHandle_t;
#define pdPASS 1
#define portMAX_DELAY UINT32_MAX
#define pdMS_TO_TICKS(ms) ((TickType_t)(ms))
BaseType_t xTaskCreatePinnedToCore(void (*run)(void *), const char *name, uint32_t stack_bytes,
                                   void *argument, unsigned priority, void *handle, int core);
void vTaskDelay(TickType_t ticks);
QueueHandle_t xQueueCreate(unsigned length, unsigned item_size);
BaseType_t xQueueSend(QueueHandle_t queue, const void *item, TickType_t ticks);
BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t ticks);

enum {
    ESP_RST_POWERON,
    ESP_RST_SW,
    ESP_RST_USB,
    ESP_RST_BROWNOUT,
    ESP_RST_PANIC,
    ESP_RST_INT_WDT,
    ESP_RST_TASK_WDT,
    ESP_RST_WDT
};
enum { MALLOC_CAP_8BIT, MALLOC_CAP_SPIRAM, MALLOC_CAP_INTERNAL };
typedef struct {
    char version[32];
} esp_app_desc_t;
int esp_reset_reason(void);
void esp_restart(void);
void esp_system_abort(const char *why);
const esp_app_desc_t *esp_app_get_description(void);
esp_err_t esp_efuse_mac_get_default(uint8_t *mac);
int64_t esp_timer_get_time(void);
uint32_t esp_cpu_get_cycle_count(void);
uint32_t esp_random(void);
void bootloader_random_enable(void);
void bootloader_random_disable(void);
void *heap_caps_calloc(size_t count, size_t size, uint32_t kind);
size_t heap_caps_get_free_size(uint32_t kind);
esp_err_t esp_task_wdt_add(void *task);
esp_err_t esp_task_wdt_reset(void);
void esp_log_set_vprintf(int (*print)(const char *, va_list));
void log_error(const char *format, ...);

/* ---- flash.c ---- */

typedef uint32_t nvs_handle_t, esp_partition_mmap_handle_t;
enum { ESP_ERR_NVS_NO_FREE_PAGES = 0x110D, NVS_READWRITE = 1 };
enum { ESP_PARTITION_TYPE_DATA = 1, ESP_PARTITION_SUBTYPE_ANY = 0xFF, ESP_PARTITION_MMAP_DATA = 0 };
typedef struct {
    uint32_t size, erase_size;
    char label[17];
    uint8_t *bytes;
} esp_partition_t;
typedef struct {
    const char *base_path, *partition_label;
    bool format_if_mount_failed;
} esp_vfs_littlefs_conf_t;
esp_err_t nvs_flash_init(void);
esp_err_t nvs_flash_erase(void);
esp_err_t nvs_open(const char *space, int mode, nvs_handle_t *handle);
esp_err_t nvs_set_blob(nvs_handle_t handle, const char *key, const void *bytes, size_t size);
esp_err_t nvs_get_blob(nvs_handle_t handle, const char *key, void *bytes, size_t *size);
esp_err_t nvs_commit(nvs_handle_t handle);
const esp_partition_t *esp_partition_find_first(int type, int subtype, const char *label);
esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size);
esp_err_t esp_partition_write(const esp_partition_t *partition, size_t offset, const void *bytes,
                              size_t size);
esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size, int kind,
                             const void **mapping, esp_partition_mmap_handle_t *handle);
esp_err_t esp_vfs_littlefs_register(const esp_vfs_littlefs_conf_t *config);

/* ---- i2s.c ---- */

enum {
    I2S_NUM_0,
    I2S_ROLE_MASTER = 0,
    I2S_GPIO_UNUSED = -1,
    I2S_SLOT_MODE_MONO = 1,
    GPIO_PULLDOWN_ONLY = 1
};
enum { I2S_DATA_BIT_WIDTH_16BIT = 16, I2S_DATA_BIT_WIDTH_32BIT = 32 };
enum { I2S_STD_SLOT_LEFT = 1, I2S_STD_SLOT_RIGHT = 2, I2S_STD_SLOT_BOTH = 3 };
enum { I2S_PDM_SLOT_RIGHT = 1, I2S_PDM_SLOT_LEFT = 2 };
typedef struct channel *i2s_chan_handle_t;
typedef struct i2s_event i2s_event_data_t;
typedef struct {
    int id, role;
    uint32_t dma_desc_num, dma_frame_num;
} i2s_chan_config_t;
typedef struct {
    int bits, mode, slot_mask;
} i2s_std_slot_config_t, i2s_pdm_rx_slot_config_t;
typedef struct {
    uint32_t clk_cfg;
    i2s_std_slot_config_t slot_cfg;
    struct {
        int mclk, bclk, ws, dout, din;
    } gpio_cfg;
} i2s_std_config_t;
typedef struct {
    uint32_t clk_cfg;
    i2s_pdm_rx_slot_config_t slot_cfg;
    struct {
        int clk, din;
    } gpio_cfg;
} i2s_pdm_rx_config_t;
typedef struct {
    bool (*on_recv_q_ovf)(i2s_chan_handle_t, i2s_event_data_t *, void *);
} i2s_event_callbacks_t;
#define I2S_CHANNEL_DEFAULT_CONFIG(id, role) {id, role, 6, 240}
#define I2S_STD_CLK_DEFAULT_CONFIG(rate) rate
#define I2S_PDM_RX_CLK_DEFAULT_CONFIG(rate) rate
#define I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(bits, mode) {bits, mode, I2S_STD_SLOT_BOTH}
#define I2S_PDM_RX_SLOT_DEFAULT_CONFIG(bits, mode) {bits, mode, I2S_PDM_SLOT_LEFT}
esp_err_t gpio_set_pull_mode(int pin, int mode);
esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *out,
                          i2s_chan_handle_t *in);
esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t handle, const i2s_std_config_t *config);
esp_err_t i2s_channel_init_pdm_rx_mode(i2s_chan_handle_t handle, const i2s_pdm_rx_config_t *config);
esp_err_t i2s_channel_reconfig_std_slot(i2s_chan_handle_t handle,
                                        const i2s_std_slot_config_t *slot);
esp_err_t i2s_channel_reconfig_pdm_rx_slot(i2s_chan_handle_t handle,
                                           const i2s_pdm_rx_slot_config_t *slot);
esp_err_t i2s_channel_register_event_callback(i2s_chan_handle_t handle,
                                              const i2s_event_callbacks_t *callbacks,
                                              void *argument);
esp_err_t i2s_channel_enable(i2s_chan_handle_t handle);
esp_err_t i2s_channel_disable(i2s_chan_handle_t handle);
esp_err_t i2s_channel_read(i2s_chan_handle_t handle, void *bytes, size_t size, size_t *read,
                           uint32_t timeout_ms);

/* ---- serial.c ---- */

#define CONFIG_ESP_CONSOLE_UART_BAUDRATE 921600
enum {
    UART_NUM_0,
    UART_DATA_8_BITS,
    UART_PARITY_DISABLE,
    UART_STOP_BITS_1,
    UART_HW_FLOWCTRL_DISABLE,
    UART_SCLK_DEFAULT,
    ESP_INTR_FLAG_IRAM
};
typedef struct {
    int baud_rate, data_bits, parity, stop_bits, flow_ctrl, source_clk;
} uart_config_t;
typedef struct {
    uint32_t tx_buffer_size, rx_buffer_size;
} usb_serial_jtag_driver_config_t;
esp_err_t uart_driver_install(int port, int rx_bytes, int tx_bytes, int events,
                              QueueHandle_t *queue, int flags);
esp_err_t uart_param_config(int port, const uart_config_t *config);
esp_err_t uart_set_rx_full_threshold(int port, int threshold);
int uart_read_bytes(int port, void *bytes, uint32_t size, TickType_t ticks);
int uart_write_bytes(int port, const void *bytes, size_t size);
esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config);
int usb_serial_jtag_read_bytes(void *bytes, uint32_t size, TickType_t ticks);
int usb_serial_jtag_write_bytes(const void *bytes, size_t size, TickType_t ticks);

/* ---- wifi.c ---- */

typedef enum { WIFI_EVENT, IP_EVENT, MQTT_EVENTS } esp_event_base_t;
typedef void (*esp_event_handler_t)(void *, esp_event_base_t, int32_t, void *);
enum {
    ESP_EVENT_ANY_ID = -1,
    IP_EVENT_STA_GOT_IP,
    IP_EVENT_STA_LOST_IP,
    WIFI_EVENT_STA_START,
    WIFI_EVENT_STA_CONNECTED,
    WIFI_EVENT_STA_DISCONNECTED
};
enum {
    WIFI_REASON_ASSOC_LEAVE = 8,
    WIFI_REASON_MIC_FAILURE = 14,
    WIFI_REASON_4WAY_HANDSHAKE_TIMEOUT,
    WIFI_REASON_BEACON_TIMEOUT = 200,
    WIFI_REASON_NO_AP_FOUND,
    WIFI_REASON_AUTH_FAIL,
    WIFI_REASON_HANDSHAKE_TIMEOUT = 204,
    WIFI_REASON_NO_AP_FOUND_W_COMPATIBLE_SECURITY = 210,
    WIFI_REASON_NO_AP_FOUND_IN_AUTHMODE_THRESHOLD,
    WIFI_REASON_NO_AP_FOUND_IN_RSSI_THRESHOLD
};
enum {
    WIFI_MODE_STA,
    WIFI_IF_STA,
    WIFI_PS_NONE,
    WIFI_ALL_CHANNEL_SCAN,
    WIFI_CONNECT_AP_BY_SIGNAL,
    WIFI_AUTH_OPEN,
    WIFI_AUTH_WPA2_PSK,
    WPA3_SAE_PWE_BOTH,
    ESP_ERR_WIFI_PASSWORD
};
typedef int wifi_init_config_t;
typedef struct {
    uint8_t reason;
} wifi_event_sta_disconnected_t;
typedef struct {
    struct {
        uint8_t ssid[32], password[64];
        int scan_method, sort_method, sae_pwe_h2e;
        struct {
            int authmode;
        } threshold;
    } sta;
} wifi_config_t;
typedef struct {
    const char *server;
} esp_sntp_config_t;
#define WIFI_INIT_CONFIG_DEFAULT() 0
#define ESP_NETIF_SNTP_DEFAULT_CONFIG(server) {server}
esp_err_t esp_event_loop_create_default(void);
esp_err_t esp_event_handler_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler,
                                     void *argument);
esp_err_t esp_netif_init(void);
void *esp_netif_create_default_wifi_sta(void);
esp_err_t esp_netif_set_hostname(void *interface, const char *name);
esp_err_t esp_netif_sntp_init(const esp_sntp_config_t *config);
void esp_netif_sntp_deinit(void);
esp_err_t esp_wifi_init(const wifi_init_config_t *config);
esp_err_t esp_wifi_set_mode(int mode);
esp_err_t esp_wifi_set_ps(int saving);
esp_err_t esp_wifi_set_config(int interface, wifi_config_t *config);
esp_err_t esp_wifi_start(void);
esp_err_t esp_wifi_stop(void);
esp_err_t esp_wifi_connect(void);
esp_err_t esp_wifi_disconnect(void);
esp_err_t esp_wifi_sta_get_rssi(int *rssi);

/* ---- http.c ---- */

enum { HTTP_METHOD_GET, HTTP_METHOD_POST, HTTP_METHOD_PUT };
enum { MBEDTLS_ERR_X509_CERT_VERIFY_FAILED = -0x2700, MBEDTLS_ERR_X509_FATAL_ERROR = -0x3000 };
typedef struct http_client *esp_http_client_handle_t;
typedef struct {
    const char *url;
    int method, timeout_ms;
    bool disable_auto_redirect;
    esp_err_t (*crt_bundle_attach)(void *);
} esp_http_client_config_t;
esp_err_t esp_crt_bundle_attach(void *tls);
esp_http_client_handle_t esp_http_client_init(const esp_http_client_config_t *config);
esp_err_t esp_http_client_set_header(esp_http_client_handle_t client, const char *name,
                                     const char *value);
esp_err_t esp_http_client_open(esp_http_client_handle_t client, int body_size);
esp_err_t esp_http_client_get_and_clear_last_tls_error(esp_http_client_handle_t client, int *code,
                                                       int *flags);
int esp_http_client_write(esp_http_client_handle_t client, const char *bytes, int size);
int64_t esp_http_client_fetch_headers(esp_http_client_handle_t client);
int esp_http_client_read_response(esp_http_client_handle_t client, char *bytes, int capacity);
int esp_http_client_get_status_code(esp_http_client_handle_t client);
bool esp_http_client_is_complete_data_received(esp_http_client_handle_t client);
esp_err_t esp_http_client_cleanup(esp_http_client_handle_t client);

/* ---- mqtt.c ---- */

enum {
    MQTT_EVENT_ANY = -1,
    MQTT_EVENT_ERROR,
    MQTT_EVENT_CONNECTED,
    MQTT_EVENT_DISCONNECTED,
    MQTT_EVENT_PUBLISHED,
    MQTT_EVENT_DATA
};
enum {
    MQTT_ERROR_TYPE_CONNECTION_REFUSED = 2,
    MQTT_CONNECTION_REFUSE_BAD_USERNAME = 4,
    MQTT_CONNECTION_REFUSE_NOT_AUTHORIZED
};
typedef struct mqtt_client *esp_mqtt_client_handle_t;
typedef struct {
    int error_type, connect_return_code;
} esp_mqtt_error_codes_t;
typedef struct {
    esp_mqtt_client_handle_t client;
    const char *data;
    int data_len, msg_id;
    const esp_mqtt_error_codes_t *error_handle;
} esp_mqtt_event_t;
typedef struct {
    struct {
        struct {
            const char *uri;
        } address;
        struct {
            esp_err_t (*crt_bundle_attach)(void *);
        } verification;
    } broker;
    struct {
        const char *username, *client_id;
        struct {
            const char *password;
        } authentication;
    } credentials;
    struct {
        struct {
            const char *topic, *msg;
            int qos, retain;
        } last_will;
        int keepalive, message_retransmit_timeout;
    } session;
    struct {
        uint64_t limit;
    } outbox;
} esp_mqtt_client_config_t;
esp_mqtt_client_handle_t esp_mqtt_client_init(const esp_mqtt_client_config_t *config);
esp_err_t esp_mqtt_client_register_event(esp_mqtt_client_handle_t client, int id,
                                         esp_event_handler_t handler, void *argument);
esp_err_t esp_mqtt_client_start(esp_mqtt_client_handle_t client);
esp_err_t esp_mqtt_client_stop(esp_mqtt_client_handle_t client);
esp_err_t esp_mqtt_client_destroy(esp_mqtt_client_handle_t client);
int esp_mqtt_client_subscribe_single(esp_mqtt_client_handle_t client, const char *topic, int qos);
int esp_mqtt_client_publish(esp_mqtt_client_handle_t client, const char *topic, const char *payload,
                            int size, int qos, int retain);

#endif
