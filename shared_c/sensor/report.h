/* The exchange with a station, whether HTTP or the serial line carries it. */
#ifndef SS_REPORT_H
#define SS_REPORT_H

#include "ledger.h"

/* The members that describe the latest frame. */
void ss_put_levels(ss_text *text, const ss_sensor *sensor);

/* The members `version` and `status`. */
void ss_put_status(ss_text *text, ss_sensor *sensor);

/* A whole report, with as many waiting records as fit. Returns the place after them. */
ss_cursor ss_put_report(ss_text *text, ss_sensor *sensor);

/* Acts on the time, settings and recording request in a station's reply. */
void ss_obey(ss_sensor *sensor, ss_json reply);

#endif
