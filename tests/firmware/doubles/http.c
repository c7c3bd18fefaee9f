/* A station that takes the token "right", and keeps each whole body as `request_<number>`. The
 * host's name chooses its fault: nowhere, selfsigned or portal. Nothing touches a socket. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "esp_idf.h"

struct http_client {
    esp_http_client_config_t config;
    bool authorised;
    int unsent, tls_code;
    FILE *body;
};

static bool is(esp_http_client_handle_t client, const char *host) {
    return strstr(client->config.url, host);
}

esp_err_t esp_crt_bundle_attach(void *tls) {
    return ESP_OK;
}

esp_http_client_handle_t esp_http_client_init(const esp_http_client_config_t *config) {
    require(config->crt_bundle_attach && config->timeout_ms, "check certificates, and time out");
    struct http_client *client = malloc(sizeof *client);
    *client = (struct http_client){.config = *config, .body = fopen("body", "wb")};
    return client;
}

esp_err_t esp_http_client_set_header(esp_http_client_handle_t client, const char *name,
                                     const char *value) {
    client->authorised |= !strcmp(name, "Authorization") && !strcmp(value, "Bearer right");
    return ESP_OK;
}

esp_err_t esp_http_client_open(esp_http_client_handle_t client, int body_size) {
    client->unsent = body_size;
    client->tls_code = is(client, "selfsigned") ? -MBEDTLS_ERR_X509_FATAL_ERROR : 0;
    return client->tls_code || is(client, "nowhere") ? ESP_FAIL : ESP_OK;
}

esp_err_t esp_http_client_get_and_clear_last_tls_error(esp_http_client_handle_t client, int *code,
                                                       int *flags) {
    *code = client->tls_code;
    return ESP_FAIL;
}

int esp_http_client_write(esp_http_client_handle_t client, const char *bytes, int size) {
    if (!client->authorised) {
        return -1; /* it has answered already, and hung up */
    }
    client->unsent -= size;
    return (int)fwrite(bytes, 1, (size_t)size, client->body);
}

int64_t esp_http_client_fetch_headers(esp_http_client_handle_t client) {
    static const char *const METHODS[] = {"GET", "POST", "PUT"};
    static int number;
    char name[32];
    if (client->authorised) {
        require(client->unsent == 0, "the body has the length that was announced");
        snprintf(name, sizeof name, "request_%d", ++number);
        fflush(client->body);
        rename("body", name);
        trace("http %s %s %s", METHODS[client->config.method], client->config.url, name);
    }
    return 0;
}

int esp_http_client_read_response(esp_http_client_handle_t client, char *bytes, int capacity) {
    return snprintf(bytes, (size_t)capacity, "%s",
                    is(client, "portal") ? "<html>" : "{\"ok\":true}");
}

int esp_http_client_get_status_code(esp_http_client_handle_t client) {
    return client->authorised ? 200 : 401;
}

bool esp_http_client_is_complete_data_received(esp_http_client_handle_t client) {
    return true;
}

esp_err_t esp_http_client_cleanup(esp_http_client_handle_t client) {
    fclose(client->body);
    free(client);
    return ESP_OK;
}
