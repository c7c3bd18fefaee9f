/* string.h, pipe.h and what the compiler calls, without a library. */
#include <stdint.h>
#include <string.h>

#include "pipe.h"

typedef uint32_t __attribute__((may_alias)) word;

/* From the start-up file. Each returns the number of bytes that it moved. */
int host_read(int file, void *bytes, size_t size);
int host_write(int file, const void *bytes, size_t size);

bool pipe_read(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const int moved = host_read(0, (char *)bytes + done, size - done);
        if (moved <= 0) {
            return false;
        }
        done += (size_t)moved;
    }
    return true;
}

void pipe_write(const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const int moved = host_write(1, (const char *)bytes + done, size - done);
        if (moved <= 0) {
            return;
        }
        done += (size_t)moved;
    }
}

/* Aligned blocks move by words, as in any chip's library, so that counts are not inflated. */
void *memcpy(void *target, const void *source, size_t size) {
    uint8_t *to = target;
    const uint8_t *from = source;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0) {
        for (; size >= sizeof(word); size -= sizeof(word)) {
            *(word *)to = *(const word *)from;
            to += sizeof(word);
            from += sizeof(word);
        }
    }
    while (size--) {
        *to++ = *from++;
    }
    return target;
}

void *memset(void *target, int value, size_t size) {
    uint8_t *to = target;
    for (; size >= sizeof(word) && (uintptr_t)to % sizeof(word) == 0; size -= sizeof(word)) {
        *(word *)to = (uint8_t)value * 0x01010101u;
        to += sizeof(word);
    }
    while (size--) {
        *to++ = (uint8_t)value;
    }
    return target;
}

void *memmove(void *target, const void *source, size_t size) {
    if ((uintptr_t)target <= (uintptr_t)source) {
        return memcpy(target, source, size); /* this one copies upwards */
    }
    while (size--) {
        ((uint8_t *)target)[size] = ((const uint8_t *)source)[size];
    }
    return target;
}

int memcmp(const void *a, const void *b, size_t size) {
    int difference = 0;
    for (size_t i = 0; i < size && !difference; i++) {
        difference = ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i];
    }
    return difference;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) {
        length++;
    }
    return length;
}

int strcmp(const char *a, const char *b) {
    return memcmp(a, b, strlen(a) + 1); /* this one stops at the first difference */
}

/* The sensor multiplies 64-bit numbers. An ESP32 has instructions for that; this core has not. */
uint64_t __muldi3(uint64_t a, uint64_t b) {
    const uint32_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    const uint32_t a0 = a_low & 0xFFFF, a1 = a_low >> 16, b0 = b_low & 0xFFFF, b1 = b_low >> 16;
    const uint32_t high = a1 * b1 + a_low * (uint32_t)(b >> 32) + (uint32_t)(a >> 32) * b_low;
    return ((uint64_t)high << 32) + (((uint64_t)(a1 * b0) + a0 * b1) << 16) + a0 * b0;
}
