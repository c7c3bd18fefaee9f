"""The loop's history, for its page and its commands."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from host_twin.station.store import Db, Row


@dataclass(frozen=True)
class Intake:
    """What came in before a round."""

    positives: int = 0  # labelled clips that joined the training set
    negatives: int = 0
    scored: int = 0  # negatives that a model heard
    dropped: int = 0
    recorded_s: float = 0
    saved_s: float = 0

    @property
    def drop_rate(self) -> float | None:
        return self.dropped / self.scored if self.scored else None


def classes(db: Db) -> list[str]:
    """Those that the loop has worked on."""
    rows = db.execute(
        "SELECT target FROM (SELECT target FROM takes GROUP BY 1) UNION SELECT target FROM rounds "
        "UNION SELECT target FROM enrolled "
        "UNION SELECT target FROM examples CROSS JOIN clips ON clips.id = clip"
    )
    return [target for (target,) in rows]


def history(db: Db, target: str) -> list[Row]:
    return db.execute("SELECT * FROM rounds WHERE target = ? ORDER BY number", (target,)).fetchall()


def standing(db: Db, target: str) -> Row | None:
    """The round whose candidate is the incumbent."""
    return next((row for row in reversed(history(db, target)) if row["verdict"] == "promoted"), None)


def intakes(db: Db, target: str) -> defaultdict[int | None, Intake]:
    """By the round's id. Under None is what waits for the next round."""
    sums: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
    for round_id, answer, count in db.execute(
        "SELECT round, answer, count(*) FROM clips LEFT JOIN examples ON clip = clips.id WHERE target = ? "
        "AND answer IS NOT NULL AND answer != 'unsure' AND coalesce(side, 'training') = 'training' "
        "GROUP BY 1, 2",
        (target,),
    ):
        sums[round_id]["negatives" if answer == "no" else "positives"] += count
    for round_id, fate, count, scored, seconds in db.execute(
        "SELECT round, fate, count(*), count(score), total(seconds) FROM takes "
        "WHERE target = ? GROUP BY 1, 2",
        (target,),
    ):
        sums[round_id].update(scored=scored, recorded_s=seconds)
        if fate == "dropped":
            sums[round_id].update(dropped=count, saved_s=seconds)
    return defaultdict(Intake, {round_id: Intake(**found) for round_id, found in sums.items()})
