/* Settings and state in NVS, which erases an old blob only when the new one is whole. */
#include "nvs.h"
#include "nvs_flash.h"
#include "port.h"

static nvs_handle_t handle;

static bool save(void *context, const char *name, const void *bytes, uint32_t size) {
    return nvs_set_blob(handle, name, bytes, size) == ESP_OK && nvs_commit(handle) == ESP_OK;
}

static uint32_t load(void *context, const char *name, void *bytes, uint32_t capacity) {
    size_t size = capacity;
    return nvs_get_blob(handle, name, bytes, &size) == ESP_OK ? (uint32_t)size : 0;
}

/* If it fails, so does every call with the handle, and the status says that storage is failing. */
void fw_blobs_open(ss_port *port) {
    if (nvs_flash_init() == ESP_ERR_NVS_NO_FREE_PAGES) { /* another firmware's leftovers */
        nvs_flash_erase();
        nvs_flash_init();
    }
    ESP_ERROR_CHECK_WITHOUT_ABORT(nvs_open("siren_twin", NVS_READWRITE, &handle));
    port->save = save;
    port->load = load;
}
