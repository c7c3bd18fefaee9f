"""Sorts labelled clips into a training set that grows and a test set that does not.

Only clips that no model chose are tested on. A mined negative is by definition one of the incumbent's
mistakes, so on those any other model would look better.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from host_twin.binding import RATE_HZ
from host_twin.errors import InputError
from host_twin.evaluation import splits
from host_twin.station import clips, labelling
from host_twin.station.clips import Samples
from host_twin.station.store import Db, Row, from_ms, insert, site_zone

TRAINING, TEST, UNUSED = "training", "test", "unused"
UNCHOSEN_ORIGINS = ("truth positive", "truth random", "dataset")
TEST_SHARES = (0.3, 0.4, 0.5, 0.6, 0.7)
LEAST_TEST_SOURCES = 5  # with fewer, luck alone favours a candidate on all of them too often
LEAST_TRAINING_SOURCES = 2


@dataclass(frozen=True)
class Example:
    clip: int
    name: str  # changes when the clip is trimmed anew
    source: str
    day: str
    positive: bool
    origin: str
    samples: Callable[[], Samples] = field(compare=False, repr=False)
    reserved: bool = False
    side: str | None = None

    @property
    def ties(self) -> set[tuple[str, str]]:
        """What it must not share with the other side."""
        return {("source", self.source)} | ({("day", self.day)} if self.day else set())


def labelled(db: Db, target: str) -> list[Example]:
    """Unsure labels are left out, and so are a sensor's clips of unknown date."""
    zone, examples = site_zone(db), []
    for row in db.execute(
        "SELECT clips.*, sensors.name AS sensor_name, source, day, reserved, side FROM clips "
        "JOIN sensors ON sensors.id = sensor LEFT JOIN examples ON clip = clips.id "
        "WHERE target = ? AND answer != 'unsure' AND (timed OR source IS NOT NULL) ORDER BY clips.id",
        (target,),
    ):
        day = row["day"] if row["source"] else str(from_ms(row["time_ms"], zone).date())
        source, trim = row["source"] or f"{row['sensor_name']} {day}", _trim(row)
        name, positive = f"{row['name']}-{trim.start}-{trim.stop}", row["answer"] in labelling.POSITIVE
        samples = partial(_samples, db, row["id"], trim)
        examples.append(
            Example(
                row["id"],
                name,
                source,
                day,
                positive,
                row["origin"],
                samples,
                bool(row["reserved"]),
                row["side"],
            )
        )
    return examples


def _trim(row: Row) -> slice:
    if row["trim_start_s"] is None:
        return slice(0, row["samples"])
    return slice(round(row["trim_start_s"] * RATE_HZ), round(row["trim_end_s"] * RATE_HZ))


def _samples(db: Db, clip: int, trim: slice) -> Samples:
    if (samples := clips.samples_of(db, clip)) is None:
        raise InputError("a clip lost its label and its audio meanwhile; run this again")
    return samples[trim]


def on_side(examples: Sequence[Example], side: str | None) -> list[Example]:
    return [example for example in examples if example.side == side]


def sources_of_each_class(examples: Sequence[Example]) -> tuple[int, int]:
    """How many sources hold positives, and how many negatives."""
    return len({it.source for it in examples if it.positive}), len(
        {it.source for it in examples if not it.positive}
    )


def _ties(db: Db, target: str, side: str) -> set[tuple[str, str]]:
    """Also those of clips whose label has been taken back."""
    rows = db.execute(
        "SELECT source, day FROM examples JOIN clips ON clips.id = clip WHERE target = ? AND side = ?",
        (target, side),
    ).fetchall()
    return {("source", source) for source, _ in rows} | {("day", day) for _, day in rows if day}


def test_sources(db: Db, target: str) -> set[str]:
    """Those that a candidate must not have been trained on."""
    ties = _ties(db, target, TEST)
    related = {it.source for it in labelled(db, target) if it.ties & ties}
    return related | {name for kind, name in ties if kind == "source"}


def with_sides(
    db: Db, target: str, choose: Callable[[list[Example]], list[Example]] | None = None
) -> list[Example]:
    """Every label, with the side that it has or would get. `choose` picks among new clips fit to test on."""
    examples, trained = labelled(db, target), _ties(db, target, TRAINING)
    fresh = [it for it in on_side(examples, None) if it.origin in UNCHOSEN_ORIGINS and not it.ties & trained]
    chosen = set(choose(fresh) if choose else ())
    held_out = _ties(db, target, TEST).union(*(it.ties for it in examples if it in chosen or it.reserved))

    def side(example: Example) -> str | None:
        if example in chosen:
            return TEST
        if example.reserved:
            return UNUSED if example.ties & trained else None
        return UNUSED if example.ties & held_out else TRAINING

    return [it if it.side else replace(it, side=side(it)) for it in examples]


def _choose(fresh: list[Example], least: int) -> list[Example]:
    """The reserved clips if those are enough, and else whole days, or sources where there is no day."""
    chosen = reserved = [example for example in fresh if example.reserved]
    groups = [f"day {it.day}" if it.day else f"source {it.source}" for it in fresh]
    for share in TEST_SHARES:
        if min(sources_of_each_class(chosen)) >= least or len(set(groups)) < 2:
            break
        split = splits.hold_out(groups, share, classes=[example.positive for example in fresh])
        chosen = reserved + [fresh[row] for row in split.test]
    return chosen


def take_labels(db: Db, target: str, *, to_train: bool = True, extend_test: bool = False) -> list[Example]:
    """Give new labels their sides, for good. The first call freezes the test set, unless it raises."""
    is_frozen = bool(_ties(db, target, TEST))
    choose = partial(_choose, least=1 if is_frozen else LEAST_TEST_SOURCES)
    examples = with_sides(db, target, choose if extend_test or not is_frozen else None)
    tested, trained = (min(sources_of_each_class(on_side(examples, side))) for side in (TEST, TRAINING))
    if tested < LEAST_TEST_SOURCES or (to_train and trained < LEAST_TRAINING_SOURCES):
        positives, negatives = sources_of_each_class([it for it in examples if it.origin in UNCHOSEN_ORIGINS])
        raise InputError(
            f"too few labels for {target}: a round needs positives and negatives from {LEAST_TEST_SOURCES} "
            f"sources to test on, and from {LEAST_TRAINING_SOURCES} more, of other days, to train on. "
            "A sensor's day is one source. `loop collect` and `loop import` have brought labelled positives "
            f"from {positives} and negatives from {negatives}, "
            f"and {labelling.count_waiting(db, target)} clips wait for a label"
        )
    for it in examples:
        values = {"clip": it.clip, "source": it.source, "day": it.day, "side": it.side}
        insert(db, "examples", values, "UPDATE SET side = excluded.side WHERE side IS NULL")
    return examples
