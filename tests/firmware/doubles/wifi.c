/* One network, "street" with the password "correct horse", in range unless there is `router_off`.
 */
#include <string.h>

#include "esp_idf.h"

static esp_event_handler_t handlers[2];
static wifi_config_t config;
static bool started, associated;
static const char *time_server;

static void post(esp_event_base_t base, int32_t id, uint8_t reason) {
    wifi_event_sta_disconnected_t data = {reason};
    handlers[base](NULL, base, id, &data);
}

static void drop(uint8_t reason) {
    associated = false;
    post(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, reason);
}

esp_err_t esp_event_handler_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler,
                                     void *argument) {
    handlers[base] = handler;
    return ESP_OK;
}

esp_err_t esp_event_loop_create_default(void) {
    return ESP_OK;
}

esp_err_t esp_netif_init(void) {
    return ESP_OK;
}

void *esp_netif_create_default_wifi_sta(void) {
    return &config;
}

esp_err_t esp_netif_set_hostname(void *interface, const char *name) {
    return ESP_OK;
}

esp_err_t esp_wifi_init(const wifi_init_config_t *unused) {
    trace("radio on");
    return ESP_OK;
}

esp_err_t esp_wifi_set_mode(int mode) {
    return ESP_OK;
}

esp_err_t esp_wifi_set_ps(int saving) {
    return ESP_OK;
}

esp_err_t esp_wifi_set_config(int interface, wifi_config_t *given) {
    config = *given;
    trace("wifi %.32s", (const char *)config.sta.ssid);
    return associated ? ESP_FAIL : ESP_OK;
}

esp_err_t esp_wifi_start(void) {
    started = true;
    post(WIFI_EVENT, WIFI_EVENT_STA_START, 0);
    return ESP_OK;
}

esp_err_t esp_wifi_disconnect(void) {
    if (associated) {
        drop(WIFI_REASON_ASSOC_LEAVE);
    }
    return ESP_OK;
}

esp_err_t esp_wifi_stop(void) {
    started = false;
    return esp_wifi_disconnect();
}

esp_err_t esp_wifi_connect(void) {
    require(started && !associated, "connect only a started, idle station");
    if (world_has("router_off") || memcmp(config.sta.ssid, "street", sizeof "street")) {
        log_error("E (%d) wifi: %0200d\n", 1234, 0);
        drop(WIFI_REASON_NO_AP_FOUND);
    } else if (memcmp(config.sta.password, "correct horse", sizeof "correct horse")) {
        drop(WIFI_REASON_4WAY_HANDSHAKE_TIMEOUT);
    } else {
        associated = true;
        post(WIFI_EVENT, WIFI_EVENT_STA_CONNECTED, 0);
        post(IP_EVENT, IP_EVENT_STA_GOT_IP, 0);
    }
    return ESP_OK;
}

esp_err_t esp_wifi_sta_get_rssi(int *rssi) {
    if (world_has("router_off")) {
        drop(WIFI_REASON_BEACON_TIMEOUT);
        return ESP_FAIL;
    }
    *rssi = -61;
    return ESP_OK;
}

esp_err_t esp_netif_sntp_init(const esp_sntp_config_t *given) {
    require(!time_server, "SNTP starts once");
    time_server = given->server;
    trace("sntp %s", time_server);
    return ESP_OK;
}

void esp_netif_sntp_deinit(void) {
    if (time_server) {
        trace("sntp stops %s", time_server); /* lwIP has used the pointer all along */
    }
    time_server = NULL;
}
