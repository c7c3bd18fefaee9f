"""The labelling queue, and the precision that its random sample gives.

Half of the turns go to the most uncertain clip, and half to a draw from *all* the clips. A draw may hit one
that is already labelled; it then joins the sample as it is. Drawing only from what the uncertain turns leave
over would flatter the detector.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

from host_twin.binding import RATE_HZ
from host_twin.errors import InputError, SettingError
from host_twin.station.store import Db, Row, now_ms

ANSWERS = ("yes", "distant", "no", "unsure")
POSITIVE = ("yes", "distant")
RANDOM_SHARE = 0.5
SHORTEST_TRIM_S = 0.5

_WAITING = "target = ? AND kept AND answer IS NULL"


def next_clip(db: Db, target: str, coin: Callable[[], float] = random.random) -> Row | None:
    """The clip to label. It stays the same until it has a label, so that nobody can pick the easy ones."""
    clip: Row | None = db.execute(
        f"SELECT * FROM clips INDEXED BY clips_offered WHERE {_WAITING} AND offered IS NOT NULL", (target,)
    ).fetchone()
    if clip:
        return clip
    while coin() < RANDOM_SHARE and (drawn := _draw(db, target)):
        if drawn["answer"] is None:
            return _offer(db, drawn, "random")
    if clip := db.execute(
        f"SELECT * FROM clips WHERE {_WAITING} ORDER BY priority DESC", (target,)
    ).fetchone():
        return _offer(db, clip, "uncertain")
    # Everything is labelled, which is the fairest sample of all.
    db.execute("UPDATE clips SET sampled = 1 WHERE target = ? AND kept AND NOT sampled", (target,))
    return None


def _draw(db: Db, target: str) -> Row | None:
    drawn: list[Row] = db.execute(
        "UPDATE clips SET sampled = 1 WHERE id = "
        "(SELECT id FROM clips WHERE target = ? AND kept AND NOT sampled ORDER BY lot LIMIT 1) RETURNING *",
        (target,),
    ).fetchall()
    return drawn[0] if drawn else None


def _offer(db: Db, clip: Row, reason: str) -> Row:
    db.execute("UPDATE clips SET offered = ? WHERE id = ?", (reason, clip["id"]))
    return clip


def count_waiting(db: Db, target: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM clips WHERE {_WAITING}", (target,)).fetchone()[0])


def label(db: Db, name: str, answer: str, trim_s: tuple[float, float] | None = None) -> None:
    """Say whether a clip, or the part of it in `trim_s`, holds its target."""
    clip = db.execute("SELECT samples FROM clips WHERE name = ? AND kept", (name,)).fetchone()
    if clip is None:
        raise InputError("that clip is no longer here")
    if answer not in ANSWERS:
        raise SettingError(f"the answer must be one of {', '.join(ANSWERS)}")
    if trim_s:
        trim_s = max(0, trim_s[0]), min(clip["samples"] / RATE_HZ, trim_s[1])
        if not round(trim_s[1] - trim_s[0], 3) >= SHORTEST_TRIM_S:
            raise SettingError(f"the trimmed part must last at least {SHORTEST_TRIM_S} s")
    db.execute(
        "UPDATE clips SET answer = ?, trim_start_s = ?, trim_end_s = ?, labelled_ms = "
        "max(?, 1 + coalesce((SELECT max(labelled_ms) FROM clips AS c "
        "WHERE c.target = clips.target AND c.answer IS NOT NULL), 0)) WHERE name = ?",  # undo needs an order
        (answer, *(trim_s or (None, None)), now_ms(), name),
    )


def undo(db: Db, target: str, name: str | None = None) -> Row | None:
    """Take back a clip's label, by default the latest, and give the clip as it was."""
    clip: Row | None = db.execute(
        "SELECT * FROM clips WHERE target = ? AND answer IS NOT NULL AND name = coalesce(?, name) "
        "ORDER BY labelled_ms DESC",
        (target, name),
    ).fetchone()
    if clip:
        db.execute("UPDATE clips SET answer = NULL, labelled_ms = NULL WHERE id = ?", (clip["id"],))
    return clip


@dataclass(frozen=True)
class Tally:
    """The answers given for some of the detector's detections."""

    right: int = 0
    wrong: int = 0
    unsure: int = 0

    @property
    def precision(self) -> float | None:
        return self.right / (self.right + self.wrong) if self.right + self.wrong else None

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        from scipy.special import betaincinv

        return (
            float(betaincinv(self.right, self.wrong + 1, 0.025)) if self.right else 0.0,
            float(betaincinv(self.right + 1, self.wrong, 0.975)) if self.wrong else 1.0,
        )


@dataclass(frozen=True)
class Results:
    answers: dict[str, int]
    sample: Tally  # the random sample, which alone estimates precision
    uncertain: Tally  # the rest
    missed: int  # clips that hold the target, and that the detector had called `other`


def results(db: Db, target: str) -> Results:
    groups = db.execute(
        "SELECT answer, sampled, label, count(*) AS n FROM clips LEFT JOIN events USING (sensor, key) "
        "WHERE target = ? AND answer IS NOT NULL GROUP BY 1, 2, 3",
        (target,),
    ).fetchall()

    def count(*answers: str, **where: object) -> int:
        matching = (row for row in groups if all(row[name] == value for name, value in where.items()))
        return sum(row["n"] for row in matching if row["answer"] in answers)

    def tally(sampled: bool) -> Tally:
        kinds = (POSITIVE, ("no",), ("unsure",))
        return Tally(*(count(*answers, sampled=sampled, label=target) for answers in kinds))

    answers = {answer: count(answer) for answer in ANSWERS}
    return Results(answers, tally(True), tally(False), count(*POSITIVE, label="other"))
