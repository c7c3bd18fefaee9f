/* Carries one request at a time, on a task of its own. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "esp_crt_bundle.h"
#include "esp_http_client.h"
#include "esp_system.h"
#include "esp_timer.h"
#include "files.h"
#include "freertos/FreeRTOS.h"
#include "freertos/queue.h"
#include "freertos/task.h"
#include "mbedtls/x509.h"
#include "port.h"

enum { STACK_BYTES = 8192, PRIORITY = 4, CHUNK_BYTES = 1024, MAX_AUTHORIZATION_BYTES = 128 };
enum {
    SILENCE_S = 15,
    UPLOAD_S = 300, /* the longest recording at 6.4 KB/s */
    HUNG_S = 900    /* a server that drips its reply defeats the other two */
};

static QueueHandle_t requests;
static int64_t began_us;
static uint32_t reply_bytes; /* the task's until it stores the outcome */
static atomic_int outcome;

static bool has_taken(int seconds) {
    return esp_timer_get_time() - began_us > seconds * INT64_C(1000000);
}

static bool send_bytes(esp_http_client_handle_t client, const char *bytes, uint32_t size) {
    return esp_http_client_write(client, bytes, (int)size) == (int)size;
}

static void send_file(esp_http_client_handle_t client, const char *name, uint32_t size) {
    static char chunk[CHUNK_BYTES];
    const int file = fw_files_open_for_reading(name);
    if (file < 0) {
        return;
    }
    while (size && !has_taken(UPLOAD_S)) {
        const ssize_t count = read(file, chunk, size < sizeof chunk ? size : sizeof chunk);
        if (count <= 0 || !send_bytes(client, chunk, (uint32_t)count)) {
            break;
        }
        size -= (uint32_t)count;
    }
    close(file);
}

static int why_not_connected(esp_http_client_handle_t client) {
    int negated = 0, flags = 0;
    esp_http_client_get_and_clear_last_tls_error(client, &negated, &flags);
    /* The first is a wrong name. The second is how the bundle's refusal of a root comes back. */
    return -negated == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED ||
                   -negated == MBEDTLS_ERR_X509_FATAL_ERROR
               ? SS_HTTP_CERTIFICATE
               : SS_HTTP_UNREACHABLE;
}

/* Step by step, the client follows no redirect, so the token goes nowhere else. */
static int exchange(esp_http_client_handle_t client, const ss_request *request) {
    char authorization[MAX_AUTHORIZATION_BYTES];
    snprintf(authorization, sizeof authorization, "Bearer %s", request->token);
    if (esp_http_client_set_header(client, "Authorization", authorization) != ESP_OK ||
        (request->content_type &&
         esp_http_client_set_header(client, "Content-Type", request->content_type) != ESP_OK)) {
        return SS_HTTP_UNREACHABLE;
    }
    if (esp_http_client_open(client, (int)request->body_size) != ESP_OK) {
        return why_not_connected(client);
    }
    /* Whether the body went does not matter here: a refusal may come early, and says more. */
    if (request->file) {
        send_file(client, request->file, request->body_size);
    } else {
        send_bytes(client, request->body, request->body_size);
    }
    if (esp_http_client_fetch_headers(client) < 0) {
        return SS_HTTP_UNREACHABLE;
    }
    reply_bytes = (uint32_t)esp_http_client_read_response(client, request->reply,
                                                          (int)request->reply_capacity);
    const int status = esp_http_client_get_status_code(client);
    const bool whole =
        reply_bytes == request->reply_capacity || esp_http_client_is_complete_data_received(client);
    return status > 0 && whole ? status : SS_HTTP_UNREACHABLE;
}

static int carry(const ss_request *request) {
    const esp_http_client_config_t config = {
        .url = request->url,
        .method = !strcmp(request->method, "POST")  ? HTTP_METHOD_POST
                  : !strcmp(request->method, "PUT") ? HTTP_METHOD_PUT
                                                    : HTTP_METHOD_GET,
        .timeout_ms = SILENCE_S * 1000,
        .disable_auto_redirect = true,
        .crt_bundle_attach = esp_crt_bundle_attach,
    };
    const esp_http_client_handle_t client = esp_http_client_init(&config);
    if (!client) {
        return SS_HTTP_UNREACHABLE;
    }
    const int status = exchange(client, request);
    esp_http_client_cleanup(client);
    return status;
}

static void serve(void *unused) {
    for (const ss_request *request;;) {
        if (xQueueReceive(requests, &request, portMAX_DELAY)) {
            atomic_store(&outcome, carry(request));
        }
    }
}

static void begin(void *context, const ss_request *request) {
    began_us = esp_timer_get_time();
    reply_bytes = 0;
    atomic_store(&outcome, SS_HTTP_PENDING);
    xQueueSend(requests, &request, 0);
}

static int32_t result(void *context, uint32_t *reply_size) {
    const int status = atomic_load(&outcome);
    if (status != SS_HTTP_PENDING) {
        *reply_size = reply_bytes;
    } else if (has_taken(HUNG_S)) {
        esp_system_abort("an HTTP request hung");
    }
    return status;
}

void fw_http_open(ss_port *port) {
    requests = xQueueCreate(1, sizeof(const ss_request *));
    const bool ready = requests && xTaskCreatePinnedToCore(serve, "http", STACK_BYTES, NULL,
                                                           PRIORITY, NULL, NETWORK_CORE) == pdPASS;
    ESP_ERROR_CHECK(ready ? ESP_OK : ESP_ERR_NO_MEM);
    port->http_begin = begin;
    port->http_result = result;
}
