/* Flash as files, so that it outlives the process. `partitions` has a label and a size a line.
 * `foreign_nvs` is another firmware's leftovers; with `broken_spool`, LittleFS cannot mount. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "esp_idf.h"

enum { SECTOR_BYTES = 4096, MAX_KEY_BYTES = 15, HANDLE = 7 };

static bool nvs_is_ready;

esp_err_t nvs_flash_init(void) {
    nvs_is_ready = !world_has("foreign_nvs");
    return nvs_is_ready ? ESP_OK : ESP_ERR_NVS_NO_FREE_PAGES;
}

esp_err_t nvs_flash_erase(void) {
    return unlink("foreign_nvs");
}

esp_err_t nvs_open(const char *space, int mode, nvs_handle_t *handle) {
    if (!nvs_is_ready || strlen(space) > MAX_KEY_BYTES) {
        return ESP_FAIL;
    }
    *handle = HANDLE;
    return ESP_OK;
}

esp_err_t nvs_set_blob(nvs_handle_t handle, const char *key, const void *bytes, size_t size) {
    if (handle != HANDLE || strlen(key) > MAX_KEY_BYTES) {
        return ESP_FAIL;
    }
    FILE *file = fopen("new_blob", "wb");
    fwrite(bytes, 1, size, file);
    fclose(file);
    return rename("new_blob", key);
}

esp_err_t nvs_get_blob(nvs_handle_t handle, const char *key, void *bytes, size_t *size) {
    FILE *file = handle == HANDLE ? fopen(key, "rb") : NULL;
    if (!file) {
        return ESP_ERR_NOT_FOUND;
    }
    *size = fread(bytes, 1, *size, file);
    const bool whole = fgetc(file) == EOF;
    fclose(file);
    return whole ? ESP_OK : ESP_FAIL;
}

esp_err_t nvs_commit(nvs_handle_t handle) {
    return handle == HANDLE ? ESP_OK : ESP_FAIL;
}

/* A new partition is all zeros, so a write that was not preceded by an erase stores nothing. */
static void map(esp_partition_t *partition) {
    char name[32];
    snprintf(name, sizeof name, "%s.bin", partition->label);
    const int file = open(name, O_RDWR | O_CREAT, 0600);
    require(ftruncate(file, partition->size) == 0, "a partition's file");
    partition->bytes = mmap(NULL, partition->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    partition->erase_size = SECTOR_BYTES;
    close(file);
}

const esp_partition_t *esp_partition_find_first(int type, int subtype, const char *label) {
    esp_partition_t *partition = calloc(1, sizeof *partition);
    FILE *table = fopen("partitions", "r");
    while (strcmp(partition->label, label)) {
        require(fscanf(table, "%16s %u", partition->label, &partition->size) == 2, label);
    }
    fclose(table);
    map(partition);
    return partition;
}

esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size) {
    if (offset % SECTOR_BYTES || size % SECTOR_BYTES || offset + size > partition->size) {
        return ESP_FAIL;
    }
    memset(partition->bytes + offset, 0xFF, size);
    return ESP_OK;
}

esp_err_t esp_partition_write(const esp_partition_t *partition, size_t offset, const void *bytes,
                              size_t size) {
    if (offset + size > partition->size) {
        return ESP_FAIL;
    }
    for (size_t i = 0; i < size; i++) {
        partition->bytes[offset + i] &= ((const uint8_t *)bytes)[i];
    }
    return ESP_OK;
}

esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size, int kind,
                             const void **mapping, esp_partition_mmap_handle_t *handle) {
    *mapping = partition->bytes + offset;
    return offset + size <= partition->size ? ESP_OK : ESP_FAIL;
}

esp_err_t esp_vfs_littlefs_register(const esp_vfs_littlefs_conf_t *config) {
    if (config->format_if_mount_failed && !world_has("broken_spool")) {
        mkdir(config->base_path, 0700);
    }
    return world_has(config->base_path) ? ESP_OK : ESP_FAIL;
}
