/* The sensor's port on ESP-IDF. Each part sets up its hardware and fills its own fields of
 * `ss_port`; siren_sensor.h says what they must do. All run on the sensor's task, on core 1. */
#ifndef PORT_H
#define PORT_H

#include "siren_sensor.h"

enum { NETWORK_CORE = 0, SENSOR_CORE = 1 };

void blobs_open(ss_port *port);
void clock_open(ss_port *port);
void files_open(ss_port *port);
void http_open(ss_port *port);
void model_slots_open(ss_port *port);

/* Both USB sockets carry the same lines, and either takes commands. */
void console_open(ss_port *port);
void console_drain(ss_sensor *sensor);
/* From now on ESP-IDF's log goes out between the sensor's lines, never inside one. */
void console_take_log(void);

void microphone_open(ss_port *port);
void microphone_start(void);
void microphone_drain(ss_sensor *sensor);

/* The radio stays off until network_start. */
void network_open(ss_port *port);
void network_start(void);

#endif
