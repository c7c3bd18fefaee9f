/* The sensor's port on ESP-IDF. Each part sets up its hardware and fills its own fields of
 * `ss_port`; siren_sensor.h says what they must do. All run on the sensor's task, on core 1.
 *
 * The prefix keeps clear of ESP-IDF, which exports names as plain as console_open. */
#ifndef PORT_H
#define PORT_H

#include "siren_sensor.h"

enum { NETWORK_CORE = 0, SENSOR_CORE = 1 };

void fw_blobs_open(ss_port *port);
void fw_clock_open(ss_port *port);
void fw_files_open(ss_port *port);
void fw_http_open(ss_port *port);
void fw_model_slots_open(ss_port *port);

/* Both USB sockets carry the same lines, and either takes commands. */
void fw_console_open(ss_port *port);
void fw_console_drain(ss_sensor *sensor);
/* From now on ESP-IDF's log goes out between the sensor's lines, never inside one. */
void fw_console_take_log(void);

void fw_microphone_open(ss_port *port);
void fw_microphone_start(void);
void fw_microphone_drain(ss_sensor *sensor);

/* The radio stays off until fw_network_start. */
void fw_network_open(ss_port *port);
void fw_network_start(void);

#endif
