/* A sensor's port in static memory, with no C library beyond <string.h>. */
#ifndef RIG_H
#define RIG_H

#include "siren_sensor.h"

enum { RIG_FILES = 16, RIG_FILE_BYTES = 330000, RIG_SPOOL_BYTES = 700000 };

typedef struct {
    char name[SS_NAME_BYTES];
    uint32_t size;
    uint8_t bytes[RIG_FILE_BYTES];
} rig_file;

typedef struct {
    uint64_t uptime_ms;
    uint32_t random;
    uint32_t published;
    const ss_request *request; /* in flight */
    int32_t status;            /* how that ends: SS_HTTP_PENDING, until a test says */
    uint32_t reply_size;
    void (*on_output)(const char *text, uint32_t size); /* every line, report and payload */
    rig_file files[RIG_FILES];
    rig_file blobs[2];
    uint32_t slots[SS_MODEL_SLOTS][SD_MAX_MODEL_BYTES / 4];
} rig_state;

extern rig_state rig;

/* Starts a sensor on whatever the storage holds. `model` may be NULL. */
ss_sensor *rig_start(const void *model, uint32_t size);

void rig_erase(void);

/* Makes a file, or with `rig.blobs` a blob, if there is none of that name. NULL if full. */
rig_file *rig_open(rig_file *table, int count, const char *name);

#endif
