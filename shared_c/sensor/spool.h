/* What waits in flash to be delivered: a log of records in numbered files, and numbered clips.
 *
 * Files are only appended to and deleted whole, which is what flash does well. The station and the
 * broker each have a cursor in the ledger, and a file goes when both have passed it. */
#ifndef SS_SPOOL_H
#define SS_SPOOL_H

#include "ledger.h"

enum { SS_MAX_RECORD_BYTES = 640, SS_ID_BYTES = 40 };

typedef struct {
    uint32_t first_file;
    ss_cursor end;
    uint32_t first_clip;
    uint32_t next_clip; /* the one being written, if any */
    uint32_t used_bytes;
    bool line_is_fresh; /* the log is known not to end in a torn line */
    char record[SS_MAX_RECORD_BYTES + 16];
} ss_spool;

typedef struct {
    uint32_t number;
    uint32_t size;
    char file[SS_NAME_BYTES];
    char id[SS_ID_BYTES];
} ss_spooled_clip;

void ss_spool_open(ss_sensor *sensor);

/* ---- Records ---- */

/* Durable when it returns. A record that cannot be kept is counted. */
void ss_spool_add(ss_sensor *sensor, const ss_text *record);

/* Moves `cursor` past the next record, which stays valid until the spool is used again. Missing
 * if there is none. */
ss_json ss_spool_next(ss_sensor *sensor, ss_cursor *cursor);

/* Moves one of the ledger's cursors forwards, and deletes what nobody needs any more. */
void ss_spool_acknowledge(ss_sensor *sensor, ss_cursor *cursor, ss_cursor until);

bool ss_is_before(ss_cursor a, ss_cursor b);

/* False when a broker is the only receiver. With none at all, things are kept for a station. */
bool ss_spool_serves_station(const ss_sensor *sensor);

/* ---- Clips ---- */

/* Makes sure of room for that many more bytes of clip. It may overwrite the scratch buffer. */
bool ss_spool_make_room(ss_sensor *sensor, uint32_t size, bool may_displace);

/* Adds to the clip being written, which has `written` bytes so far. */
bool ss_spool_extend_clip(ss_sensor *sensor, uint32_t written, const void *bytes, uint32_t size,
                          bool last);
void ss_spool_abandon_clip(ss_sensor *sensor, uint32_t written);

bool ss_spool_oldest_clip(ss_sensor *sensor, ss_spooled_clip *clip);

/* Does nothing unless that is the oldest. */
void ss_spool_remove_clip(ss_sensor *sensor, uint32_t number, bool lost);

#endif
