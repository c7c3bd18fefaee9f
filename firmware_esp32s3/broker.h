/* MQTT. Only fw_broker_vitals is for other tasks than the network's: the rest can wait seconds. */
#ifndef BROKER_H
#define BROKER_H

#include "siren_sensor.h"

/* Starts a client unless one runs, which then reconnects by itself. Call it often, as memory may be
 * short for a while. `connections` must last until fw_broker_leave. */
void fw_broker_join(const ss_connections *connections);
void fw_broker_leave(void);

/* Once the broker has the message, `id` shows as `mqtt_acked`. */
void fw_broker_publish(uint16_t id, const char *topic, const char *payload, uint32_t size,
                       bool retain);

void fw_broker_vitals(ss_vitals *vitals);

#endif
