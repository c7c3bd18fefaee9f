/* Which model runs. A new one goes into the spare slot, and takes over only once it has loaded. */
#ifndef SS_SLOTS_H
#define SS_SLOTS_H

#include "siren_sensor.h"

enum { SS_BUILTIN_MODEL = 0 };

typedef struct {
    sd_model model;
    uint32_t running; /* as in the ledger, but after any fallback */
    uint32_t size;    /* of the model that is arriving; 0 if none is */
    uint32_t received;
    uint32_t offered;    /* its checksum, if `from_station` */
    uint64_t touched_ms; /* when its latest bytes came */
    uint32_t refused;
    uint32_t refusals;
    bool from_station;
} ss_slots;

/* Starts the detector with the chosen model, or else the previous one, the built-in one or none. */
void ss_slots_open(ss_sensor *sensor);

/* These return NULL, or a sentence that says why not. */
const char *ss_slots_begin(ss_sensor *sensor, uint32_t size);
const char *ss_slots_write(ss_sensor *sensor, uint32_t offset, const void *bytes, uint32_t size);
const char *ss_slots_end(ss_sensor *sensor);
const char *ss_slots_switch(ss_sensor *sensor, uint32_t place);

/* A station wants this model to run. Leaves `from_station` set if it has to be fetched. */
void ss_slots_offer(ss_sensor *sensor, uint32_t checksum, uint32_t size);

/* Forgets the model that was arriving. */
void ss_slots_cancel(ss_sensor *sensor);

const char *ss_model_source(const ss_sensor *sensor);

#endif
