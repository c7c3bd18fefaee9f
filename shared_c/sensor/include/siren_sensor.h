/* A whole sensor around the detector: microphone health, clips, spool, settings and messages.
 *
 *     sensor = ss_start(&memory, &port);
 *     for (;;) {
 *         ss_capture_i2s(sensor, words, count);   // all the audio that has queued up
 *         ss_serial(sensor, bytes, size);         // all the bytes that have arrived
 *         ss_poll(sensor);
 *     }
 *
 * One task makes every call, and the port's functions are called only from within them, so there
 * are no locks. The sensor never waits for the network: it hands a request to the port and asks
 * later how it went. It does wait for flash, a few sectors at a time, so the port must queue audio
 * for as long as its slowest erase: half a second at least, better one.
 *
 * docs/protocol.md specifies every message and stored format. */
#ifndef SIREN_SENSOR_H
#define SIREN_SENSOR_H

#include "siren_detector.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SS_PROTOCOL_VERSION = 1,
    SS_MODEL_SLOTS = 2,           /* each of SD_MAX_MODEL_BYTES */
    SS_NAME_BYTES = 16,           /* of a file or a blob, with its NUL */
    SS_MAX_BLOB_BYTES = 2816,     /* for `save` */
    SS_MAX_LINE_BYTES = 3072,     /* a serial line in either direction, or an MQTT payload */
    SS_MAX_DATA_BYTES = 2048,     /* of audio, model or clip in one serial line or HTTP reply */
    SS_MIN_RING_SAMPLES = 40960,  /* 80 KB. Packed, it holds a whole pre-roll unless that is loud */
    SS_FULL_RING_SAMPLES = 110592 /* 216 KB: always holds one */
};

/* ---- The port ---- */

/* Where to connect. An empty string means none. The strings last only as long as the call. */
typedef struct {
    const char *wifi_ssid;
    const char *wifi_password;
    const char *time_server;
    const char *mqtt_url; /* mqtt://host[:port] or mqtts://host[:port] */
    const char *mqtt_user;
    const char *mqtt_password;
    const char *mqtt_client_id;
    const char *mqtt_will_topic;  /* the will is "offline", retained, at QoS 1 */
    const char *mqtt_birth_topic; /* subscribe to it: see `mqtt_session` */
} ss_connections;

typedef enum {
    SS_NETWORK_OFF = 0,
    SS_NETWORK_JOINING = 1,
    SS_NETWORK_NOT_FOUND = 2,
    SS_NETWORK_WRONG_PASSWORD = 3,
    SS_NETWORK_UP = 4
} ss_network;

typedef enum {
    SS_BROKER_JOINING = 0,
    SS_BROKER_UNREACHABLE = 1,
    SS_BROKER_WRONG_PASSWORD = 2,
    SS_BROKER_UP = 3
} ss_broker;

/* Zeroed before the port fills it. After a failure, keep saying why until the link is up or
 * `connect` is called again. */
typedef struct {
    ss_network network;
    ss_broker broker;
    uint32_t mqtt_session; /* add 1 at each connection, and at each "online" on the birth topic */
    uint32_t mqtt_acked;   /* the id of the latest message that the broker acknowledged */
    uint32_t free_memory_bytes;
    int32_t rssi_dbm;
} ss_vitals;

/* It, and all that it points to, stay untouched until `http_result` has given the outcome. */
typedef struct {
    const char *method;
    const char *url;
    const char *token; /* send "Authorization: Bearer <token>"; follow no redirects */
    const char *content_type;
    const char *file; /* if not NULL the body is this file, which any task may read meanwhile */
    const char *body;
    uint32_t body_size; /* of either */
    char *reply;        /* keep the first `reply_capacity` bytes of the reply's body here */
    uint32_t reply_capacity;
} ss_request;

enum { SS_HTTP_PENDING = 0, SS_HTTP_UNREACHABLE = -1, SS_HTTP_CERTIFICATE = -2 };

typedef void (*ss_visit)(void *visitor, const char *name, uint32_t size);

/* Must outlive the sensor. Functions marked optional may be NULL. */
typedef struct {
    void *context;
    const char *device_id; /* survives an erased flash. At most 24 of a-z, 0-9 and _ */
    const char *board;
    const char *firmware;      /* its version */
    const char *reset_reason;  /* a word or two */
    const void *builtin_model; /* aligned to 4; NULL for none */
    uint32_t builtin_model_size;
    uint32_t spool_bytes;  /* what files may take up, each rounded up to 4 KB. Leave some slack */
    uint32_t max_retry_ms; /* the back-off doubles from 1 s up to this */
    uint32_t spare_lines;  /* how many serial lines can queue behind the one being read */

    /* Audio. A 10 s clip goes to flash as it is heard; only its pre-roll waits here. */
    int16_t *ring;
    uint32_t ring_samples;                          /* at least SS_MIN_RING_SAMPLES */
    void (*select_slot)(void *context, bool right); /* optional. Starts as left */

    /* Clock */
    uint64_t (*uptime_ms)(void *context);
    uint64_t (*unix_ms)(void *context); /* anything before 2000 means not set */
    /* Seconds east of UTC at that time, in `zone`, a POSIX TZ string. */
    int32_t (*utc_offset_s)(void *context, const char *zone, uint64_t unix_s);
    uint32_t (*cycles)(void *context); /* optional; times the self-test */
    uint32_t (*random)(void *context); /* true randomness, from the first call: ids depend on it */

    /* Storage: small blobs. A power cut in `save` leaves the old blob or the new. */
    bool (*save)(void *context, const char *name, const void *bytes, uint32_t size);
    uint32_t (*load)(void *context, const char *name, void *bytes, uint32_t capacity); /* 0: none */

    /* Storage: files in one folder. `append` creates the file. With `durable` it returns only when
     * all of the file is safe from a power cut; without, it should keep the file open (one at a
     * time is so), and a cut may keep any part. `read` returns the number of bytes, or -1 on
     * failure; a missing file has none. `remove` also closes. */
    bool (*append)(void *context, const char *name, const void *bytes, uint32_t size, bool durable);
    int32_t (*read)(void *context, const char *name, uint32_t offset, void *bytes, uint32_t size);
    uint32_t (*size)(void *context, const char *name); /* 0 if missing */
    void (*remove)(void *context, const char *name);
    void (*list)(void *context, ss_visit visit, void *visitor);

    /* Storage: model slots. Writes run upwards from 0; erase each sector on first reaching it.
     * The mapping is aligned to 4, lasts for good, and shows what was written. */
    bool (*model_write)(void *context, uint32_t slot, uint32_t offset, const void *bytes,
                        uint32_t size);
    const void *(*model_map)(void *context, uint32_t slot);

    /* Link. None of these may wait for the network. `connect` starts afresh: it is called at the
     * start, on a change, and when no receiver has answered for half an hour. */
    void (*connect)(void *context, const ss_connections *connections);
    void (*vitals)(void *context, ss_vitals *vitals);             /* at every poll: be quick */
    void (*http_begin)(void *context, const ss_request *request); /* one at a time */
    /* The HTTP status, or an SS_HTTP_ value. A request must time out in the end. */
    int32_t (*http_result)(void *context, uint32_t *reply_size);
    /* Queues a copy at QoS 1. Returns the message's id, or 0 if it cannot. */
    uint32_t (*mqtt_publish)(void *context, const char *topic, const char *payload, uint32_t size,
                             bool retain);
    /* One whole line with its CR LF. Drop it rather than wait long. */
    void (*serial_write)(void *context, const char *line, uint32_t size);
    void (*restart)(void *context); /* optional */
    /* Optional. Each `event` record as it happens, `other` included. */
    void (*announce)(void *context, const char *record, uint32_t size);
} ss_port;

/* ---- The sensor ---- */

typedef struct ss_sensor ss_sensor;

/* Room for one sensor. Its contents are private. */
typedef struct {
    sd_detector detector;
    uint64_t rest[3080];
} ss_memory;

/* Runs the self-test, recovers what storage holds, and begins a new stream. It cannot fail: what
 * is wrong shows in the status. These calls need 4 KB of stack, beside the port's own. */
ss_sensor *ss_start(ss_memory *memory, const ss_port *port);

/* From a microphone at 16 kHz, in any amounts: 32-bit I2S words of one slot, or PDM samples. */
void ss_capture_i2s(ss_sensor *sensor, const int32_t *words, size_t count);
void ss_capture_pdm(ss_sensor *sensor, const int16_t *samples, size_t count);

/* From anything else. The samples reach the detector as they are. */
void ss_feed(ss_sensor *sensor, const int16_t *samples, size_t count);

/* The audio queue overflowed, and this many samples are missing before the next ones. */
void ss_lose(ss_sensor *sensor, uint32_t count);

void ss_serial(ss_sensor *sensor, const void *bytes, size_t size);

/* Does a bounded amount of delivery. Call it every 100 ms or sooner, with or without audio.
 * Returns true if it got something done, and may have more to do at once. */
bool ss_poll(ss_sensor *sensor);

/* Ends open events and clips, at the end of the audio or before a planned restart. */
void ss_finish(ss_sensor *sensor);

/* ---- For a host that feeds it from a file ---- */

typedef struct {
    uint64_t stream;
    uint64_t samples;
    uint64_t settled_samples; /* all that these gave is in the spool */
    bool delivered;           /* nothing waits for a station or a broker that is set */
} ss_progress;

/* The port's functions may call this one. */
void ss_get_progress(const ss_sensor *sensor, ss_progress *progress);

/* Straight after ss_start: takes up an earlier stream. Feed its audio again from the beginning;
 * the settled part only brings the detector back to where it was, and no siren is counted or
 * announced again. No refractory carries over from another stream. */
void ss_resume(ss_sensor *sensor, uint64_t stream, uint64_t settled_samples);

/* In place of ss_feed, for the whole of a stream that the host analyses on other threads:
 * `evidence` is what sd_analyse gave for these samples. The sensor analyses them itself if `config`
 * is not its own, or once its detector has restarted. */
void ss_feed_analysed(ss_sensor *sensor, const int16_t *samples, size_t count,
                      const sd_config *config, const sd_evidence *evidence);

#ifdef __cplusplus
}
#endif

#endif
