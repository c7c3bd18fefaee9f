/* The topics and payloads that Home Assistant reads. docs/home-assistant.md lists them. */
#ifndef SS_HOME_ASSISTANT_H
#define SS_HOME_ASSISTANT_H

#include "json.h"
#include "siren_sensor.h"
#include "text.h"

/* `topic` has room for SS_TOPIC_BYTES. */
void ss_topic(const ss_sensor *sensor, const char *leaf, char *topic);
void ss_discovery_topic(const ss_sensor *sensor, char *topic);

void ss_put_node_id(ss_text *text, const ss_sensor *sensor);
void ss_put_discovery(ss_text *text, const ss_sensor *sensor);
void ss_put_state(ss_text *text, ss_sensor *sensor);

/* The event entity's type for a record, or NULL if the record is not announced. */
const char *ss_announcement_type(ss_json record);

#endif
