"""The loop's history, for its page and its commands."""

from dataclasses import dataclass

from host_twin.station.store import Db, Row


@dataclass(frozen=True)
class Intake:
    """What came in before a round."""

    positives: int  # labelled clips that joined the training set
    negatives: int
    scored: int  # negatives that a model heard
    dropped: int
    recorded_s: float
    saved_s: float

    @property
    def drop_rate(self) -> float | None:
        return self.dropped / self.scored if self.scored else None


def classes(db: Db) -> list[str]:
    """Those that the loop has worked on."""
    rows = db.execute(
        "SELECT target FROM takes UNION SELECT target FROM rounds UNION SELECT target FROM enrolled "
        "UNION SELECT target FROM examples JOIN clips ON clips.id = clip"
    )
    return [target for (target,) in rows]


def history(db: Db, target: str) -> list[Row]:
    return db.execute("SELECT * FROM rounds WHERE target = ? ORDER BY number", (target,)).fetchall()


def standing(db: Db, target: str) -> Row | None:
    """The round whose candidate is the incumbent."""
    return next((row for row in reversed(history(db, target)) if row["verdict"] == "promoted"), None)


def intake(db: Db, target: str, round_id: int | None) -> Intake:
    """With None, what waits for the next round."""
    added = db.execute(
        "SELECT count(*) FILTER (WHERE answer IN ('yes', 'distant')), count(*) FILTER (WHERE answer = 'no') "
        "FROM clips LEFT JOIN examples ON clip = clips.id "
        "WHERE target = ? AND round IS ? AND coalesce(side, 'training') = 'training'",
        (target, round_id),
    ).fetchone()
    taken = db.execute(
        "SELECT count(score), count(*) FILTER (WHERE fate = 'dropped'), total(seconds), "
        "total(seconds) FILTER (WHERE fate = 'dropped') FROM takes WHERE target = ? AND round IS ?",
        (target, round_id),
    ).fetchone()
    return Intake(*added, *taken)
