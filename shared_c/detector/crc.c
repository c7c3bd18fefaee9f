#include "tables.h"

uint32_t sd_crc32(uint32_t crc, const void *bytes, size_t size) {
    const uint8_t *byte = bytes;
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= byte[i];
        crc = (crc >> 4) ^ sd_crc_nibbles[crc & 15];
        crc = (crc >> 4) ^ sd_crc_nibbles[crc & 15];
    }
    return ~crc;
}
