/* The two blobs that outlast a restart: the preferences, and a ledger of counts and places. */
#ifndef SS_LEDGER_H
#define SS_LEDGER_H

#include "preferences.h"
#include "siren_sensor.h"

/* A place in the spool. */
typedef struct {
    uint32_t file;
    uint32_t offset;
} ss_cursor;

typedef struct {
    ss_cursor station; /* all before it was acknowledged */
    ss_cursor broker;
    uint32_t lost_samples;
    uint32_t lost_records;
    uint32_t lost_clips;
    uint32_t day; /* local, since 1970 */
    uint32_t today;
    uint32_t model; /* 0 is the built-in one; otherwise a slot, from 1 */
    uint32_t previous_model;
    uint32_t recording;     /* the last request that was begun */
    uint32_t siren_heard_s; /* Unix time; 1 if that is unknown, and 0 once the refractory is over */
    uint32_t siren_on;      /* it had not ended then */
    uint32_t siren_stream;  /* the low half of the name of its stream */
    uint32_t siren_frame;   /* where in that it was confirmed */
} ss_ledger;

void ss_load_ledger(ss_sensor *sensor);
bool ss_save_ledger(ss_sensor *sensor);

void ss_load_preferences(ss_sensor *sensor);
bool ss_save_preferences(ss_sensor *sensor, const ss_preferences *preferences);

#endif
