"""Parity in the field: does the twin get the same bits from a clip as the sensor did?"""

import zlib
from typing import TYPE_CHECKING

from host_twin.binding import Analyser, Config
from host_twin.errors import SettingError
from host_twin.station import alarms, clips, models
from host_twin.station.store import Db

if TYPE_CHECKING:
    from host_twin.station.messages import Description

MEANINGS = {
    "same": "same bits as the twin",
    "differs": "bits differ from the twin's",
    "damaged": "audio damaged in storage or on the way",
    "no model": "not checked: unknown model",
    "no settings": "not checked: unknown settings",
    "short": "too short to check",
}
_ALARMS = {
    "differs": "Parity alarm: {name} computed other bits than the twin does from the same audio.",
    "damaged": "Parity alarm: a clip from {name} does not match its own checksum.",
    "no model": "Parity cannot be checked: {name} runs model {model}. Give it to `station add-model`.",
    "no settings": "Parity cannot be checked: {name} has settings that this station does not know.",
}


def compare(db: Db, description: "Description", samples: clips.Samples) -> str:
    """One of `MEANINGS`."""
    if zlib.crc32(samples.tobytes()) != int(description.audio_checksum, 16):
        return "damaged"
    if not description.frames:
        return "short"
    model = models.find(db, description.model) if description.model else None
    if description.model and model is None:
        return "no model"
    try:
        config = Config(model=model, settings=description.settings)
    except SettingError:
        return "no settings"
    evidence = Analyser(config).analyse(samples)[description.first_frame :][: description.frames]
    same = zlib.crc32(evidence.tobytes()) == int(description.evidence_checksum, 16)
    return "same" if same and len(evidence) == description.frames else "differs"


def check(db: Db, sensor: int, clip: int, description: "Description", samples: clips.Samples) -> str:
    """Store the outcome, and raise an alarm unless all is well."""
    outcome = compare(db, description, samples)
    db.execute("UPDATE clips SET parity = ? WHERE id = ?", (outcome, clip))
    if outcome in _ALARMS:
        (name,) = db.execute("SELECT name FROM sensors WHERE id = ?", (sensor,)).fetchone()
        text = _ALARMS[outcome].format(name=name, model=description.model)
        alarms.raise_alarm(db, f"{outcome} {sensor}", text, f"/sensors/{sensor}")
    return outcome


def check_waiting(db: Db) -> list[str]:
    """Try again the clips whose model was unknown, and give their outcomes."""
    waiting = db.execute(
        "SELECT id, sensor, description FROM clips JOIN audio ON clip = id WHERE parity = 'no model'"
    ).fetchall()
    if not waiting:
        return []
    from host_twin.station.messages import Description  # slow to load

    for sensor in {row["sensor"] for row in waiting}:
        alarms.dismiss(db, f"no model {sensor}")
    return [
        check(db, sensor, clip, Description.model_validate_json(description), samples)
        for clip, sensor, description in waiting
        if (samples := clips.samples_of(db, clip)) is not None
    ]
