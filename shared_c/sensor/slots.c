#include "sensor.h"

enum {
    MAX_REFUSALS = 3, /* damage may have come on the way, so a model gets more than one chance */
    UPLOAD_IDLE_MS = 30000 /* after this, an unfinished upload no longer keeps a station waiting */
};

static const char CANNOT_WRITE[] = "the flash cannot be written";

static sd_status load(const ss_sensor *sensor, uint32_t place, uint32_t size, sd_model *model) {
    const ss_port *port = sensor->port;
    const void *bytes = place == SS_BUILTIN_MODEL ? port->builtin_model
                        : place <= SS_MODEL_SLOTS ? port->model_map(port->context, place - 1)
                                                  : NULL;
    return bytes ? sd_model_load(model, bytes,
                                 place == SS_BUILTIN_MODEL ? port->builtin_model_size : size)
                 : SD_ERR_NOT_A_MODEL;
}

void ss_slots_open(ss_sensor *sensor) {
    ss_slots *slots = &sensor->slots;
    const uint32_t choices[] = {sensor->ledger.model, sensor->ledger.previous_model,
                                SS_BUILTIN_MODEL};
    bool loaded;
    const uint32_t *choice = choices;
    do {
        slots->running = *choice++;
        loaded = load(sensor, slots->running, SD_MAX_MODEL_BYTES, &slots->model) == SD_OK;
    } while (!loaded && slots->running != SS_BUILTIN_MODEL);
    ss_reconfigure(sensor, loaded ? &slots->model : NULL);
}

const char *ss_model_source(const ss_sensor *sensor) {
    return !sensor->config.model                       ? "none"
           : sensor->slots.running == SS_BUILTIN_MODEL ? "builtin"
                                                       : "slot";
}

static uint32_t spare(const ss_sensor *sensor) {
    const uint32_t running = sensor->slots.running;
    return (running == SS_BUILTIN_MODEL ? sensor->ledger.previous_model : running) == 1 ? 2 : 1;
}

static bool choose(ss_sensor *sensor, uint32_t model, uint32_t previous) {
    const ss_ledger old = sensor->ledger;
    sensor->ledger.model = model;
    sensor->ledger.previous_model = previous;
    if (!ss_save_ledger(sensor)) {
        sensor->ledger = old;
        return false;
    }
    return true;
}

void ss_slots_cancel(ss_sensor *sensor) {
    sensor->slots.size = 0;
    sensor->slots.from_station = false;
}

/* `model` is what `place` holds, or NULL to run without one. */
static const char *take_over(ss_sensor *sensor, uint32_t place, const sd_model *model) {
    ss_slots_cancel(sensor);
    if (place == sensor->slots.running) {
        return NULL;
    }
    if (!choose(sensor, place, sensor->slots.running)) {
        return CANNOT_WRITE;
    }
    ss_reconfigure(sensor, model);
    sensor->slots.running = place;
    ss_broker_introduce(sensor);
    return NULL;
}

const char *ss_slots_switch(ss_sensor *sensor, uint32_t place) {
    sd_model model;
    const sd_status status = load(sensor, place, SD_MAX_MODEL_BYTES, &model);
    if (status != SD_OK && (place != SS_BUILTIN_MODEL || sensor->port->builtin_model)) {
        return sd_status_text(status);
    }
    return take_over(sensor, place, status == SD_OK ? &model : NULL);
}

const char *ss_slots_begin(ss_sensor *sensor, uint32_t size) {
    ss_slots *slots = &sensor->slots;
    ss_slots_cancel(sensor);
    if (!size || size > SD_MAX_MODEL_BYTES) {
        return sd_status_text(size ? SD_ERR_MODEL_TOO_BIG : SD_ERR_NOT_A_MODEL);
    }
    /* From here on, nothing may fall back to the slot that is being overwritten. */
    const uint32_t previous = sensor->ledger.previous_model;
    if (!choose(sensor, slots->running, previous == spare(sensor) ? SS_BUILTIN_MODEL : previous)) {
        return CANNOT_WRITE;
    }
    slots->size = size;
    slots->received = 0;
    slots->touched_ms = ss_uptime_ms(sensor);
    return NULL;
}

const char *ss_slots_write(ss_sensor *sensor, uint32_t offset, const void *bytes, uint32_t size) {
    ss_slots *slots = &sensor->slots;
    if (!slots->size) {
        return "no upload has begun";
    }
    if (offset != slots->received || size > slots->size - offset) {
        return "those are not the next bytes of the model";
    }
    if (!sensor->port->model_write(sensor->port->context, spare(sensor) - 1, offset, bytes, size)) {
        ss_slots_cancel(sensor);
        return CANNOT_WRITE;
    }
    slots->received += size;
    slots->touched_ms = ss_uptime_ms(sensor);
    return NULL;
}

static void refuse_offer(ss_slots *slots) {
    slots->refusals = slots->refused == slots->offered ? slots->refusals + 1 : 1;
    slots->refused = slots->offered;
}

const char *ss_slots_end(ss_sensor *sensor) {
    ss_slots *slots = &sensor->slots;
    if (!slots->size || slots->received != slots->size) {
        return "the upload is not complete";
    }
    sd_model model;
    sd_status status = load(sensor, spare(sensor), slots->size, &model);
    if (status == SD_OK && slots->from_station && model.checksum != slots->offered) {
        status = SD_ERR_MODEL_DAMAGED;
    }
    if (status == SD_OK) {
        slots->refusals = 0;
        return take_over(sensor, spare(sensor), &model);
    }
    if (slots->from_station) {
        refuse_offer(slots);
    }
    ss_slots_cancel(sensor);
    return sd_status_text(status);
}

static bool switch_if_there(ss_sensor *sensor, uint32_t place, uint32_t checksum) {
    sd_model model;
    return load(sensor, place, SD_MAX_MODEL_BYTES, &model) == SD_OK && model.checksum == checksum &&
           !take_over(sensor, place, &model);
}

void ss_slots_offer(ss_sensor *sensor, uint32_t checksum, uint32_t size) {
    ss_slots *slots = &sensor->slots;
    const sd_model *running = sensor->config.model;
    if (slots->from_station && checksum != slots->offered) {
        ss_slots_cancel(sensor);
    }
    const bool arriving =
        slots->from_station ||
        (slots->size && ss_uptime_ms(sensor) - slots->touched_ms < UPLOAD_IDLE_MS);
    if (arriving || (running && running->checksum == checksum) ||
        (slots->refused == checksum && slots->refusals >= MAX_REFUSALS) ||
        switch_if_there(sensor, sensor->ledger.previous_model, checksum) ||
        switch_if_there(sensor, SS_BUILTIN_MODEL, checksum)) {
        return;
    }
    slots->offered = checksum;
    if (ss_slots_begin(sensor, size)) {
        refuse_offer(slots);
    } else {
        slots->from_station = true;
    }
}
