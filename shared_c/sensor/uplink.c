#include <string.h>

#include "report.h"
#include "sensor.h"

enum { FIRST_BACK_OFF_MS = 1000 };

const char *ss_uplink_state(const ss_sensor *sensor) {
    const char *state = sensor->uplink.state;
    return !ss_has_station(&sensor->preferences) ? "off" : state ? state : "trying";
}

bool ss_uplink_is_sending_clip(const ss_sensor *sensor) {
    return sensor->uplink.job == SS_JOB_CLIP;
}

static bool records_wait(const ss_sensor *sensor) {
    return ss_is_before(sensor->ledger.station, sensor->spool.end);
}

bool ss_uplink_is_idle(const ss_sensor *sensor) {
    return !ss_has_station(&sensor->preferences) ||
           (sensor->uplink.job == SS_JOB_NONE && !records_wait(sensor) &&
            !sensor->slots.from_station && sensor->spool.first_clip == sensor->spool.next_clip);
}

void ss_uplink_retry(ss_sensor *sensor) {
    ss_uplink *uplink = &sensor->uplink;
    uplink->state = NULL;
    uplink->outdated = uplink->job != SS_JOB_NONE;
    uplink->reported = false;
    uplink->back_off_ms = 0;
    uplink->retry_ms = 0;
}

/* ---- Requests ---- */

/* Returns the URL, for the caller to complete. */
static ss_text prepare(ss_sensor *sensor, ss_job job, const char *method, const char *path) {
    ss_uplink *uplink = &sensor->uplink;
    const char *station = sensor->preferences.station;
    const ss_request request = {
        .method = method,
        .url = uplink->url,
        .token = uplink->token,
        .content_type = job == SS_JOB_CLIP ? "application/octet-stream" : "application/json",
        .body = uplink->body,
        .reply = uplink->reply,
        .reply_capacity = sizeof uplink->reply,
    };
    uplink->job = job;
    uplink->request = request;
    memcpy(uplink->token, sensor->preferences.token, sizeof uplink->token);
    size_t size = strlen(station);
    while (station[size - 1] == '/') {
        size--;
    }
    ss_text url = ss_text_in(uplink->url, sizeof uplink->url);
    ss_put_bytes(&url, station, size);
    ss_put(&url, "/api/v1/");
    ss_put(&url, path);
    return url;
}

static void prepare_report(ss_sensor *sensor) {
    ss_uplink *uplink = &sensor->uplink;
    ss_text body = ss_text_in(uplink->body, sizeof uplink->body);
    prepare(sensor, SS_JOB_REPORT, "POST", "reports");
    uplink->sent = ss_put_report(&body, sensor);
    uplink->request.body_size = body.size;
}

static uint32_t next_model_bytes(const ss_slots *slots) {
    return (uint32_t)ss_least(slots->size - slots->received, SS_MAX_DATA_BYTES);
}

static void prepare_model(ss_sensor *sensor) {
    ss_text url = prepare(sensor, SS_JOB_MODEL, "GET", "models/");
    ss_put_hex(&url, sensor->slots.offered);
    ss_put(&url, "?offset=");
    ss_put_uint(&url, sensor->slots.received);
    ss_put(&url, "&size=");
    ss_put_uint(&url, next_model_bytes(&sensor->slots));
}

static void prepare_clip(ss_sensor *sensor) {
    ss_uplink *uplink = &sensor->uplink;
    ss_text url = prepare(sensor, SS_JOB_CLIP, "PUT", "clips/");
    ss_put(&url, uplink->clip.id);
    uplink->request.file = uplink->clip.file;
    uplink->request.body_size = uplink->clip.size;
}

static bool begin_request(ss_sensor *sensor) {
    ss_uplink *uplink = &sensor->uplink;
    if (!ss_has_station(&sensor->preferences) || sensor->vitals.network != SS_NETWORK_UP) {
        return false;
    }
    const uint64_t now_ms = ss_uptime_ms(sensor);
    if (now_ms < uplink->retry_ms && !(uplink->takes_reports && records_wait(sensor))) {
        return false;
    }
    if (records_wait(sensor) || !uplink->reported ||
        now_ms - uplink->reported_ms >= ss_heartbeat_s(&sensor->preferences) * 1000u) {
        prepare_report(sensor);
    } else if (sensor->slots.from_station) {
        prepare_model(sensor);
    } else if (ss_spool_oldest_clip(sensor, &uplink->clip)) {
        prepare_clip(sensor);
    } else {
        return false;
    }
    uplink->outdated = false;
    sensor->port->http_begin(sensor->port->context, &uplink->request);
    return true;
}

/* ---- Outcomes ---- */

/* Returns false if records wait that cannot be read, so that they are not retried at once. */
static bool take_report_reply(ss_sensor *sensor, ss_json reply) {
    ss_uplink *uplink = &sensor->uplink;
    const bool unreadable = records_wait(sensor) && sensor->storage_failing &&
                            !ss_is_before(sensor->ledger.station, uplink->sent);
    ss_spool_acknowledge(sensor, &sensor->ledger.station, uplink->sent);
    if (uplink->outdated) {
        return true;
    }
    uplink->reported = true;
    uplink->reported_ms = ss_uptime_ms(sensor);
    ss_obey(sensor, reply);
    const ss_json model = ss_json_get(reply, "model");
    if (ss_json_is_object(model)) {
        ss_slots_offer(sensor, ss_json_checksum(ss_json_get(model, "checksum")),
                       ss_json_uint32(ss_json_get(model, "size")));
    }
    return !unreadable;
}

static void take_model_bytes(ss_sensor *sensor, uint32_t size) {
    const ss_slots *slots = &sensor->slots;
    if (!ss_slots_write(sensor, slots->received, sensor->uplink.reply, size) &&
        slots->received == slots->size) {
        ss_slots_end(sensor);
    }
}

static const char *failure_name(int32_t status) {
    if (status < 0) {
        return status == SS_HTTP_CERTIFICATE ? "certificate" : "unreachable";
    }
    if (status == 401 || status == 403) {
        return "wrong_token";
    }
    return status == 408 || status == 429 || status >= 500 ? "busy" : "not_a_station";
}

/* A captive portal answers 200 too, so only a station's own word acknowledges anything. */
static bool is_acknowledgement(int32_t status, ss_json reply) {
    return status / 100 == 2 && ss_json_is(ss_json_get(reply, "ok"), "true") &&
           ss_json_uint64(ss_json_get(reply, "version")) <= SS_PROTOCOL_VERSION;
}

/* Returns NULL, or the state that explains why the next request has to wait. */
static const char *take_outcome(ss_sensor *sensor, ss_job job, int32_t status, uint32_t size) {
    ss_uplink *uplink = &sensor->uplink;
    if (job == SS_JOB_MODEL) {
        if (!sensor->slots.from_station) {
            return NULL;
        }
        if (status == 200 && size == next_model_bytes(&sensor->slots)) {
            take_model_bytes(sensor, size);
            return NULL;
        }
        if (status > 0 && status != 429) {
            ss_slots_cancel(sensor); /* it must not hold up the clips; it will be offered again */
        }
        return failure_name(status);
    }
    const ss_json reply = ss_json_parse(uplink->reply, size);
    const bool acknowledged = is_acknowledgement(status, reply);
    if (job == SS_JOB_CLIP && (acknowledged || status == 400 || status == 413 || status == 422)) {
        ss_spool_remove_clip(sensor, uplink->clip.number, !acknowledged);
        return NULL;
    }
    if (!acknowledged) {
        return failure_name(status);
    }
    return take_report_reply(sensor, reply) ? NULL : "ok";
}

static bool end_request(ss_sensor *sensor) {
    ss_uplink *uplink = &sensor->uplink;
    uint32_t size = 0;
    const int32_t status = sensor->port->http_result(sensor->port->context, &size);
    if (status == SS_HTTP_PENDING) {
        return false;
    }
    const ss_job job = uplink->job;
    uplink->job = SS_JOB_NONE;
    const char *failure = take_outcome(
        sensor, job, status, status > 0 ? (uint32_t)ss_least(size, sizeof uplink->reply) : 0);
    if (!uplink->outdated) {
        const uint32_t doubled = uplink->back_off_ms ? 2 * uplink->back_off_ms : FIRST_BACK_OFF_MS;
        uplink->state = failure ? failure : "ok";
        uplink->takes_reports = job != SS_JOB_REPORT;
        uplink->back_off_ms = failure ? (uint32_t)ss_least(doubled, sensor->port->max_retry_ms) : 0;
        uplink->retry_ms = ss_uptime_ms(sensor) + uplink->back_off_ms;
    }
    return true;
}

bool ss_uplink_poll(ss_sensor *sensor) {
    return sensor->uplink.job == SS_JOB_NONE ? begin_request(sensor) : end_request(sensor);
}
