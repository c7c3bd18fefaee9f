"""One round: train a candidate, and promote it only if it is clearly better than the incumbent."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from host_twin.binding import Config, Detector, Model
from host_twin.errors import InputError
from host_twin.evaluation import metrics
from host_twin.evaluation.manifest import Clip, some_of
from host_twin.files import replacing
from host_twin.loop import deployment, examples
from host_twin.loop.examples import TEST, TRAINING, Example, on_side
from host_twin.station import clips, models, rounds
from host_twin.station.store import Db, Row, Store, insert, now_ms
from host_twin.training.progress import Progress, silent
from host_twin.training.recipe import Recipe


@dataclass(frozen=True)
class Comparison:
    """Balanced accuracies, each at the model's own threshold. `recall` and the rest are the candidate's."""

    incumbent_accuracy: float
    accuracy: float
    recall: float
    false_alarms: float
    gain_low: float
    gain_high: float

    @property
    def is_clearly_better(self) -> bool:
        return self.gain_low > 0


def detections(model: Model | None, test: Sequence[Example]) -> NDArray[np.bool_]:
    """Whether each clip gives a fresh detector an event. Without a model none does: that is chance."""
    found = np.zeros(len(test), bool)
    if model:
        config = Config(model=model)
        for row, example in enumerate(test):
            detector = Detector(config)
            found[row] = bool(detector.push(example.samples()) + detector.flush())
    return found


def compare(
    candidate: NDArray[np.bool_], incumbent: NDArray[np.bool_], test: Sequence[Example]
) -> Comparison:
    truth = np.array([example.positive for example in test])
    gain = metrics.paired_difference(
        lambda rows: metrics.balanced_accuracy(truth[rows], candidate[rows]),
        lambda rows: metrics.balanced_accuracy(truth[rows], incumbent[rows]),
        [example.source for example in test],
    )
    return Comparison(
        metrics.balanced_accuracy(truth, incumbent),
        metrics.balanced_accuracy(truth, candidate),
        metrics.recall(truth, candidate),
        metrics.recall(~truth, candidate),
        gain.low,
        gain.high,
    )


def train_on(training: Sequence[Example], recipe: Recipe, folder: Path, progress: Progress = silent) -> Model:
    """Working files stay in `folder` until it succeeds, so that an interrupted call resumes."""
    from host_twin.training.trainer import train  # PyTorch takes seconds to import

    folder.mkdir(0o700, exist_ok=True)
    listed = []
    for example in training:
        if not (path := folder / f"{example.name}.wav").exists():
            with replacing(path) as draft:
                draft.write_bytes(clips.as_wav(example.samples()))
        columns = {"source": example.source, "origin": example.origin}
        columns["street"] = str(example.origin == "truth random")
        listed.append(Clip(path, example.source, columns, example.positive))
    model = train(listed, recipe, folder, progress=progress).model
    shutil.rmtree(folder, ignore_errors=True)
    return model


def run_round(
    store: Store,
    target: str,
    entry: Recipe | Model,
    *,
    extend_test: bool = False,
    progress: Progress = silent,
) -> tuple[Row, list[str]] | None:
    """Gives the round, and the sensors that get its model; or None if an earlier round had the same inputs.

    The verdict and the sensors' orders are written in one transaction, at the very end.
    """
    with _alone(store):
        with store.write() as db:
            taken = examples.take_labels(
                db, target, to_train=isinstance(entry, Recipe), extend_test=extend_test
            )
        training, test = on_side(taken, TRAINING), on_side(taken, TEST)
        inputs = hashlib.sha256(repr((entry, [(it.name, it.positive) for it in training + test])).encode())
        if isinstance(entry, Model):
            candidate, training = _admitted(store.db, target, entry), []
        elif any(row["inputs"] == inputs.hexdigest() for row in rounds.history(store.db, target)):
            return None
        else:
            candidate = train_on(training, entry, store.folder / f"training-{target}", progress)
        incumbent = deployment.incumbent(store.db, target)
        comparison = compare(detections(candidate, test), detections(incumbent, test), test)
        with store.write() as db:
            if _checksum(deployment.incumbent(db, target)) != _checksum(incumbent):
                raise InputError("the incumbent was rolled back during this round; run it again")
            values = {"target": target, "number": 1 + len(rounds.history(db, target)), "time_ms": now_ms()}
            values |= {"inputs": inputs.hexdigest(), "candidate": _checksum(candidate)}
            values |= {"incumbent": _checksum(incumbent), **vars(comparison)}
            values |= {"test_clips": len(test), "test_sources": len({it.source for it in test})}
            values |= {"verdict": "promoted" if comparison.is_clearly_better else "refused"}
            _close(db, target, insert(db, "rounds", values), training)
            models.add(db, candidate)
            told = deployment.deploy(db, target) if comparison.is_clearly_better else []
            return rounds.history(db, target)[-1], told


def _checksum(model: Model | None) -> str | None:
    return models.checksum_of(model) if model else None


def _close(db: Db, target: str, round_id: int | None, training: Sequence[Example]) -> None:
    db.execute("UPDATE takes SET round = ? WHERE target = ? AND round IS NULL", (round_id, target))
    db.executemany(
        "UPDATE examples SET round = ? WHERE clip = ? AND round IS NULL",
        [(round_id, it.clip) for it in training],
    )


def _admitted(db: Db, target: str, model: Model) -> Model:
    if model.label != target:
        raise InputError(f"{model.name}: it finds {model.label}, not {target}")
    if not model.sources:
        raise InputError(
            f"{model.name}: it does not record its training sources, so it cannot be tested fairly"
        )
    if shared := sorted(model.sources & examples.test_sources(db, target)):
        raise InputError(f"{model.name}: it was trained on the test set's {some_of(shared)}")
    return model


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    """SQLite's lock is portable, and ends with the process."""
    with closing(sqlite3.connect(store.folder / "round.lock", timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise InputError(f"{store.folder}: another round is running") from None
        yield
