#include "wifi.h"

#include <stdatomic.h>
#include <string.h>

#include "esp_event.h"
#include "esp_netif.h"
#include "esp_timer.h"
#include "esp_wifi.h"

enum { RETRY_S = 3, ATTEMPT_S = 60 }; /* an attempt that brings no address is given up */

static atomic_int state = SS_NETWORK_OFF;
static atomic_int rssi_dbm;
static atomic_uint next_attempt_s;
static atomic_bool associated;
static bool radio_is_on;

static unsigned uptime_s(void) {
    return (unsigned)(esp_timer_get_time() / 1000000);
}

static ss_network after_disconnection(uint8_t reason) {
    switch (reason) {
    case WIFI_REASON_NO_AP_FOUND:
    case WIFI_REASON_NO_AP_FOUND_IN_RSSI_THRESHOLD:
        return SS_NETWORK_NOT_FOUND;
    case WIFI_REASON_AUTH_FAIL:
    case WIFI_REASON_MIC_FAILURE:
    case WIFI_REASON_HANDSHAKE_TIMEOUT:
    case WIFI_REASON_4WAY_HANDSHAKE_TIMEOUT:
    case WIFI_REASON_NO_AP_FOUND_W_COMPATIBLE_SECURITY: /* it wants a password, or wants none */
    case WIFI_REASON_NO_AP_FOUND_IN_AUTHMODE_THRESHOLD:
        return SS_NETWORK_WRONG_PASSWORD;
    default:
        return state == SS_NETWORK_UP ? SS_NETWORK_JOINING : (ss_network)state;
    }
}

/* Runs on the event task. */
static void on_event(void *unused, esp_event_base_t base, int32_t id, void *data) {
    if (base == IP_EVENT && id == IP_EVENT_STA_GOT_IP) {
        state = SS_NETWORK_UP;
    } else if (base == IP_EVENT && id == IP_EVENT_STA_LOST_IP && state == SS_NETWORK_UP) {
        state = SS_NETWORK_JOINING;
    } else if (base == WIFI_EVENT && id == WIFI_EVENT_STA_START) {
        state = SS_NETWORK_JOINING; /* any event from an earlier network has come by now */
        next_attempt_s = 0;
    } else if (base == WIFI_EVENT && id == WIFI_EVENT_STA_CONNECTED) {
        associated = true;
    } else if (base == WIFI_EVENT && id == WIFI_EVENT_STA_DISCONNECTED) {
        associated = false;
        next_attempt_s = uptime_s() + RETRY_S;
        state = after_disconnection(((const wifi_event_sta_disconnected_t *)data)->reason);
    }
}

void fw_wifi_open(void) {
    const wifi_init_config_t config = WIFI_INIT_CONFIG_DEFAULT();
    ESP_ERROR_CHECK(esp_netif_init());
    ESP_ERROR_CHECK(esp_event_loop_create_default());
    ESP_ERROR_CHECK(esp_netif_set_hostname(esp_netif_create_default_wifi_sta(), "siren-twin"));
    ESP_ERROR_CHECK(esp_wifi_init(&config));
    ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, ESP_EVENT_ANY_ID, on_event, NULL));
    ESP_ERROR_CHECK(esp_event_handler_register(IP_EVENT, ESP_EVENT_ANY_ID, on_event, NULL));
    ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
    /* Waking for each beacon makes the supply, and so the microphone, tick ten times a second. */
    ESP_ERROR_CHECK(esp_wifi_set_ps(WIFI_PS_NONE));
}

void fw_wifi_join(const char *ssid, const char *password) {
    if (radio_is_on) {
        esp_wifi_stop();
    }
    radio_is_on = false;
    state = *ssid ? SS_NETWORK_JOINING : SS_NETWORK_OFF;
    if (!*ssid) {
        return;
    }
    wifi_config_t config = {
        .sta = {
            .scan_method = WIFI_ALL_CHANNEL_SCAN,
            .sort_method = WIFI_CONNECT_AP_BY_SIGNAL,
            .threshold.authmode = *password ? WIFI_AUTH_WPA2_PSK : WIFI_AUTH_OPEN,
            .sae_pwe_h2e = WPA3_SAE_PWE_BOTH,
        }};
    /* A name or password of the greatest length has no NUL. */
    memcpy(config.sta.ssid, ssid, strnlen(ssid, sizeof config.sta.ssid));
    memcpy(config.sta.password, password, strnlen(password, sizeof config.sta.password));
    const esp_err_t error = esp_wifi_set_config(WIFI_IF_STA, &config);
    if (error != ESP_OK) { /* never abort on a setting: it would come back after the reboot */
        state = error == ESP_ERR_WIFI_PASSWORD ? SS_NETWORK_WRONG_PASSWORD : SS_NETWORK_NOT_FOUND;
        return;
    }
    next_attempt_s = uptime_s() + ATTEMPT_S; /* WIFI_EVENT_STA_START brings it forward */
    radio_is_on = ESP_ERROR_CHECK_WITHOUT_ABORT(esp_wifi_start()) == ESP_OK;
}

bool fw_wifi_tend(void) {
    const bool up = radio_is_on && state == SS_NETWORK_UP;
    int rssi = 0;
    if (up) {
        esp_wifi_sta_get_rssi(&rssi);
    } else if (radio_is_on && uptime_s() >= next_attempt_s) {
        next_attempt_s = uptime_s() + ATTEMPT_S;
        associated ? esp_wifi_disconnect() : esp_wifi_connect();
    }
    rssi_dbm = rssi;
    return up;
}

void fw_wifi_vitals(ss_vitals *vitals) {
    vitals->network = (ss_network)state;
    vitals->rssi_dbm = rssi_dbm;
}
