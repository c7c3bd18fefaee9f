"""Labels as a manifest for `evaluate` and `train`."""

import csv
from datetime import tzinfo
from pathlib import Path

from host_twin.binding import RATE_HZ
from host_twin.errors import InputError
from host_twin.files import replacing
from host_twin.recordings.tables import column_key
from host_twin.station import clips
from host_twin.station.labelling import POSITIVE
from host_twin.station.store import Db, Row, from_ms, site_zone
from host_twin.text import spreadsheet_safe


def target_column(target: str) -> str:
    return column_key(f"is {target}")


def write_manifest(db: Db, folder: Path, target: str, *, random_only: bool = False) -> tuple[Path, int]:
    """Write `manifest.csv` and a trimmed WAV file for each label. Gives its path and number of rows."""
    labelled = db.execute(
        "SELECT clips.*, sensors.name AS sensor_name FROM clips JOIN sensors ON sensors.id = sensor "
        "WHERE target = ? AND answer IS NOT NULL AND sampled >= ? ORDER BY time_ms, clips.id",
        (target, random_only),
    ).fetchall()
    if not labelled:
        raise InputError(f"no clip has been labelled for {target}" + " in the random sample" * random_only)
    path, zone = folder / "manifest.csv", site_zone(db)
    rows = [_row(clip, zone) for clip in labelled]
    _refuse_to_replace_another(path, ",".join(rows[0]))
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    for clip, row in zip(labelled, rows, strict=True):
        samples = clips.samples_of(db, clip["id"])
        assert samples is not None, "retention never removes a labelled clip"
        (folder / row["path"]).write_bytes(clips.as_wav(samples[_trim(clip)]))
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerows([rows[0], *(map(spreadsheet_safe, row.values()) for row in rows)])
    return path, len(rows)


def _refuse_to_replace_another(path: Path, header: str) -> None:
    if path.exists() and not path.read_bytes().startswith(f"{header}\n".encode()):
        raise InputError(f"{path} is some other manifest, and was left alone: choose another folder")


def _trim(clip: Row) -> slice:
    if clip["trim_start_s"] is None:
        return slice(0, clip["samples"])
    return slice(round(clip["trim_start_s"] * RATE_HZ), round(clip["trim_end_s"] * RATE_HZ))


def _row(clip: Row, zone: tzinfo) -> dict[str, str]:
    answer, target, trim = clip["answer"], clip["target"], _trim(clip)
    time = from_ms(clip["time_ms"] + 1000 * trim.start // RATE_HZ, zone) if clip["timed"] else None
    day = str(time.date()) if time else ""
    return {
        "path": f"clips/{clip['name']}.wav",
        "source": f"{clip['sensor_name']} {day or 'undated'}",
        target_column(target): "" if answer == "unsure" else str(int(answer in POSITIVE)),
        "label": {"yes": target, "no": "other"}.get(answer, answer),
        "distant": str(int(answer == "distant")),
        "doubt": "unsure" if answer == "unsure" else "",
        "sensor": clip["sensor_name"],
        "day": day,
        "time": time.isoformat(timespec="milliseconds") if time else "",
        "duration_s": str((trim.stop - trim.start) / RATE_HZ),
        "sample": "random" if clip["sampled"] else "uncertain",
        "origin": clip["origin"],
    }
