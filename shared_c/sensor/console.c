#include <string.h>

#include "base64.h"
#include "commands.h"
#include "numbers.h"
#include "report.h"
#include "sensor.h"

enum { DELETE = 0x7F };

ss_text ss_console_line(ss_sensor *sensor) {
    return ss_text_in(sensor->scratch, sizeof sensor->scratch);
}

void ss_console_send(ss_sensor *sensor, ss_text *line) {
    ss_put(line, "\r\n");
    sensor->port->serial_write(sensor->port->context, line->bytes, line->size);
}

void ss_console_greet(ss_sensor *sensor) {
    ss_text line = ss_console_line(sensor);
    ss_put(&line, "Siren Twin ");
    ss_put(&line, sensor->port->firmware);
    ss_put(&line, " on ");
    ss_put(&line, sensor->port->board);
    ss_put(&line, sensor->self_test_passed
                      ? ". Self-test passed"
                      : ". Self-test FAILED (is floating-point contraction on?)");
    if (sensor->self_test_cycles) {
        ss_put(&line, " in ");
        ss_put_uint(&line, sensor->self_test_cycles);
        ss_put(&line, " cycles");
    }
    if (sensor->storage_newer) {
        ss_put(&line, ". A later firmware wrote this storage, so nothing will be stored");
    }
    ss_put(&line, ". Type help for the commands.");
    ss_console_send(sensor, &line);
}

void ss_console_health(ss_sensor *sensor) {
    ss_text line = ss_console_line(sensor);
    ss_put(&line, "Microphone ");
    ss_put(&line, ss_health_name(sensor->listener.health));
    ss_put(&line, ": ");
    ss_put(&line, ss_health_advice(sensor->listener.health));
    ss_console_send(sensor, &line);
}

static uint64_t whole_seconds(uint64_t samples) {
    return ss_divide(samples + SD_RATE_HZ / 2, SD_RATE_HZ, NULL);
}

static void put_for_people(ss_text *line, const ss_sensor *sensor, const sd_event *event) {
    ss_put(line, "At ");
    ss_put_uint(line, whole_seconds(sensor->listener.origin + event->start_sample));
    ss_put(line, " s: ");
    ss_put(line, ss_label(sensor));
    if (event->ended) {
        ss_put(line, " ended after ");
        ss_put_uint(line, whole_seconds(event->end_sample - event->start_sample));
        ss_put(line, " s, score ");
        ss_put_uint(line, (uint32_t)(int32_t)(event->score * 100.0f + 0.5f));
        ss_put(line, "%");
    } else if (event->repeat) {
        ss_put(line, " again, not counted");
    } else {
        ss_put(line, ", number ");
        ss_put_uint(line, sensor->ledger.today);
        ss_put(line, " today");
    }
}

void ss_console_event(ss_sensor *sensor, const sd_event *event, const ss_text *record) {
    ss_text line = ss_console_line(sensor);
    if (sensor->console.monitoring) {
        ss_put(&line, record->bytes);
    } else if (event->siren) {
        put_for_people(&line, sensor, event);
    } else {
        return;
    }
    ss_console_send(sensor, &line);
}

static void send_levels(ss_sensor *sensor) {
    ss_text line = ss_console_line(sensor);
    ss_put(&line, "{\"type\":\"level\"");
    ss_key_seconds(&line, "position_s", sensor->listener.position);
    ss_put_levels(&line, sensor);
    ss_put(&line, "}");
    ss_console_send(sensor, &line);
}

/* Sends whole lines from the ring, since captured audio comes in much smaller pieces. */
static void send_audio(ss_sensor *sensor) {
    ss_console *console = &sensor->console;
    ss_listener *listener = &sensor->listener;
    if (console->recorded < listener->origin) {
        console->recorded = listener->origin;
    }
    while (console->recorded < console->recording_until) {
        const uint32_t count =
            (uint32_t)ss_least(SS_PIECE_SAMPLES, console->recording_until - console->recorded);
        if (console->recorded + count > listener->position) {
            return;
        }
        const int16_t *samples =
            ss_ring_read(&listener->ring, console->recorded - listener->origin, count);
        ss_text line = ss_console_line(sensor);
        ss_put(&line, "{\"type\":\"audio\"");
        ss_key_uint(&line, "sample", console->recorded - console->recording_from);
        ss_key_base64(&line, "data", samples, count * sizeof *samples);
        ss_put(&line, "}");
        ss_console_send(sensor, &line);
        console->recorded += count;
    }
}

void ss_console_audio(ss_sensor *sensor) {
    send_audio(sensor);
    if (sensor->console.monitoring && ss_samples_fed(sensor) % SS_BATCH_SAMPLES == 0) {
        send_levels(sensor);
    }
}

static void end_line(ss_sensor *sensor) {
    ss_console *console = &sensor->console;
    char *line = (char *)console->line;
    while (console->line_size && (unsigned char)line[console->line_size - 1] <= ' ') {
        console->line_size--;
    }
    line[console->line_size] = '\0';
    if (console->line_size) {
        ss_run_command(sensor, line, console->line_too_long);
    }
    console->line_size = 0;
    console->line_too_long = false;
}

/* Returns how many bytes it took: up to the first that is more than a letter of the line. */
static size_t take_letters(ss_console *console, const uint8_t *bytes, size_t size) {
    const size_t most = (size_t)ss_least(size, SS_MAX_LINE_BYTES - console->line_size);
    size_t count = 0;
    while (count < most && bytes[count] > '\r' && bytes[count] != DELETE) {
        count++;
    }
    memcpy((char *)console->line + console->line_size, bytes, count);
    console->line_size += (uint32_t)count;
    return count;
}

void ss_serial(ss_sensor *sensor, const void *bytes, size_t size) {
    ss_console *console = &sensor->console;
    const uint8_t *at = bytes, *end = at + size;
    for (; (at += take_letters(console, at, (size_t)(end - at))) < end; at++) {
        if (*at == '\r' || *at == '\n') {
            end_line(sensor);
        } else if (*at == '\b' || *at == DELETE) {
            console->line_size -= console->line_size > 0;
        } else if (console->line_size == SS_MAX_LINE_BYTES) {
            console->line_too_long = true;
        } else if (*at) { /* opening a port often leaves a NUL on the line */
            ((uint8_t *)console->line)[console->line_size++] = *at;
        }
    }
}
