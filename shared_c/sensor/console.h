/* The serial line: gathers commands, and says what happens, to programs and to people. */
#ifndef SS_CONSOLE_H
#define SS_CONSOLE_H

#include "ledger.h"

typedef struct {
    int16_t line[SS_MAX_LINE_BYTES / 2 + 1]; /* text, and then the samples decoded from it */
    char reply[SS_MAX_LINE_BYTES];
    ss_refusal refusal;
    uint32_t line_size;
    bool line_too_long;
    bool monitoring;
    bool restart_due;
    uint64_t recording_from; /* these three are positions in the stream */
    uint64_t recorded;
    uint64_t recording_until;
    uint32_t receipt;
    ss_cursor pulled;
} ss_console;

/* A line in the scratch buffer, and its sending. */
ss_text ss_console_line(ss_sensor *sensor);
void ss_console_send(ss_sensor *sensor, ss_text *line);

void ss_console_greet(ss_sensor *sensor);
void ss_console_health(ss_sensor *sensor);
void ss_console_event(ss_sensor *sensor, const sd_event *event, const ss_text *record);

/* After each batch of audio. */
void ss_console_audio(ss_sensor *sensor);

#endif
