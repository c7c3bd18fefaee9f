"""A manifest's clips and the synthetic sounds that go with them, ready to be split by source."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from host_twin.binding import RATE_HZ
from host_twin.errors import InputError
from host_twin.evaluation.manifest import Clip, column
from host_twin.evaluation.splits import Indices
from host_twin.recordings.tables import as_flag, column_key
from host_twin.training import bank
from host_twin.training.bank import Samples, Sound
from host_twin.training.examples import Pool, Pools
from host_twin.training.progress import Progress, silent
from host_twin.training.recipe import Recipe
from host_twin.training.synthetic import FAMILIES, NEAR_SIREN_DOUBT, NEAR_SIRENS, Synthetic

MINED_ORIGIN = "truth mined"  # as the loop labels what it kept for its score
SHORTEST_SAMPLES = RATE_HZ // 4
PIECE_SAMPLES = 7 * RATE_HZ  # hard negatives are mined in pieces of about this length
LOOKALIKE_SHARE = 0.3
SYNTHETIC_NOISE_SHARE = 0.15
TEACHER_SAY = 0.5
PRESSED_SHARE = 0.4
REAL_MINING, SYNTHETIC_MINING, PRESSED_MINING = 12, 6, 15
MOST_SYNTHETIC = 6000
MOST_VARIANTS = 2500


def is_street(clip: Clip) -> bool:
    return not clip.positive and bool(as_flag(clip.columns.get("street", "")))


def is_mined(clip: Clip) -> bool:
    """Kept because it fooled an earlier model, so it says nothing of how often a model is fooled."""
    return not clip.positive and clip.columns.get("origin") == MINED_ORIGIN


@dataclass(frozen=True)
class Material:
    clips: Sequence[Clip]
    doubts: Sequence[float]
    audio: Sequence[Samples]
    variants: Sequence[Sound]
    synthetic: Synthetic

    def pools(self, rows: Indices) -> Pools:
        """What training may draw from: these clips, and nothing made from any other."""
        usable = [row for row in rows.tolist() if len(self.audio[row]) >= SHORTEST_SAMPLES]
        negatives = [row for row in usable if not self.clips[row].positive]
        street = [row for row in negatives if is_street(self.clips[row])]
        made = self.synthetic
        pressed = [*made.lookalikes, *made.hard_lookalikes] if made.hard_lookalikes else []
        return Pools(
            self._positives([row for row in usable if self.clips[row].positive]),
            Pool([sound.samples for sound in made.positives], synthetic=True),
            self._with_synthetic(negatives, made.lookalikes, LOOKALIKE_SHARE),
            self._with_synthetic(street or negatives, made.backgrounds, SYNTHETIC_NOISE_SHARE),
            self._with_synthetic(negatives, pressed, PRESSED_SHARE, PRESSED_MINING) if pressed else None,
        )

    def _source_weights(self, rows: Sequence[int]) -> list[float]:
        """A source with a hundred clips counts for more than one with a single clip, but not much more."""
        counts = Counter(self.clips[row].source for row in rows)
        return [counts[self.clips[row].source] ** -0.75 for row in rows]

    def _positives(self, rows: Sequence[int]) -> Pool:
        weight_of = dict(zip(rows, self._source_weights(rows), strict=True))
        variants = [sound for sound in self.variants if int(sound.name) in weight_of]
        counts = Counter(sound.name for sound in variants)
        return Pool(
            [self.audio[row] for row in rows] + [sound.samples for sound in variants],
            [*weight_of.values(), *(weight_of[int(sound.name)] / counts[sound.name] for sound in variants)],
            [self.doubts[row] for row in (*rows, *(int(sound.name) for sound in variants))],
        )

    def _with_synthetic(
        self, rows: Sequence[int], synthetic: Sequence[Sound], share: float, mining: float = SYNTHETIC_MINING
    ) -> Pool:
        pieces = [
            (row, piece)
            for row in rows
            for piece in np.array_split(self.audio[row], max(1, len(self.audio[row]) // PIECE_SAMPLES))
        ]
        nears = [sound.name in NEAR_SIRENS for sound in synthetic]
        weights = np.array(self._source_weights([row for row, _ in pieces])) ** 0.5
        return Pool(
            [piece for _, piece in pieces] + [sound.samples for sound in synthetic],
            [*(weights / weights.sum() * (1 - share)), *(share / len(synthetic) for _ in synthetic)],
            [self.doubts[row] for row, _ in pieces] + [NEAR_SIREN_DOUBT * near for near in nears],
            [REAL_MINING] * len(pieces) + [0 if near else mining for near in nears],
            [False] * len(pieces) + [True] * len(synthetic),
        )


def _doubts(clips: Sequence[Clip], teacher: str | None) -> list[float]:
    """How far the teacher disagrees with each label, times the say that it has."""
    if teacher is None:
        return [0.0] * len(clips)
    column(clips, teacher)  # it must exist
    doubts = []
    for clip in clips:
        score = clip.row.number(column_key(teacher), clip.positive) if clip.row else clip.positive
        if not 0 <= score <= 1:
            raise InputError(f"{clip.path}: {teacher} must be a score from 0 to 1, not {score:g}")
        doubts.append(TEACHER_SAY * abs(clip.positive - score))
    return doubts


def gather(clips: Sequence[Clip], recipe: Recipe, folder: Path, progress: Progress = silent) -> Material:
    """Decode and synthesise into `folder`, skipping what is already there."""

    def kept(
        title: str, count: int, make: Callable[[Generator], Iterator[tuple[str, Samples]]]
    ) -> list[Sound]:
        def shown() -> Iterator[tuple[str, Samples]]:
            sounds = make(np.random.default_rng([recipe.seed, *title.encode()]))
            for _ in progress(range(count), title):
                yield next(sounds)

        return bank.stored(folder / f"{title}.pcm", shown())

    doubts = _doubts(clips, recipe.teacher)
    decoded = kept("clips", len(clips), lambda _: bank.decoded(clip.path for clip in clips))
    positives = [
        sound
        for sound, clip in zip(decoded, clips, strict=True)
        if clip.positive and len(sound.samples) >= SHORTEST_SAMPLES
    ]
    repeated = (positives * recipe.variants)[: min(MOST_VARIANTS, recipe.steps)]
    family = FAMILIES.get(recipe.synthetic)
    return Material(
        clips,
        doubts,
        [sound.samples for sound in decoded],
        kept("variants", len(repeated), lambda rng: bank.variants(repeated, rng)),
        family(kept, min(recipe.steps, MOST_SYNTHETIC)) if family else Synthetic(),
    )
