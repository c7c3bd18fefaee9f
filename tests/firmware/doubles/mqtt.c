/* A broker that refuses the password "wrong", and is never found at the host "nowhere". While there
 * is `broker_hangs`, so does publishing. `birth` makes Home Assistant say "online", once, and
 * `no_memory` fails one start. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "esp_idf.h"

struct mqtt_client {
    esp_mqtt_client_config_t config;
    esp_event_handler_t handler;
    bool running, asked_to_stop;
    int last_id;
};

static void post(esp_mqtt_client_handle_t client, int id, esp_mqtt_event_t event) {
    event.client = client;
    client->handler(NULL, MQTT_EVENTS, id, &event);
}

esp_mqtt_client_handle_t esp_mqtt_client_init(const esp_mqtt_client_config_t *config) {
    require(config->broker.verification.crt_bundle_attach && config->outbox.limit,
            "check certificates, and bound the outbox");
    if (unlink("no_memory") == 0) {
        return NULL;
    }
    struct mqtt_client *client = malloc(sizeof *client);
    *client = (struct mqtt_client){.config = *config};
    trace("mqtt will %s retain %d %s", config->session.last_will.topic,
          config->session.last_will.retain, config->session.last_will.msg);
    return client;
}

esp_err_t esp_mqtt_client_register_event(esp_mqtt_client_handle_t client, int id,
                                         esp_event_handler_t handler, void *argument) {
    client->handler = handler;
    return ESP_OK;
}

esp_err_t esp_mqtt_client_start(esp_mqtt_client_handle_t client) {
    const esp_mqtt_error_codes_t refusal = {MQTT_ERROR_TYPE_CONNECTION_REFUSED,
                                            MQTT_CONNECTION_REFUSE_NOT_AUTHORIZED};
    const char *password = client->config.credentials.authentication.password;
    const bool refused = password && !strcmp(password, "wrong");
    const bool found = !strstr(client->config.broker.address.uri, "nowhere");
    client->running = true;
    if (refused) {
        post(client, MQTT_EVENT_ERROR, (esp_mqtt_event_t){.error_handle = &refusal});
    }
    post(client, found && !refused ? MQTT_EVENT_CONNECTED : MQTT_EVENT_DISCONNECTED,
         (esp_mqtt_event_t){0});
    return ESP_OK;
}

/* The first attempt fails, as on a link that has just broken. */
esp_err_t esp_mqtt_client_stop(esp_mqtt_client_handle_t client) {
    client->running = !client->asked_to_stop;
    client->asked_to_stop = true;
    return client->running ? ESP_FAIL : ESP_OK;
}

esp_err_t esp_mqtt_client_destroy(esp_mqtt_client_handle_t client) {
    require(!client || !client->running, "destroy only a stopped client");
    free(client);
    return ESP_OK;
}

int esp_mqtt_client_subscribe_single(esp_mqtt_client_handle_t client, const char *topic, int qos) {
    trace("mqtt subscribe %s", topic);
    return ++client->last_id;
}

/* The acknowledgement comes before the caller learns the id, as it can from the client's task. */
int esp_mqtt_client_publish(esp_mqtt_client_handle_t client, const char *topic, const char *payload,
                            int size, int qos, int retain) {
    trace("mqtt publish %s retain %d %.*s", topic, retain, size ? size : (int)strlen(payload),
          payload);
    while (world_has("broker_hangs")) {
        vTaskDelay(10);
    }
    if (unlink("birth") == 0) {
        post(client, MQTT_EVENT_DATA, (esp_mqtt_event_t){.data = "online", .data_len = 6});
    }
    if (qos) {
        post(client, MQTT_EVENT_PUBLISHED, (esp_mqtt_event_t){.msg_id = ++client->last_id});
    }
    return qos ? client->last_id : 0;
}
