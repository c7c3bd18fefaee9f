"""Out-of-fold figures on real clips: each is scored by the fold's model that never heard its source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from host_twin import synthesis
from host_twin.binding import RATE_HZ, Analyser, Config, Model
from host_twin.evaluation import metrics
from host_twin.evaluation.manifest import Manifest
from host_twin.recordings import read
from host_twin.training.bank import Samples
from host_twin.training.calibrate import clip_scores
from host_twin.training.material import is_street

SHORTEST_SIREN_S = 4
FALSE_ALARMS = 16
MIXES = 4  # backgrounds for each siren
Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Corpus:
    manifest: Manifest
    audio: Sequence[Samples]
    sirens: NDArray[np.bool_]  # those long enough to be scored
    negatives: NDArray[np.bool_]
    street: NDArray[np.bool_]


def load(manifest: Manifest) -> Corpus:
    audio = [read(clip.path) for clip in manifest]
    long = np.array([len(samples) >= SHORTEST_SIREN_S * RATE_HZ for samples in audio])
    street = np.array([is_street(clip) for clip in manifest])
    return Corpus(manifest, audio, manifest.positives & long, ~manifest.positives, street)


def always_awake(model: Model) -> Model:
    copy = Model(model.data)
    copy.c.scout.layer_count = 0
    return copy


def mixes(corpus: Corpus, rows: NDArray[np.bool_], snr_db: float) -> list[Samples]:
    """Each siren among `rows`, laid into several street clips that are among `rows` too."""
    rng = np.random.default_rng(1)
    mixed = []
    for row in np.repeat(np.flatnonzero(rows & corpus.sirens), MIXES).tolist():
        street = corpus.audio[rng.choice(np.flatnonzero(rows & corpus.street))]
        looped = np.roll(np.concatenate([street, street[::-1]]), rng.integers(len(street)))
        siren = corpus.audio[row].astype(np.float32)
        audio = synthesis.mix(siren, np.resize(looped, len(siren)).astype(np.float32), snr_db)
        mixed.append(synthesis.to_int16(audio * np.float32(0.5 / np.abs(audio).max())))
    return mixed


@dataclass(frozen=True)
class Pooled:
    """Scores by the manifest's rows. A mixed siren has a row of MIXES scores."""

    recorded: Scores
    mixed: dict[int, Scores]
    thresholds: Scores
    fold: NDArray[np.intp]


def pooled(corpus: Corpus, models: Sequence[Model]) -> Pooled:
    sources = corpus.manifest.column("source")
    unheard = np.array([[source not in model.sources for source in sources] for model in models])
    if not (unheard.sum(axis=0) == 1).all():
        raise SystemExit("these models are not the folds of this manifest")
    count = len(sources)
    result = Pooled(
        np.zeros(count, np.float32),
        {snr_db: np.zeros((count, MIXES), np.float32) for snr_db in (0, -6)},
        np.zeros(count, np.float32),
        unheard.argmax(axis=0),
    )
    for model, rows in zip(models, unheard, strict=True):
        result.recorded[rows] = clip_scores(
            model, [corpus.audio[row] for row in np.flatnonzero(rows).tolist()]
        )
        result.thresholds[rows] = Config(model=model).settings["threshold"]
        for snr_db, scores in result.mixed.items():
            scores[rows & corpus.sirens] = clip_scores(model, mixes(corpus, rows, snr_db)).reshape(-1, MIXES)
    return result


def _mean_over(hits: NDArray[np.generic], sources: NDArray[np.str_]) -> metrics.Interval:
    return metrics.bootstrap(lambda drawn: float(hits[drawn].astype(float).mean()), sources)


def _row(title: str, corpus: Corpus, scores: Pooled, thresholds: Scores, rows: NDArray[np.bool_]) -> str:
    sirens, sources = corpus.sirens & rows, corpus.manifest.column("source")
    found = scores.recorded >= thresholds
    cells = [title, str(sirens.sum())]
    for hits in (found, *((each >= thresholds[:, None]).mean(axis=1) for each in scores.mixed.values())):
        recall = _mean_over(hits[sirens], sources[sirens])
        cells.append(f"{recall.value:.3f} ({recall.low:.2f}–{recall.high:.2f})")
    cells += [str((found & rows & kind).sum()) for kind in (corpus.negatives, corpus.street)]
    return f"| {' | '.join(cells)} |"


def _at_false_alarms(corpus: Corpus, scores: Pooled) -> Scores:
    threshold = metrics.threshold_at_false_alarms(~corpus.negatives, scores.recorded, FALSE_ALARMS)
    return np.full_like(scores.recorded, threshold)


def report(corpus: Corpus, models: Sequence[Model]) -> Iterator[str]:
    scores, awake = pooled(corpus, models), pooled(corpus, [always_awake(model) for model in models])
    everything = np.ones(len(corpus.audio), bool)
    matched = _at_false_alarms(corpus, scores)
    yield "| | Sirens | As recorded | 0 dB | −6 dB | False alarms | On street clips |"
    yield _row(f"At {FALSE_ALARMS} false alarms ({matched[0]:.3f})", corpus, scores, matched, everything)
    yield _row("The same, never asleep", corpus, awake, _at_false_alarms(corpus, awake), everything)
    yield _row("Threshold chosen beforehand", corpus, scores, scores.thresholds, everything)
    yield _row("The same, never asleep", corpus, awake, scores.thresholds, everything)
    for fold in range(len(models)):
        yield _row(f"Fold {fold + 1}", corpus, scores, scores.thresholds, scores.fold == fold)
    datasets = corpus.manifest.column("dataset")
    for name in np.unique(datasets[corpus.sirens]):
        yield _row(name, corpus, scores, scores.thresholds, datasets == name)

    wrong = np.flatnonzero(corpus.negatives & (scores.recorded >= matched)).tolist()
    yield "False alarms: " + ", ".join(sorted(corpus.manifest[row].columns["label"] for row in wrong))
    street = [
        Analyser(Config(model=models[scores.fold[row]])).analyse(corpus.audio[row])["awake"]
        for row in np.flatnonzero(corpus.street).tolist()
    ]
    yield f"Awake on {np.concatenate(street).mean():.1%} of street frames"
