/* Delivery over MQTT. One message is in flight at a time, so that each is known to have arrived. */
#ifndef SS_BROKER_H
#define SS_BROKER_H

#include "ledger.h"

enum { SS_TOPIC_BYTES = 80 };

/* In order of urgency. */
typedef enum {
    SS_MQTT_DISCOVERY = 1,
    SS_MQTT_ONLINE = 2,
    SS_MQTT_STATE = 4,
    SS_MQTT_RECORD = 8,
    SS_MQTT_ANNOUNCEMENT = 16
} ss_mqtt_message;

typedef struct {
    uint32_t session;
    uint32_t due; /* a set of messages */
    uint32_t in_flight_id;
    ss_mqtt_message in_flight;
    uint64_t sent_ms;
    uint64_t up_ms;       /* when the broker was last connected */
    uint64_t state_ms;    /* when the state was last sent */
    uint32_t state_shown; /* what must be sent at once when it changes */
    ss_cursor after_record;
    ss_cursor fresh_from; /* earlier records are too old to set off an automation */
    bool announce_record;
} ss_mqtt;

void ss_broker_open(ss_sensor *sensor);
bool ss_broker_poll(ss_sensor *sensor);

/* Sends discovery, availability and state again. */
void ss_broker_introduce(ss_sensor *sensor);

bool ss_broker_is_idle(const ss_sensor *sensor);

#endif
