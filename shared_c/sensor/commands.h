/* The serial commands. docs/protocol.md describes each. */
#ifndef SS_COMMANDS_H
#define SS_COMMANDS_H

#include "siren_sensor.h"

/* Runs the console's line, which it overwrites, and sends the reply. */
void ss_run_command(ss_sensor *sensor, char *line, bool too_long);

#endif
