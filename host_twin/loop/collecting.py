"""Chooses what to record by the truth, and which of it is worth anyone's time."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from host_twin.binding import RATE_HZ, Config, highest_score
from host_twin.errors import InputError
from host_twin.loop import deployment
from host_twin.loop.truth import Span, Truth
from host_twin.recordings import open_recording, read_spans
from host_twin.station import alarms, clips, counts, labelling, upkeep
from host_twin.station.clips import Samples
from host_twin.station.store import Db, Store, from_ms, insert

SHORTEST_S = 1.0
STEP_S = 1.0
UNMINED_PER_POSITIVE, UNMINED_HEAD_START = 3, 15  # negatives kept in a day, until a model can choose
WATCHED_NEGATIVES = 30
LEAST_DROP_RATE = 0.5


@dataclass(frozen=True)
class Rules:
    positive_s: int = 60
    negative_s: int = 20
    keep_score: float = 0.4
    random_share: float = 0.05  # of negatives, kept whatever their score: only these can be tested on
    pause_s: float = 0.0  # after a negative, before the next
    trust: bool = False  # label by the truth, and ask nobody


@dataclass(frozen=True)
class Take:
    start: float
    seconds: float
    positive: bool

    @property
    def end(self) -> float:
        return self.start + self.seconds


def near_at(truth: Truth, time: float) -> Span | None:
    """Where a positive begins, if it is due within the next step."""
    near = truth.near.first(time, time + STEP_S + SHORTEST_S)
    return near if near and near[0] <= time + STEP_S and near[1] - near[0] >= SHORTEST_S / 2 else None


def plan(truth: Truth, rules: Rules, start: float, end: float) -> Iterator[Take]:
    """The takes of a recording whose truth is all known. They never overlap."""
    time = negative_due = start
    while time + STEP_S + SHORTEST_S <= end:
        if near := near_at(truth, time):
            take = Take(near[0], min(rules.positive_s, end - near[0]), True)
        elif negative_due <= time <= end - rules.negative_s and truth.is_clear(time, time + rules.negative_s):
            take = Take(time, rules.negative_s, False)
            negative_due = take.end + rules.pause_s
        else:
            time += STEP_S
            continue
        yield take
        time = take.end


class Collector:
    """Files one sensor's takes in the station. `fates` counts what became of them."""

    def __init__(self, store: Store, sensor: int, target: str, rules: Rules) -> None:
        self.store, self.sensor, self.target, self.rules = store, sensor, target, rules
        self.fates: Counter[str] = Counter()
        self.on_take: Callable[[Take, str], None] = lambda _take, _fate: None

    def from_recording(self, path: str, span: Span, truth: Truth) -> None:
        start, end = span
        takes = list(plan(truth, self.rules, start, end))
        spans = [(take.start - start, take.end - start) for take in takes]
        for take, samples in zip(takes, read_spans(path, spans), strict=True):
            self.file(take, samples, truth)

    def file(self, take: Take, samples: Samples, truth: Truth, clip: int | None = None) -> str:
        """Keep a take or drop it. `clip` is its row, if a sensor has sent it to the station already."""
        if self.store.is_nearly_full():
            raise InputError(f"{self.store.folder}: the disk is nearly full")
        fate, score = self._judge(take, samples)
        with self.store.write() as db:
            if fate in ("positive", "random", "mined"):
                self._keep(db, take, samples, fate, truth, clip)
            elif clip:
                upkeep.remove_audio(db, [clip])
            if fate in ("positive", "random", "mined", "dropped"):
                where = {"target": self.target, "sensor": self.sensor, "time_ms": round(1000 * take.start)}
                insert(db, "takes", where | {"seconds": take.seconds, "score": score, "fate": fate})
            if score is not None:
                self._watch_drop_rate(db)
        return self.count(take, fate)

    def count(self, take: Take, fate: str) -> str:
        self.fates[fate] += 1
        self.on_take(take, fate)
        return fate

    def _judge(self, take: Take, samples: Samples) -> tuple[str, float | None]:
        if len(samples) < SHORTEST_S * RATE_HZ or samples.min() == samples.max():
            return "silent", None
        earlier = self._takes_before(take, 1)
        if any(time_ms / 1000 + seconds > take.start + STEP_S for time_ms, seconds, _ in earlier):
            return "known", None
        if take.positive:
            return "positive", None
        if not (model := deployment.incumbent(self.store.db, self.target)):
            fates = Counter(fate for _, _, fate in self._takes_before(take, -1))
            is_wanted = fates["random"] < UNMINED_HEAD_START + UNMINED_PER_POSITIVE * fates["positive"]
            return "random" if is_wanted else "surplus", None
        score = highest_score(Config(model=model), samples)
        if random.Random(f"{self.sensor} {take.start}").random() < self.rules.random_share:
            return "random", score
        return "mined" if score >= self.rules.keep_score else "dropped", score

    def _takes_before(self, take: Take, limit: int) -> list[tuple[int, float, str]]:
        """Those that began in the day before this one's end, the latest first."""
        return self.store.db.execute(
            "SELECT time_ms, seconds, fate FROM takes WHERE target = ? AND sensor = ? "
            "AND time_ms BETWEEN ? AND ? ORDER BY time_ms DESC LIMIT ?",
            (
                self.target,
                self.sensor,
                1000 * take.end - upkeep.DAY_MS,
                1000 * (take.end - STEP_S / 2),
                limit,
            ),
        ).fetchall()

    def _keep(self, db: Db, take: Take, samples: Samples, fate: str, truth: Truth, clip: int | None) -> None:
        """All get the same priority, so that the order of labelling does not depend on a model."""
        origin, time_ms = f"truth {fate}", round(1000 * take.start)
        if clip is None:
            key = f"{self.target} {from_ms(time_ms).isoformat()}"
            clip = clips.add_clip(
                db, self.sensor, key, samples, time_ms=time_ms, target=self.target, origin=origin
            )
        counts.add_class(db, self.target)
        waiting = db.execute(
            "UPDATE clips SET target = ?, origin = ?, time_ms = ?, timed = 1, offered = NULL "
            "WHERE id = ? AND kept AND answer IS NULL RETURNING name",
            (self.target, origin, time_ms, clip),
        ).fetchall()
        if not (waiting and self.rules.trust):
            return
        if not take.positive:
            labelling.label(db, waiting[0]["name"], "no")
        elif near := truth.near.first(take.start, take.start + len(samples) / RATE_HZ):
            trim_s = near[0] - take.start, near[1] - take.start
            if trim_s[1] - trim_s[0] >= labelling.SHORTEST_TRIM_S:
                labelling.label(db, waiting[0]["name"], "yes", trim_s)

    def _watch_drop_rate(self, db: Db) -> None:
        """A model that keeps everything breaks the loop, and no test score shows it."""
        latest = db.execute(
            "SELECT score FROM takes NOT INDEXED WHERE target = ? AND sensor = ? AND score IS NOT NULL "
            "ORDER BY id DESC LIMIT ?",
            (self.target, self.sensor, WATCHED_NEGATIVES),
        ).fetchall()
        rate = sum(score < self.rules.keep_score for (score,) in latest) / WATCHED_NEGATIVES
        if len(latest) == WATCHED_NEGATIVES and rate < LEAST_DROP_RATE:
            (name,) = db.execute("SELECT name FROM sensors WHERE id = ?", (self.sensor,)).fetchone()
            text = (
                f"The drop rate has collapsed at {name}: the {self.target} model dismissed only {rate:.0%} "
                f"of the latest {WATCHED_NEGATIVES} negatives. Check the microphone, the truth and the model."
            )
            alarms.raise_alarm(db, alarm_key(self.target, self.sensor), text, f"/loop?class={self.target}")


def alarm_key(target: str, sensor: int) -> str:
    return f"drop rate {target} {sensor}"


def span_of(path: str, start: datetime | None, zone: tzinfo) -> Span:
    """When a recording was made. `start` and `zone` are as for `open_recording`."""
    with open_recording(path, start=start, recorder_tz=zone) as recording:
        if recording.live:
            raise InputError(f"{path}: give a file, or play the stream to the station with `simulate`")
        if recording.start is None:
            raise InputError(recording.problem or f"{path}: it has no clock time; give --start")
        seconds = recording.seconds or sum(map(len, recording.blocks())) / RATE_HZ
        return recording.start.timestamp(), recording.start.timestamp() + seconds
