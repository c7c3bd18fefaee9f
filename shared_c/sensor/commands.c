#include "commands.h"

#include <string.h>

#include "base64.h"
#include "numbers.h"
#include "report.h"
#include "sensor.h"

enum { MAX_RECORD_S = 3600 };

/* Adds to the reply and returns NULL, or returns what is wrong. */
typedef const char *(*handler)(ss_sensor *sensor, char *rest, ss_text *reply);

typedef struct {
    const char *name;
    handler run;
    const char *usage;
} command;

static const char WRONG_USAGE[] = "";

static char *skip_blanks(char *at) {
    while (*at == ' ' || *at == '\t') {
        at++;
    }
    return at;
}

/* Cuts the first word off `rest`, in lower case. */
static char *take_word(char **rest) {
    char *word = skip_blanks(*rest), *at = word;
    for (; *at && *at != ' ' && *at != '\t'; at++) {
        *at = *at >= 'A' && *at <= 'Z' ? (char)(*at | 0x20) : *at;
    }
    *rest = skip_blanks(at);
    *at = '\0';
    return word;
}

static bool take_number(char **rest, uint32_t *number) {
    const char *word = take_word(rest);
    uint64_t wide = 0;
    const bool fits = ss_parse_uint(word, word + strlen(word), &wide) && wide <= UINT32_MAX;
    *number = (uint32_t)wide;
    return fits;
}

/* Decodes over the start of the line. Returns the number of bytes, or -1. */
static int32_t take_data(ss_sensor *sensor, const char *rest) {
    const int32_t size = ss_base64_decode(rest, sensor->console.line);
    return size <= SS_MAX_DATA_BYTES ? size : -1;
}

static const char *run_status(ss_sensor *sensor, char *rest, ss_text *reply) {
    ss_put_status(reply, sensor);
    return *rest ? WRONG_USAGE : NULL;
}

static const char *run_settings(ss_sensor *sensor, char *rest, ss_text *reply) {
    ss_key_raw(reply, "settings", "{");
    ss_put_public_preferences(reply, &sensor->preferences);
    ss_put_detector_settings(reply, &sensor->config.settings);
    ss_put(reply, "}");
    return *rest ? WRONG_USAGE : NULL;
}

/* Sets the members of `values` if it is an object, and otherwise the one that is named. */
static const char *change(ss_sensor *sensor, ss_json values, const char *name, const char *value) {
    ss_refusal *refusal = &sensor->console.refusal;
    ss_preferences changed;
    memcpy(&changed, &sensor->preferences, sizeof changed);
    if (values.at ? !ss_preferences_merge(&changed, values, SS_BY_OWNER, refusal)
                  : !ss_preferences_set(&changed, name, value, SS_BY_OWNER, refusal)) {
        return refusal->sentence;
    }
    return ss_adopt(sensor, &changed) ? NULL : "the settings cannot be stored";
}

static const char *run_set(ss_sensor *sensor, char *rest, ss_text *reply) {
    const ss_json values = ss_json_parse(rest, strlen(rest));
    (void)reply;
    if (*rest == '{') {
        return values.at ? change(sensor, values, NULL, NULL) : "that is not a JSON object";
    }
    const char *name = take_word(&rest);
    const ss_json quoted = ss_json_parse_string(rest, strlen(rest));
    char unquoted[SS_MAX_VALUE_BYTES];
    if (quoted.at && ss_json_text(quoted, unquoted, sizeof unquoted)) {
        return change(sensor, values, name, unquoted);
    }
    return *rest ? change(sensor, values, name, rest) : WRONG_USAGE;
}

static const char *run_unset(ss_sensor *sensor, char *rest, ss_text *reply) {
    const ss_json none = {NULL, NULL};
    const char *name = take_word(&rest);
    (void)reply;
    return *name && !*rest ? change(sensor, none, name, NULL) : WRONG_USAGE;
}

static const char *run_time(ss_sensor *sensor, char *rest, ss_text *reply) {
    uint64_t unix_ms;
    (void)reply;
    return ss_parse_uint(rest, rest + strlen(rest), &unix_ms) && ss_tell_time(sensor, unix_ms)
               ? NULL
               : WRONG_USAGE;
}

static const char *run_test(ss_sensor *sensor, char *rest, ss_text *reply) {
    const uint32_t lost = sensor->ledger.lost_records;
    if (*rest) {
        return WRONG_USAGE;
    }
    ss_record_test(sensor, reply);
    ss_uplink_retry(sensor);
    const bool stored = sensor->spool.line_is_fresh || sensor->ledger.lost_records == lost;
    return stored ? NULL : "the record cannot be stored";
}

static const char *run_monitor(ss_sensor *sensor, char *rest, ss_text *reply) {
    const char *word = take_word(&rest);
    (void)reply;
    if (strcmp(word, "on") && strcmp(word, "off")) {
        return WRONG_USAGE;
    }
    sensor->console.monitoring = !strcmp(word, "on");
    return NULL;
}

static const char *run_record(ss_sensor *sensor, char *rest, ss_text *reply) {
    ss_console *console = &sensor->console;
    uint32_t seconds;
    if (!take_number(&rest, &seconds) || seconds > MAX_RECORD_S) {
        return WRONG_USAGE;
    }
    console->recording_from = console->recorded = sensor->listener.position;
    console->recording_until = console->recording_from + seconds * SD_RATE_HZ;
    ss_key_uint(reply, "samples", seconds * SD_RATE_HZ);
    return NULL;
}

static const char *run_verify(ss_sensor *sensor, char *rest, ss_text *reply) {
    const char *step = take_word(&rest);
    if (!strcmp(step, "begin")) {
        ss_verify_begin(sensor, reply);
        return NULL;
    }
    if (strcmp(step, "data") && strcmp(step, "end")) {
        return WRONG_USAGE;
    }
    if (!sensor->verify.active) {
        return "verify has not begun, or was interrupted";
    }
    if (!strcmp(step, "end")) {
        ss_verify_end(sensor, reply);
        return NULL;
    }
    const int32_t size = take_data(sensor, rest);
    if (size < 0 || size % 2) {
        return "the data must be base64 of at most 1024 samples";
    }
    ss_verify_feed(sensor, sensor->console.line, (size_t)size / 2, reply);
    return NULL;
}

static const char *run_model(ss_sensor *sensor, char *rest, ss_text *reply) {
    const char *step = take_word(&rest);
    uint32_t number;
    if (!strcmp(step, "begin")) {
        return take_number(&rest, &number) ? ss_slots_begin(sensor, number) : WRONG_USAGE;
    }
    if (sensor->slots.from_station && (!strcmp(step, "data") || !strcmp(step, "end"))) {
        return "the station is sending a model";
    }
    if (!strcmp(step, "data")) {
        const int32_t size = take_number(&rest, &number) ? take_data(sensor, rest) : -1;
        return size > 0 ? ss_slots_write(sensor, number, sensor->console.line, (uint32_t)size)
                        : "give an offset, and base64 of at most 2048 bytes";
    }
    const char *error = !strcmp(step, "end") ? ss_slots_end(sensor)
                        : !strcmp(step, "previous")
                            ? ss_slots_switch(sensor, sensor->ledger.previous_model)
                        : !strcmp(step, "builtin") ? ss_slots_switch(sensor, SS_BUILTIN_MODEL)
                                                   : WRONG_USAGE;
    ss_key_model(reply, sensor);
    ss_key_string(reply, "label", ss_label(sensor));
    return error;
}

static const char *run_pull(ss_sensor *sensor, char *rest, ss_text *reply) {
    ss_console *console = &sensor->console;
    /* Random, so that a receipt from before a restart acknowledges nothing. */
    console->receipt = sensor->port->random(sensor->port->context) | 1;
    ss_key_uint(reply, "receipt", console->receipt);
    ss_key(reply, "report");
    console->pulled = ss_put_report(reply, sensor);
    return *rest ? WRONG_USAGE : NULL;
}

static const char *run_ack(ss_sensor *sensor, char *rest, ss_text *reply) {
    uint32_t receipt;
    (void)reply;
    if (!take_number(&rest, &receipt)) {
        return WRONG_USAGE;
    }
    if (!receipt || receipt != sensor->console.receipt) {
        return "that is not the receipt of the latest pull";
    }
    const ss_json orders = ss_json_parse(rest, strlen(rest));
    if (*rest && !orders.at) {
        return "that is not a JSON object";
    }
    ss_spool_acknowledge(sensor, &sensor->ledger.station, sensor->console.pulled);
    ss_obey(sensor, orders);
    return NULL;
}

static const char *put_clip_part(ss_sensor *sensor, uint32_t offset, ss_text *reply) {
    ss_spooled_clip clip;
    if (!ss_spool_oldest_clip(sensor, &clip)) {
        ss_key_raw(reply, "clip", "null");
        return NULL;
    }
    const int32_t size =
        sensor->port->read(sensor->port->context, clip.file, (uint32_t)ss_least(offset, clip.size),
                           sensor->scratch, SS_MAX_DATA_BYTES);
    if (size < 0) {
        return "the clip cannot be read";
    }
    ss_key_uint(reply, "clip", clip.number);
    ss_key_string(reply, "id", clip.id);
    ss_key_uint(reply, "size", clip.size);
    ss_key_base64(reply, "data", sensor->scratch, (size_t)size);
    return NULL;
}

static const char *run_clip(ss_sensor *sensor, char *rest, ss_text *reply) {
    const bool done = *rest > '9' && !strcmp(take_word(&rest), "done");
    uint32_t number;
    if (!take_number(&rest, &number)) {
        return WRONG_USAGE;
    }
    if (ss_uplink_is_sending_clip(sensor)) {
        return "the clip is on its way to the station";
    }
    if (done) {
        ss_spool_remove_clip(sensor, number, false);
    }
    return done ? NULL : put_clip_part(sensor, number, reply);
}

static const char *run_restart(ss_sensor *sensor, char *rest, ss_text *reply) {
    (void)reply;
    if (*rest || !sensor->port->restart) {
        return *rest ? WRONG_USAGE : "this sensor cannot restart itself";
    }
    ss_finish(sensor);
    sensor->console.restart_due = true;
    return NULL;
}

static const char *run_help(ss_sensor *sensor, char *rest, ss_text *reply);

static const command COMMANDS[] = {
    {"help", run_help, "help"},
    {"status", run_status, "status"},
    {"settings", run_settings, "settings"},
    {"set", run_set, "set NAME VALUE (settings lists the names)"},
    {"unset", run_unset, "unset NAME"},
    {"time", run_time, "time UNIX_MS"},
    {"test", run_test, "test (sends an uncounted event)"},
    {"monitor", run_monitor, "monitor on|off"},
    {"record", run_record, "record SECONDS (at most 3600; 0 stops)"},
    {"verify", run_verify, "verify begin|data BASE64|end"},
    {"model", run_model, "model begin SIZE|data OFFSET BASE64|end|previous|builtin"},
    {"pull", run_pull, "pull (the records that wait)"},
    {"ack", run_ack, "ack RECEIPT [REPLY]"},
    {"clip", run_clip, "clip OFFSET|done CLIP"},
    {"restart", run_restart, "restart"},
    {NULL, NULL, NULL},
};

static const char *run_help(ss_sensor *sensor, char *rest, ss_text *reply) {
    (void)rest;
    (void)reply;
    for (const command *each = COMMANDS; each->name; each++) {
        ss_text line = ss_console_line(sensor);
        ss_put(&line, "  ");
        ss_put(&line, each->usage);
        ss_console_send(sensor, &line);
    }
    return NULL;
}

static ss_text begin_reply(ss_sensor *sensor, const char *name, bool ok) {
    ss_text reply = ss_text_in(sensor->console.reply, sizeof sensor->console.reply);
    ss_put(&reply, "{");
    ss_key_string(&reply, "reply", name);
    ss_key_bool(&reply, "ok", ok);
    return reply;
}

void ss_run_command(ss_sensor *sensor, char *line, bool too_long) {
    const char *name = take_word(&line);
    const command *found = COMMANDS;
    while (found->name && strcmp(found->name, name)) {
        found++;
    }
    ss_text reply = begin_reply(sensor, found->name, true);
    const char *error = too_long       ? "the line is over the limit of 3072 bytes"
                        : !found->name ? "there is no such command; try help"
                                       : found->run(sensor, line, &reply);
    if (error) {
        char usage[80];
        ss_text text = ss_text_in(usage, sizeof usage);
        ss_put(&text, "usage: ");
        ss_put(&text, found->name ? found->usage : "");
        reply = begin_reply(sensor, found->name, false);
        ss_key_string(&reply, "error", error == WRONG_USAGE ? usage : error);
    }
    ss_put(&reply, "}");
    ss_console_send(sensor, &reply);
    if (sensor->console.restart_due) {
        sensor->console.restart_due = false;
        sensor->port->restart(sensor->port->context);
    }
}
