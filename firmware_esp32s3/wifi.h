/* Joins a network and keeps trying. Only fw_wifi_vitals is for other tasks than the network's. */
#ifndef WIFI_H
#define WIFI_H

#include "siren_sensor.h"

void fw_wifi_open(void);

/* Leaves any earlier network. An empty name turns the radio off. */
void fw_wifi_join(const char *ssid, const char *password);

/* Call it often. Returns whether the network is up. */
bool fw_wifi_tend(void);

void fw_wifi_vitals(ss_vitals *vitals);

#endif
