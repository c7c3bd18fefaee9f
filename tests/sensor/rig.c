#include "rig.h"

#include <string.h>

rig_state rig;

static rig_file *find(rig_file *table, int count, const char *name) {
    for (int i = 0; i < count; i++) {
        if (!strcmp(table[i].name, name)) {
            return &table[i];
        }
    }
    return NULL;
}

rig_file *rig_open(rig_file *table, int count, const char *name) {
    rig_file *file = find(table, count, name);
    if (!file && (file = find(table, count, "")) != NULL) {
        memcpy(file->name, name, strlen(name) + 1);
        file->size = 0;
    }
    return file;
}

void rig_erase(void) {
    for (int i = 0; i < RIG_FILES; i++) {
        rig.files[i].name[0] = rig.blobs[i % 2].name[0] = '\0';
    }
    rig.slots[0][0] = rig.slots[1][0] = 0;
}

static void output(const char *text, uint32_t size) {
    if (rig.on_output) {
        rig.on_output(text, size);
    }
}

static uint64_t uptime_ms(void *context) {
    return ((rig_state *)context)->uptime_ms;
}

static uint64_t unix_ms(void *context) {
    return uptime_ms(context); /* not set */
}

static int32_t utc_offset_s(void *context, const char *zone, uint64_t unix_s) {
    (void)context, (void)zone, (void)unix_s;
    return 0;
}

static uint32_t next_random(void *context) {
    return ++((rig_state *)context)->random;
}

static bool save(void *context, const char *name, const void *bytes, uint32_t size) {
    rig_file *blob = rig_open(((rig_state *)context)->blobs, 2, name);
    memcpy(blob->bytes, bytes, size);
    blob->size = size;
    return true;
}

static uint32_t copy_out(const rig_file *file, uint32_t offset, void *bytes, uint32_t size) {
    if (!file || offset >= file->size) {
        return 0;
    }
    size = size < file->size - offset ? size : file->size - offset;
    memcpy(bytes, file->bytes + offset, size);
    return size;
}

static uint32_t load(void *context, const char *name, void *bytes, uint32_t capacity) {
    return copy_out(find(((rig_state *)context)->blobs, 2, name), 0, bytes, capacity);
}

static rig_file *file_named(void *context, const char *name) {
    return find(((rig_state *)context)->files, RIG_FILES, name);
}

static bool append(void *context, const char *name, const void *bytes, uint32_t size,
                   bool durable) {
    rig_file *file = rig_open(((rig_state *)context)->files, RIG_FILES, name);
    (void)durable;
    if (!file || size > RIG_FILE_BYTES - file->size) {
        return false;
    }
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
    return true;
}

static int32_t read_file(void *context, const char *name, uint32_t offset, void *bytes,
                         uint32_t size) {
    return (int32_t)copy_out(file_named(context, name), offset, bytes, size);
}

static uint32_t file_size(void *context, const char *name) {
    const rig_file *file = file_named(context, name);
    return file ? file->size : 0;
}

static void remove_file(void *context, const char *name) {
    rig_file *file = file_named(context, name);
    if (file) {
        file->name[0] = '\0';
    }
}

static void list(void *context, ss_visit visit, void *visitor) {
    const rig_file *files = ((rig_state *)context)->files;
    for (int i = 0; i < RIG_FILES; i++) {
        if (files[i].name[0]) {
            visit(visitor, files[i].name, files[i].size);
        }
    }
}

static bool model_write(void *context, uint32_t slot, uint32_t offset, const void *bytes,
                        uint32_t size) {
    memcpy((char *)((rig_state *)context)->slots[slot] + offset, bytes, size);
    return true;
}

static const void *model_map(void *context, uint32_t slot) {
    return ((rig_state *)context)->slots[slot];
}

static void connect_links(void *context, const ss_connections *connections) {
    (void)context, (void)connections;
}

static void vitals(void *context, ss_vitals *found) {
    found->network = SS_NETWORK_UP;
    found->broker = SS_BROKER_UP;
    found->mqtt_session = 1;
    found->mqtt_acked = ((rig_state *)context)->published;
}

static void http_begin(void *context, const ss_request *request) {
    rig_state *state = context;
    state->request = request;
    state->status = SS_HTTP_PENDING;
    output(request->body, request->file ? 0 : request->body_size);
}

static int32_t http_result(void *context, uint32_t *reply_size) {
    rig_state *state = context;
    if (state->status != SS_HTTP_PENDING) {
        state->request = NULL;
    }
    *reply_size = state->reply_size;
    return state->status;
}

static uint32_t mqtt_publish(void *context, const char *topic, const char *payload, uint32_t size,
                             bool retain) {
    (void)topic, (void)retain;
    output(payload, size);
    return ++((rig_state *)context)->published;
}

static void serial_write(void *context, const char *line, uint32_t size) {
    (void)context;
    output(line, size);
}

ss_sensor *rig_start(const void *model, uint32_t size) {
    static ss_memory memory;
    static int16_t ring[SS_MIN_RING_SAMPLES];
    static ss_port port = {
        .context = &rig,
        .device_id = "rig",
        .board = "rig",
        .firmware = "0",
        .reset_reason = "test",
        .spool_bytes = RIG_SPOOL_BYTES,
        .max_retry_ms = 60000,
        .ring = ring,
        .ring_samples = SS_MIN_RING_SAMPLES,
        .uptime_ms = uptime_ms,
        .unix_ms = unix_ms,
        .utc_offset_s = utc_offset_s,
        .random = next_random,
        .save = save,
        .load = load,
        .append = append,
        .read = read_file,
        .size = file_size,
        .remove = remove_file,
        .list = list,
        .model_write = model_write,
        .model_map = model_map,
        .connect = connect_links,
        .vitals = vitals,
        .http_begin = http_begin,
        .http_result = http_result,
        .mqtt_publish = mqtt_publish,
        .serial_write = serial_write,
    };
    port.builtin_model = model;
    port.builtin_model_size = size;
    rig.request = NULL;
    return ss_start(&memory, &port);
}
