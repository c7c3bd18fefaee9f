#include "tables.h"

/* Four bytes a step, since a sensor checksums all the audio of its clips. */
uint32_t sd_crc32(uint32_t crc, const void *bytes, size_t size) {
    const uint8_t *byte = bytes;
    crc = ~crc;
    for (; size >= 4; byte += 4, size -= 4) {
        crc = sd_crc_bytes[3][(crc & 255) ^ byte[0]] ^ sd_crc_bytes[2][(crc >> 8 & 255) ^ byte[1]] ^
              sd_crc_bytes[1][(crc >> 16 & 255) ^ byte[2]] ^ sd_crc_bytes[0][crc >> 24 ^ byte[3]];
    }
    for (; size; byte++, size--) {
        crc = crc >> 8 ^ sd_crc_bytes[0][(crc & 255) ^ *byte];
    }
    return ~crc;
}
