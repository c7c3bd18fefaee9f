/* Delivery to a station over HTTP: reports first, then a model that it offered, then clips. */
#ifndef SS_UPLINK_H
#define SS_UPLINK_H

#include "spool.h"

enum { SS_MAX_REPORT_BYTES = 6144, SS_URL_BYTES = 208 };

typedef enum { SS_JOB_NONE, SS_JOB_REPORT, SS_JOB_MODEL, SS_JOB_CLIP } ss_job;

typedef struct {
    ss_job job;
    const char *state;  /* the latest outcome; NULL before the first */
    bool outdated;      /* the request in flight was made with other settings */
    bool reported;      /* a report has been acknowledged with these */
    bool takes_reports; /* only a clip or a model failed, which must not delay a siren */
    uint32_t back_off_ms;
    uint64_t retry_ms;
    uint64_t reported_ms;
    uint32_t refused_revision;
    ss_refusal refusal;
    ss_cursor sent;
    ss_spooled_clip clip;
    ss_request request;
    char url[SS_URL_BYTES];
    char token[sizeof((ss_preferences *)0)->token];
    char body[SS_MAX_REPORT_BYTES];
    char reply[SS_MAX_DATA_BYTES];
} ss_uplink;

bool ss_uplink_poll(ss_sensor *sensor);

/* Forgets the back-off and the last outcome, and reports at once. */
void ss_uplink_retry(ss_sensor *sensor);

bool ss_uplink_is_idle(const ss_sensor *sensor);
bool ss_uplink_is_sending_clip(const ss_sensor *sensor);
const char *ss_uplink_state(const ss_sensor *sensor);

#endif
