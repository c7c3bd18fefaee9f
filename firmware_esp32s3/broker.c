#include "broker.h"

#include <stdatomic.h>
#include <string.h>

#include "esp_crt_bundle.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "mqtt_client.h"

enum { KEEPALIVE_S = 30, OUTBOX_BYTES = 8192 };
enum { STOP_ATTEMPTS = 50, STOP_PAUSE_MS = 100, RESTART_US = 2000000 };
/* Longer than the outbox keeps anything. The sensor repeats what it must; the client's own repeat
 * could put an old retained state on top of a newer one. */
enum { NEVER_RESEND_MS = 3600 * 1000 };

static esp_mqtt_client_handle_t client;
static const ss_connections *settings;
static int64_t next_start_us;
static atomic_int state = SS_BROKER_JOINING;
static atomic_uint session;
/* The latest message: the client's id in the upper half, ours in the lower. An acknowledgement can
 * come before the client has said which id it chose, so the two are matched only on demand. */
static atomic_uint sent;
static atomic_uint acknowledged;

static bool is_text(const char *bytes, int size, const char *text) {
    return (size_t)size == strlen(text) && !memcmp(bytes, text, (size_t)size);
}

static bool is_refused_login(const esp_mqtt_error_codes_t *error) {
    return error->error_type == MQTT_ERROR_TYPE_CONNECTION_REFUSED &&
           (error->connect_return_code == MQTT_CONNECTION_REFUSE_BAD_USERNAME ||
            error->connect_return_code == MQTT_CONNECTION_REFUSE_NOT_AUTHORIZED);
}

/* Runs on the client's task. */
static void on_event(void *unused, esp_event_base_t base, int32_t id, void *data) {
    const esp_mqtt_event_t *event = data;
    if (id == MQTT_EVENT_CONNECTED) {
        esp_mqtt_client_subscribe_single(event->client, settings->mqtt_birth_topic, 0);
        session++;
        state = SS_BROKER_UP;
    } else if (id == MQTT_EVENT_ERROR && is_refused_login(event->error_handle)) {
        state = SS_BROKER_WRONG_PASSWORD;
    } else if (id == MQTT_EVENT_DISCONNECTED && state != SS_BROKER_WRONG_PASSWORD) {
        state = SS_BROKER_UNREACHABLE;
    } else if (id == MQTT_EVENT_PUBLISHED) {
        acknowledged = (unsigned)event->msg_id;
    } else if (id == MQTT_EVENT_DATA && is_text(event->data, event->data_len, "online")) {
        session++;
    }
}

static const char *or_null(const char *text) {
    return *text ? text : NULL;
}

void fw_broker_join(const ss_connections *connections) {
    if (client || esp_timer_get_time() < next_start_us) {
        return;
    }
    const esp_mqtt_client_config_t config = {
        .broker = {.address.uri = connections->mqtt_url,
                   .verification.crt_bundle_attach = esp_crt_bundle_attach},
        .credentials = {.username = or_null(connections->mqtt_user),
                        .client_id = connections->mqtt_client_id,
                        .authentication.password = or_null(connections->mqtt_password)},
        .session = {.last_will = {.topic = connections->mqtt_will_topic,
                                  .msg = "offline",
                                  .qos = 1,
                                  .retain = true},
                    .keepalive = KEEPALIVE_S,
                    .message_retransmit_timeout = NEVER_RESEND_MS},
        .outbox.limit = OUTBOX_BYTES,
    };
    settings = connections;
    client = esp_mqtt_client_init(&config);
    if (!client ||
        esp_mqtt_client_register_event(client, MQTT_EVENT_ANY, on_event, NULL) != ESP_OK ||
        esp_mqtt_client_start(client) != ESP_OK) {
        esp_mqtt_client_destroy(client);
        client = NULL;
        next_start_us = esp_timer_get_time() + RESTART_US;
        state = SS_BROKER_UNREACHABLE;
    }
}

void fw_broker_leave(void) {
    if (client) {
        if (state == SS_BROKER_UP) { /* a broker drops the will of a client that says goodbye */
            esp_mqtt_client_publish(client, settings->mqtt_will_topic, "offline", 0, 0, true);
        }
        /* Stopping fails on a task that has only just started, or whose link has just broken, and
         * destroying would then free the client under it. */
        for (int i = 0; i < STOP_ATTEMPTS && esp_mqtt_client_stop(client) != ESP_OK; i++) {
            vTaskDelay(pdMS_TO_TICKS(STOP_PAUSE_MS));
        }
        esp_mqtt_client_destroy(client);
        client = NULL;
    }
    state = SS_BROKER_JOINING;
    acknowledged = 0;
    sent = 0;
}

void fw_broker_publish(uint16_t id, const char *topic, const char *payload, uint32_t size,
                       bool retain) {
    if (state != SS_BROKER_UP) {
        return;
    }
    const int chosen = esp_mqtt_client_publish(client, topic, payload, (int)size, 1, retain);
    if (chosen > 0) {
        sent = (unsigned)chosen << 16 | id;
    }
}

void fw_broker_vitals(ss_vitals *vitals) {
    const unsigned latest = acknowledged, pair = sent;
    vitals->broker = (ss_broker)state;
    vitals->mqtt_session = session;
    vitals->mqtt_acked = pair >> 16 == latest ? pair & 0xFFFF : 0;
}
