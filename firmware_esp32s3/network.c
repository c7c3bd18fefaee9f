/* The task that owns Wi-Fi, SNTP and MQTT. The sensor's task only leaves it copies, because even
 * queueing an MQTT message waits for as long as the client is trying to connect. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "broker.h"
#include "esp_heap_caps.h"
#include "esp_netif_sntp.h"
#include "freertos/FreeRTOS.h"
#include "freertos/queue.h"
#include "freertos/task.h"
#include "port.h"
#include "wifi.h"

enum { STACK_BYTES = 5120, PRIORITY = 5, TEND_MS = 250, QUEUED_MESSAGES = 8 };

typedef struct {
    ss_connections connections;
    unsigned number;
    char strings[];
} plan;

typedef struct {
    uint16_t id;
    bool retain;
    uint32_t size;
    const char *topic; /* after the payload's NUL */
    char payload[];
} message;

static QueueHandle_t messages;
static _Atomic(plan *) next_plan;
static atomic_uint plan_in_force;
static unsigned plans_made;
static bool wants_wifi;

/* ---- On the network's task ---- */

static bool sntp_is_on;

static void keep_services_running(const ss_connections *connections) {
    if (*connections->time_server && !sntp_is_on) { /* lwIP keeps the pointer */
        const esp_sntp_config_t config = ESP_NETIF_SNTP_DEFAULT_CONFIG(connections->time_server);
        sntp_is_on = esp_netif_sntp_init(&config) == ESP_OK;
    }
    if (*connections->mqtt_url) {
        fw_broker_join(connections);
    }
}

static void run_network(void *unused) {
    plan *current = NULL;
    fw_wifi_open();
    for (;;) {
        plan *next = atomic_exchange(&next_plan, NULL);
        if (next) {
            fw_broker_leave();
            esp_netif_sntp_deinit();
            sntp_is_on = false;
            free(current);
            current = next;
            fw_wifi_join(current->connections.wifi_ssid, current->connections.wifi_password);
            plan_in_force = current->number;
        }
        if (fw_wifi_tend() && current) {
            keep_services_running(&current->connections);
        }
        message *item;
        if (xQueueReceive(messages, &item, pdMS_TO_TICKS(TEND_MS))) {
            fw_broker_publish(item->id, item->topic, item->payload, item->size, item->retain);
            free(item);
        }
    }
}

/* ---- On the sensor's task ---- */

static void change_connections(void *context, const ss_connections *connections) {
    ss_connections copy = *connections;
    const char **const fields[] = {
        &copy.wifi_ssid,      &copy.wifi_password,   &copy.time_server,
        &copy.mqtt_url,       &copy.mqtt_user,       &copy.mqtt_password,
        &copy.mqtt_client_id, &copy.mqtt_will_topic, &copy.mqtt_birth_topic};
    _Static_assert(sizeof fields == sizeof copy, "every string of ss_connections must be copied");
    const size_t count = sizeof fields / sizeof *fields;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += strlen(*fields[i]) + 1;
    }
    plan *made = malloc(sizeof *made + size);
    ESP_ERROR_CHECK(made ? ESP_OK
                         : ESP_ERR_NO_MEM); /* the settings are saved, so a reboot applies them */
    char *end = made->strings;
    for (size_t i = 0; i < count; i++) {
        *fields[i] = strcpy(end, *fields[i]);
        end += strlen(end) + 1;
    }
    made->connections = copy;
    made->number = ++plans_made;
    wants_wifi = *copy.wifi_ssid;
    free(atomic_exchange(&next_plan, made));
}

static void get_vitals(void *context, ss_vitals *vitals) {
    const bool up_to_date = plan_in_force == plans_made;
    fw_wifi_vitals(vitals);
    fw_broker_vitals(vitals);
    if (!up_to_date || !wants_wifi) { /* those two still speak of the old settings */
        vitals->network = wants_wifi ? SS_NETWORK_JOINING : SS_NETWORK_OFF;
        vitals->broker = SS_BROKER_JOINING;
    }
    vitals->free_memory_bytes = (uint32_t)heap_caps_get_free_size(MALLOC_CAP_INTERNAL);
}

static uint32_t publish(void *context, const char *topic, const char *payload, uint32_t size,
                        bool retain) {
    static uint16_t last_id;
    message *item = malloc(sizeof *item + size + 1 + strlen(topic) + 1);
    if (!item) {
        return 0;
    }
    last_id = (uint16_t)(last_id % UINT16_MAX + 1);
    *item = (message){.id = last_id, .retain = retain, .size = size};
    memcpy(item->payload, payload, size);
    item->payload[size] = '\0'; /* given a size of 0, the client measures it */
    item->topic = strcpy(item->payload + size + 1, topic);
    if (!xQueueSend(messages, &item, 0)) {
        free(item);
        return 0;
    }
    return last_id;
}

void fw_network_open(ss_port *port) {
    messages = xQueueCreate(QUEUED_MESSAGES, sizeof(message *));
    ESP_ERROR_CHECK(messages ? ESP_OK : ESP_ERR_NO_MEM);
    port->connect = change_connections;
    port->vitals = get_vitals;
    port->mqtt_publish = publish;
}

void fw_network_start(void) {
    const BaseType_t created = xTaskCreatePinnedToCore(run_network, "network", STACK_BYTES, NULL,
                                                       PRIORITY, NULL, NETWORK_CORE);
    ESP_ERROR_CHECK(created == pdPASS ? ESP_OK : ESP_ERR_NO_MEM);
}
