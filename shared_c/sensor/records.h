/* What the sensor says: records for the spool, its status, and today's count. */
#ifndef SS_RECORDS_H
#define SS_RECORDS_H

#include "siren_sensor.h"
#include "text.h"

typedef struct {
    uint64_t tests;
    uint64_t confirmed_until; /* an earlier run of this stream announced the sirens up to here */
    uint32_t undated_sirens;  /* counted since the start, before the clock was set */
    bool lacks_time;          /* the latest record had none */
} ss_records;

void ss_record_event(ss_sensor *sensor, const sd_event *event);
void ss_record_heard(ss_sensor *sensor, uint64_t from, uint64_t until);
/* Adds the new record's id to `reply`. */
void ss_record_test(ss_sensor *sensor, ss_text *reply);

/* Whether a record made now would give a time to earlier ones. */
bool ss_clock_came_late(const ss_sensor *sensor);

uint32_t ss_today(ss_sensor *sensor);

/* A whole `event` record, with the detector's samples counted from `origin`. */
void ss_put_event(ss_text *text, const ss_sensor *sensor, const sd_event *event, uint64_t origin);

/* JSON members */
void ss_key_id(ss_text *text, const ss_sensor *sensor, const char *letter, uint64_t position);
void ss_put_place(ss_text *text, const ss_sensor *sensor, const char *key, uint64_t position);
void ss_key_model(ss_text *text, const ss_sensor *sensor);

const char *ss_label(const ss_sensor *sensor);

#endif
