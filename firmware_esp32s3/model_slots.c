/* Two partitions, mapped into memory, so that a model takes no RAM. */
#include "esp_partition.h"
#include "port.h"

static const char *const LABELS[SS_MODEL_SLOTS] = {"model0", "model1"};
static const esp_partition_t *partitions[SS_MODEL_SLOTS];
static const void *mappings[SS_MODEL_SLOTS];

static uint32_t round_up(uint32_t offset, uint32_t sector) {
    return (offset + sector - 1) / sector * sector;
}

/* The flash driver drops what the cache holds of any range that it changes. */
static bool write_slot(void *context, uint32_t slot, uint32_t offset, const void *bytes,
                       uint32_t size) {
    const esp_partition_t *partition = partitions[slot];
    const uint32_t erased = round_up(offset, partition->erase_size);
    const uint32_t needed = round_up(offset + size, partition->erase_size);
    if (needed > erased &&
        esp_partition_erase_range(partition, erased, needed - erased) != ESP_OK) {
        return false;
    }
    return esp_partition_write(partition, offset, bytes, size) == ESP_OK;
}

static const void *map_slot(void *context, uint32_t slot) {
    return mappings[slot];
}

void fw_model_slots_open(ss_port *port) {
    for (int slot = 0; slot < SS_MODEL_SLOTS; slot++) {
        esp_partition_mmap_handle_t never_unmapped;
        partitions[slot] = esp_partition_find_first(ESP_PARTITION_TYPE_DATA,
                                                    ESP_PARTITION_SUBTYPE_ANY, LABELS[slot]);
        ESP_ERROR_CHECK(partitions[slot] ? ESP_OK : ESP_ERR_NOT_FOUND);
        ESP_ERROR_CHECK(esp_partition_mmap(partitions[slot], 0, SD_MAX_MODEL_BYTES,
                                           ESP_PARTITION_MMAP_DATA, &mappings[slot],
                                           &never_unmapped));
    }
    port->model_write = write_slot;
    port->model_map = map_slot;
}
