"""A station after a year of use. Ingest would take minutes to store it, so it is written as SQL."""

from pathlib import Path

import numpy as np

from host_twin.binding import default_model
from host_twin.reporting import SLOT_S, recorded_slots
from host_twin.station import clips, counts, models, sensors
from host_twin.station.store import Store, now_ms

YEAR_S = 371 * 86_400
EVENTS_PER_SENSOR = 1000
ROUNDS = 50
CLIP_KEY = "with audio"

# A tenth of the events have a clip, and one clip in twenty a label. The loop took as many as there are clips.
_HISTORY = f"""
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :events)
INSERT INTO events
    SELECT i, 1 + i % :sensors, printf('%016x-%d', i % :sensors, i), '', :start_ms + i * :step_ms,
    1, 1, NULL, NULL, 0, 20, 3, 'siren', 0.5 + i % 499 / 1e3, 0.7, 20, 20, -31, -25, 0, 0, NULL FROM n;
INSERT INTO slots
    SELECT label, sensor, time_ms / {1000 * SLOT_S}, count(*), 0, 0, 20 * count(*), 0.016 * count(*), -25
    FROM events GROUP BY 2, 3;
INSERT INTO slots
    SELECT label, 0, number, sum(sirens), 0, 0, sum(siren_s), sum(exposure), -25 FROM slots GROUP BY 3;
INSERT INTO clips
    (name, sensor, key, time_ms, timed, samples, stored_ms, target, origin, parity, priority, lot)
    SELECT hex(randomblob(12)), sensor, key, time_ms, 1, 160000, time_ms, label, 'detection', 'same',
    1.5 - score, abs(random()) FROM events WHERE id > 0.9 * :events;
UPDATE clips SET answer = 'yes', labelled_ms = id, sampled = id % 3 = 0 WHERE id % 20 = 0;
INSERT INTO rounds
    (target, number, time_ms, inputs, candidate, test_clips, test_sources, incumbent_accuracy, accuracy,
    recall, false_alarms, gain_low, gain_high, verdict)
    SELECT 'siren', id, time_ms, '', :model, 100, 10, 0.8, 0.9, 0.9, 0.1, 0.05, 0.15, 'promoted'
    FROM events WHERE id <= {ROUNDS};
INSERT INTO takes (target, sensor, time_ms, seconds, score, fate, round)
    SELECT target, sensor, time_ms, 10, 0.1, 'dropped', 1 + id % {ROUNDS} FROM clips;
INSERT INTO examples (clip, source, day, side, round)
    SELECT id, sensor, '', 'training', 1 + id / 20 % {ROUNDS} FROM clips WHERE answer IS NOT NULL
"""


def fill(folder: Path, events: int) -> list[str]:
    """Gives the sensors' tokens. Only the first sensor gets its year of listening time."""
    end_ms, year_ms = now_ms(), 1000 * YEAR_S
    with Store(folder) as store, store.write() as db:
        db.execute("PRAGMA cache_size = -500000")  # KB, for this connection only
        tokens = [sensors.add(db, f"Sensor-{at + 1}") for at in range(events // EVENTS_PER_SENSOR)]
        models.add(db, default_model())
        values = {"events": events, "sensors": len(tokens), "model": models.checksum_of(default_model())}
        for statement in _HISTORY.split(";"):
            db.execute(statement, values | {"start_ms": end_ms - year_ms, "step_ms": year_ms // events})
        counts.add(db, "siren", 1, recorded_slots(end_ms / 1000 - YEAR_S, end_ms / 1000))
        silence = np.zeros(160_000, np.int16)
        clips.add_clip(db, 1, CLIP_KEY, silence, time_ms=end_ms, target="siren", origin="detection")
    return tokens
