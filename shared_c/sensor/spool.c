#include <string.h>

#include "numbers.h"
#include "sensor.h"

enum {
    BLOCK_BYTES = 4096,
    FILE_BYTES = 16384,
    CHECKSUM_BYTES = 9, /* with its space */
    PREFIX_BYTES = 3
};

static const char LOG[] = "e1-", CLIP[] = "c1-";

typedef struct {
    char text[SS_NAME_BYTES];
} file_name;

static file_name name_of(const char *prefix, uint32_t number) {
    file_name name;
    ss_text text = ss_text_in(name.text, sizeof name.text);
    ss_put(&text, prefix);
    ss_put_hex(&text, number);
    return name;
}

/* Files are numbered from 1, so 0 means that this is not one of them. */
static uint32_t number_of(const char *prefix, const char *name) {
    uint32_t number;
    const bool ours = strlen(name) == PREFIX_BYTES + 8 && !memcmp(name, prefix, PREFIX_BYTES) &&
                      ss_parse_hex(name + PREFIX_BYTES, name + PREFIX_BYTES + 8, &number);
    return ours ? number : 0;
}

static uint32_t footprint(uint32_t size) {
    return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

static uint32_t size_of(const ss_sensor *sensor, file_name name) {
    return sensor->port->size(sensor->port->context, name.text);
}

static void remove_file(ss_sensor *sensor, file_name name, uint32_t size) {
    sensor->port->remove(sensor->port->context, name.text);
    sensor->spool.used_bytes -= (uint32_t)ss_least(footprint(size), sensor->spool.used_bytes);
}

bool ss_is_before(ss_cursor a, ss_cursor b) {
    return a.file < b.file || (a.file == b.file && a.offset < b.offset);
}

bool ss_spool_serves_station(const ss_sensor *sensor) {
    return sensor->preferences.station[0] || !sensor->preferences.mqtt[0];
}

/* The oldest place that is still needed. The cursor of a receiver that is off keeps to the end. */
static ss_cursor needed_from(ss_sensor *sensor) {
    ss_ledger *ledger = &sensor->ledger;
    if (!ss_spool_serves_station(sensor)) {
        ledger->station = sensor->spool.end;
    }
    if (!sensor->preferences.mqtt[0]) {
        ledger->broker = sensor->spool.end;
    }
    return ss_is_before(ledger->station, ledger->broker) ? ledger->station : ledger->broker;
}

/* ---- Recovery ---- */

static void note_file(void *visitor, const char *name, uint32_t size) {
    ss_spool *spool = visitor;
    const uint32_t file = number_of(LOG, name), clip = number_of(CLIP, name);
    spool->used_bytes += footprint(size);
    if (file && (!spool->first_file || file < spool->first_file)) {
        spool->first_file = file;
    }
    if (file > spool->end.file) {
        spool->end.file = file;
        spool->end.offset = size;
    }
    if (clip && (!spool->first_clip || clip < spool->first_clip)) {
        spool->first_clip = clip;
    }
    if (clip && clip >= spool->next_clip) {
        spool->next_clip = clip + 1;
    }
}

/* A cursor outside the log belongs to files that are gone. Sending twice is the safe mistake. */
static bool bring_inside(const ss_spool *spool, ss_cursor *cursor) {
    const ss_cursor first = {spool->first_file, 0};
    const bool outside = ss_is_before(*cursor, first) || ss_is_before(spool->end, *cursor);
    if (outside) {
        *cursor = first;
    }
    return outside;
}

void ss_spool_open(ss_sensor *sensor) {
    ss_spool *spool = &sensor->spool;
    if (!sensor->storage_newer) {
        sensor->port->list(sensor->port->context, note_file, spool);
    }
    if (!spool->first_file) {
        spool->first_file = spool->end.file = 1;
    }
    if (!spool->first_clip) {
        spool->first_clip = spool->next_clip = 1;
    }
    const bool moved = bring_inside(spool, &sensor->ledger.station);
    if (bring_inside(spool, &sensor->ledger.broker) || moved) {
        ss_save_ledger(sensor);
    }
    needed_from(sensor);
}

/* ---- Reading ---- */

static ss_json checked_record(const char *line, uint32_t size) {
    uint32_t checksum;
    const bool whole = size > CHECKSUM_BYTES && ss_parse_hex(line, line + 8, &checksum) &&
                       checksum == sd_crc32(0, line + CHECKSUM_BYTES, size - CHECKSUM_BYTES);
    return ss_json_parse(line + CHECKSUM_BYTES, whole ? size - CHECKSUM_BYTES : 0);
}

ss_json ss_spool_next(ss_sensor *sensor, ss_cursor *cursor) {
    ss_spool *spool = &sensor->spool;
    ss_json record = {NULL, NULL};
    while (!record.at && ss_is_before(*cursor, spool->end)) {
        const file_name name = name_of(LOG, cursor->file);
        const int32_t size = sensor->port->read(sensor->port->context, name.text, cursor->offset,
                                                spool->record, sizeof spool->record);
        if (size < 0) {
            sensor->storage_failing = true;
            break;
        }
        if (size == 0) {
            const ss_cursor next_file = {cursor->file + 1, 0};
            *cursor = cursor->file < spool->end.file ? next_file : spool->end;
            continue;
        }
        uint32_t length = 0;
        while (length < (uint32_t)size && spool->record[length] != '\n') {
            length++;
        }
        cursor->offset += length + (length < (uint32_t)size);
        record = checked_record(spool->record, length);
    }
    return record;
}

static void remove_files_before(ss_sensor *sensor, uint32_t file) {
    for (; sensor->spool.first_file < file; sensor->spool.first_file++) {
        const file_name name = name_of(LOG, sensor->spool.first_file);
        remove_file(sensor, name, size_of(sensor, name));
    }
}

static void move_up(ss_cursor *cursor, ss_cursor until) {
    if (ss_is_before(*cursor, until)) {
        *cursor = until;
    }
}

void ss_spool_acknowledge(ss_sensor *sensor, ss_cursor *cursor, ss_cursor until) {
    if (ss_is_before(*cursor, until)) {
        *cursor = until;
        ss_save_ledger(sensor);
        remove_files_before(sensor, needed_from(sensor).file);
    }
}

/* ---- Space ---- */

static bool drop_oldest_clip(ss_sensor *sensor) {
    const ss_spool *spool = &sensor->spool;
    if (spool->first_clip == spool->next_clip || ss_uplink_is_sending_clip(sensor)) {
        return false;
    }
    ss_spool_remove_clip(sensor, spool->first_clip, true);
    return true;
}

static bool drop_oldest_records(ss_sensor *sensor) {
    const ss_cursor kept = {sensor->spool.first_file + 1, 0};
    if (ss_is_before(sensor->spool.end, kept)) {
        return false;
    }
    ss_cursor cursor = needed_from(sensor);
    while (ss_spool_next(sensor, &cursor).at && cursor.file < kept.file) {
        sensor->ledger.lost_records++;
    }
    move_up(&sensor->ledger.station, kept);
    move_up(&sensor->ledger.broker, kept);
    ss_save_ledger(sensor);
    remove_files_before(sensor, kept.file);
    return true;
}

static bool has_room(const ss_sensor *sensor, uint32_t bytes) {
    return (uint64_t)sensor->spool.used_bytes + bytes <= sensor->port->spool_bytes;
}

static uint32_t growth(uint32_t size, uint32_t added) {
    return footprint(size + added) - footprint(size);
}

/* ---- Writing records ---- */

static bool append_line(ss_sensor *sensor, const ss_text *record) {
    ss_spool *spool = &sensor->spool;
    const file_name name = name_of(LOG, spool->end.file);
    ss_text line = ss_text_in(spool->record, sizeof spool->record);
    ss_put(&line, spool->line_is_fresh || !spool->end.offset ? "" : "\n");
    ss_put_hex(&line, sd_crc32(0, record->bytes, record->size));
    ss_put(&line, " ");
    ss_put_bytes(&line, record->bytes, record->size);
    ss_put(&line, "\n");
    const bool kept =
        sensor->port->append(sensor->port->context, name.text, line.bytes, line.size, true);
    const uint32_t size = kept ? spool->end.offset + line.size : size_of(sensor, name);
    if (size > spool->end.offset) {
        spool->used_bytes += growth(spool->end.offset, size - spool->end.offset);
        spool->end.offset = size;
    }
    spool->line_is_fresh = kept;
    sensor->storage_failing = !kept;
    return kept;
}

static bool keep(ss_sensor *sensor, const ss_text *record) {
    ss_cursor *end = &sensor->spool.end;
    if (end->offset + sizeof sensor->spool.record > FILE_BYTES) {
        end->file++;
        end->offset = 0;
    }
    while (!has_room(sensor, growth(end->offset, sizeof sensor->spool.record))) {
        /* An upload holds the oldest clip for a moment; the port's slack covers that. */
        if (ss_uplink_is_sending_clip(sensor)) {
            break;
        }
        if (!drop_oldest_clip(sensor) && !ss_clip_give_up(sensor) && !drop_oldest_records(sensor)) {
            return false;
        }
    }
    /* The file system may be fuller than it was said to be. Only audio is given up on a guess. */
    return append_line(sensor, record) || (drop_oldest_clip(sensor) && append_line(sensor, record));
}

void ss_spool_add(ss_sensor *sensor, const ss_text *record) {
    if (sensor->storage_newer || record->overflow || !keep(sensor, record)) {
        sensor->ledger.lost_records++;
        ss_save_ledger(sensor);
    }
    needed_from(sensor);
}

/* ---- Clips ---- */

bool ss_spool_make_room(ss_sensor *sensor, uint32_t size, bool may_displace) {
    while (!has_room(sensor, footprint(size))) {
        if (!may_displace || !drop_oldest_clip(sensor)) {
            return false;
        }
    }
    return true;
}

bool ss_spool_extend_clip(ss_sensor *sensor, uint32_t written, const void *bytes, uint32_t size,
                          bool last) {
    ss_spool *spool = &sensor->spool;
    const file_name name = name_of(CLIP, spool->next_clip);
    if (!sensor->port->append(sensor->port->context, name.text, bytes, size, last)) {
        sensor->storage_failing = true;
        return false;
    }
    spool->used_bytes += growth(written, size);
    spool->next_clip += last;
    return true;
}

void ss_spool_abandon_clip(ss_sensor *sensor, uint32_t written) {
    remove_file(sensor, name_of(CLIP, sensor->spool.next_clip), written);
}

void ss_spool_remove_clip(ss_sensor *sensor, uint32_t number, bool lost) {
    ss_spool *spool = &sensor->spool;
    if (number != spool->first_clip || number == spool->next_clip) {
        return;
    }
    const file_name name = name_of(CLIP, spool->first_clip++);
    const uint32_t size = size_of(sensor, name);
    if (lost && size) {
        sensor->ledger.lost_clips++;
        ss_save_ledger(sensor);
    }
    remove_file(sensor, name, size);
}

/* Returns false if the file cannot be read. Leaves the id empty if it has no description. */
static bool read_clip_id(ss_sensor *sensor, ss_spooled_clip *clip) {
    const uint32_t size = (uint32_t)ss_least(clip->size, sizeof sensor->scratch);
    uint32_t length = 0;
    if (sensor->port->read(sensor->port->context, clip->file, clip->size - size, sensor->scratch,
                           size) != (int32_t)size) {
        return false;
    }
    clip->id[0] = '\0';
    if (size > sizeof length) {
        const uint32_t end = size - (uint32_t)sizeof length;
        memcpy(&length, sensor->scratch + end, sizeof length);
        length = length <= end ? length : 0;
        const ss_json description = ss_json_parse(sensor->scratch + end - length, length);
        ss_json_text(ss_json_get(description, "id"), clip->id, sizeof clip->id);
    }
    return true;
}

bool ss_spool_oldest_clip(ss_sensor *sensor, ss_spooled_clip *clip) {
    while (sensor->spool.first_clip != sensor->spool.next_clip) {
        const file_name name = name_of(CLIP, sensor->spool.first_clip);
        clip->number = sensor->spool.first_clip;
        clip->size = size_of(sensor, name);
        memcpy(clip->file, name.text, sizeof clip->file);
        if (!read_clip_id(sensor, clip)) {
            sensor->storage_failing = true;
            return false;
        }
        if (clip->id[0]) {
            return true;
        }
        ss_spool_remove_clip(sensor, clip->number, true);
    }
    return false;
}
