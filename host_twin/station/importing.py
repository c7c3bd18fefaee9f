"""Replays recordings into the station, as if a sensor had heard them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from host_twin.binding import RATE_HZ
from host_twin.replaying import FileReport, Job, Watcher, scan
from host_twin.replaying.excerpts import Excerpt, Excerpts
from host_twin.station import clips, events, models, sensors
from host_twin.station.store import Db, Store, to_ms

LONGEST_CLIP_S = 30


@dataclass
class Imported:
    events: int = 0
    seconds: float = 0.0
    known_s: float = 0.0  # left out, because the sensor already has that time
    untimed_files: int = 0


class Importer(Watcher):
    """A run's listening time is stored after its last event, so an interrupted import can be run again."""

    def __init__(self, store: Store, name: str, job: Job, *, others: bool = False) -> None:
        self._store, self._job, self._others = store, job, others
        self._files: list[FileReport] = []
        self._fingerprint = cache(_fingerprint)
        self.imported = Imported()
        with store.write() as db:
            self._sensor = sensors.find_or_add(db, name)

    def run(
        self, paths: Sequence[str], *, jobs: int | None = None, watchers: Sequence[Watcher] = ()
    ) -> Iterator[FileReport]:
        excerpts = Excerpts(lambda event: self._others or event.label != events.OTHER, self._take)
        items = scan(paths, self._job, jobs=jobs, watchers=[excerpts, self, *watchers])
        return (item for item in items if isinstance(item, FileReport))

    def _take(self, excerpt: Excerpt) -> None:
        event, config = excerpt.event, self._job.config
        time_ms = to_ms(event.time) if event.time else None
        stream = "import" if event.time else self._fingerprint(event.file or "")
        key = f"{stream}-{time_ms or round(event.start_s * RATE_HZ)}-{event.label}"
        model = models.checksum_of(config.model) if config.model else None
        with self._store.write() as db:
            if time_ms and not any(self._unheard(db, time_ms, time_ms + 1)):
                return
            if events.add_event(db, self._sensor, key, event, stream=stream, time_ms=time_ms, model=model):
                self.imported.events += 1
                clips.add_clip(
                    db,
                    self._sensor,
                    key,
                    excerpt.samples[: LONGEST_CLIP_S * RATE_HZ],
                    time_ms=time_ms and time_ms - round(1000 * excerpt.lead_s),
                    target=config.label,
                    origin="import",
                    priority=clips.uncertainty(event.score, config.settings["threshold"]),
                )

    def end_file(self, report: FileReport) -> None:
        self.imported.seconds += report.seconds
        if report.start:
            self._files.append(report)
        elif report.seconds:
            self.imported.untimed_files += 1

    def end_run(self) -> None:
        label = self._job.config.label
        with self._store.write() as db:
            for file in self._files:
                assert file.start
                first_ms, length_ms = to_ms(file.start), round(1000 * file.seconds)
                for start_ms, end_ms in list(self._unheard(db, first_ms, first_ms + length_ms)):
                    key, seconds = f"import-{start_ms}-{label}", (end_ms - start_ms) / 1000
                    events.add_heard(
                        db, self._sensor, key, 0, seconds, stream="import", time_ms=start_ms, label=label
                    )
                    length_ms -= end_ms - start_ms
                self.imported.known_s += length_ms / 1000
        self._files.clear()

    def _unheard(self, db: Db, start_ms: int, end_ms: int) -> Iterator[tuple[int, int]]:
        """The parts of a stretch that the sensor does not have yet."""
        ours = "FROM heard INDEXED BY heard_by_time WHERE sensor = :sensor AND label = :label AND timed"
        known = db.execute(
            f"SELECT time_ms, time_ms + CAST(round(1000 * (end_s - start_s)) AS INTEGER) {ours} "
            f"AND time_ms >= coalesce((SELECT max(time_ms) {ours} AND time_ms <= :start), :start) "
            "AND time_ms < :end ORDER BY time_ms",
            {"sensor": self._sensor, "label": self._job.config.label, "start": start_ms, "end": end_ms},
        ).fetchall()
        for known_start_ms, known_end_ms in [*known, (end_ms, end_ms)]:
            if known_start_ms > start_ms:
                yield start_ms, known_start_ms
            start_ms = max(start_ms, known_end_ms)


def _fingerprint(path: str) -> str:
    """Recognises a file that has no clock time, under any name."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
