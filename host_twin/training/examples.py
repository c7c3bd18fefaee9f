"""Draws training examples: sounds mixed as audio, then taken through the C front end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from host_twin.binding import HOP_SAMPLES
from host_twin.binding.features import BANDS, STEP_FRAMES, FrontEnd
from host_twin.binding.model_file import UNIT
from host_twin.synthesis import band_rms, to_int16
from host_twin.training.bank import Audio, Samples
from host_twin.training.recipe import BANDS as BAND_CHOICES
from host_twin.training.recipe import Recipe

STEP_SAMPLES = STEP_FRAMES * HOP_SAMPLES
ABSENT, PRESENT, UNKNOWN = 0, 1, -1
NEGATIVE_SNR_DB = (-5.0, 25.0)
MIRRORED_BANDS = np.pad(np.arange(BANDS), BANDS, "reflect")
RIPPLES = np.cos(np.outer(np.arange(1, 4), np.linspace(0, np.pi, BANDS)))


class Pool:
    """Sounds to draw from.

    One that always fools the network is drawn `mining` times more often. `doubts` soften the labels.
    """

    def __init__(
        self,
        sounds: Sequence[Samples],
        weights: ArrayLike = 1.0,
        doubts: ArrayLike = 0.0,
        mining: ArrayLike = 0.0,
        synthetic: ArrayLike = False,
    ) -> None:
        self.sounds = sounds
        self.weights = np.broadcast_to(np.asarray(weights, float), len(sounds))
        self.doubts = np.broadcast_to(np.asarray(doubts, float), len(sounds))
        self.synthetic = np.broadcast_to(np.asarray(synthetic, bool), len(sounds))
        self.mining = np.asarray(mining, float)
        self.hardness = np.zeros(len(sounds))
        self._levels = np.full(len(sounds), np.nan)
        self.refresh()

    def refresh(self) -> None:
        self._cumulative = np.cumsum(self.weights * (1 + self.mining * self.hardness))

    def draw(self, rng: Generator) -> int:
        return int(np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1]))

    def level(self, index: int) -> float:
        """The RMS from 400 to 2500 Hz, but not under a fifth of the whole band's."""
        if np.isnan(self._levels[index]):
            x = self.sounds[index].astype(np.float32)
            self._levels[index] = max(band_rms(x), 0.2 * float(x.std()), 1.0)
        return float(self._levels[index])

    def looped(self, size: int, rng: Generator) -> Audio:
        """A stretch of some sound, at unit level. A short one plays there and back, so no seam clicks."""
        index = self.draw(rng)
        sound = self.sounds[index]
        if len(sound) < size:
            sound = np.concatenate([sound, sound[::-1]] * (size // (2 * len(sound)) + 1))
        start = rng.integers(len(sound) - size + 1)
        return sound[start : start + size] * np.float32(1 / self.level(index))

    def __len__(self) -> int:
        return len(self.sounds)


@dataclass(frozen=True)
class Pools:
    positives: Pool
    synthetic_positives: Pool
    negatives: Pool
    backgrounds: Pool
    pressed_negatives: Pool | None = None  # `negatives`, then more: for the last part of training


@dataclass(frozen=True)
class Batch:
    features: NDArray[np.float32]  # (examples, frames, bands, 2)
    labels: NDArray[np.int8]  # (examples, steps)
    negative: NDArray[np.intp]  # the index in `Pools.negatives` of the main sound, or -1
    plain: NDArray[np.bool_]  # only background: the scout should sleep through it
    doubts: NDArray[np.float32]  # the chance that the label is wrong


class Mixer:
    def __init__(self, pools: Pools, recipe: Recipe) -> None:
        self.pools = pools
        self.recipe = recipe
        self._front_end = FrontEnd(BAND_CHOICES[recipe.bands]())

    def batch(self, rng: Generator) -> Batch:
        recipe, pools = self.recipe, self.pools
        pools.negatives.refresh()
        batch = Batch(
            np.empty((recipe.batch, recipe.crop_steps * STEP_FRAMES, BANDS, 2), np.float32),
            np.full((recipe.batch, recipe.crop_steps), ABSENT, np.int8),
            np.full(recipe.batch, -1),
            np.arange(recipe.batch) >= recipe.batch - recipe.batch // 8,
            np.zeros(recipe.batch, np.float32),
        )
        positives = round(recipe.batch * recipe.positive_share)
        for row in range(recipe.batch):
            if row < positives:
                synthetic = rng.random() < recipe.synthetic_share
                self._fill(batch, row, pools.synthetic_positives if synthetic else pools.positives, rng)
            else:
                self._fill(batch, row, pools.backgrounds if batch.plain[row] else pools.negatives, rng)
        return batch

    def _fill(self, batch: Batch, row: int, pool: Pool, rng: Generator) -> None:
        recipe, index = self.recipe, pool.draw(rng)
        negative = pool is self.pools.negatives
        # The synthesiser already covers its sounds' pitches and tempos, and a car alarm moved far would be a
        # siren. A real negative stays one wherever it goes.
        freedom = 0.3 if pool.synthetic[index] else rng.choice([1.0, 1.0, 2.0]) if negative else 1.0
        stretch = recipe.stretch ** (min(freedom, 1) * rng.uniform(-1, 1)) if rng.random() < 0.6 else 1.0
        size = int(recipe.crop_steps * STEP_SAMPLES * stretch) + 2 * HOP_SAMPLES
        unmixed = rng.random() < recipe.unmixed_share * (0.6 if pool.synthetic[index] else 1)
        if batch.plain[row]:
            audio = pool.looped(size, rng)
        elif negative:
            audio, _ = self._scene(pool, index, size, None if unmixed else NEGATIVE_SNR_DB, rng)
            audio = audio[::-1] if rng.random() < 0.15 else audio
            batch.negative[row], batch.doubts[row] = index, pool.doubts[index]
        else:
            audio, span = self._scene(pool, index, size, None if unmixed else recipe.snr_db, rng)
            self._label(batch.labels[row], *(round(at / stretch / STEP_SAMPLES) for at in span))
            batch.doubts[row] = pool.doubts[index]
        self._features(audio, stretch, round(freedom * recipe.band_shift), batch.features[row], rng)

    def _scene(
        self, pool: Pool, index: int, size: int, snr_db: tuple[float, float] | None, rng: Generator
    ) -> tuple[Audio, tuple[int, int]]:
        """A sound of unit level, mostly over a background, and the span of samples that it takes."""
        sound = pool.sounds[index]
        length = min(len(sound), size if rng.random() < 0.65 else int(size * rng.uniform(0.45, 1)))
        start = 0 if rng.random() < 0.5 else size - length
        cut = rng.integers(len(sound) - length + 1)
        if snr_db is None:
            audio = np.zeros(size, np.float32)
        else:
            backgrounds = self.pools.backgrounds if rng.random() < 0.65 else self.pools.negatives
            low, high = snr_db
            ratio_db = rng.triangular(low, low + 0.15 * (high - low), high)
            ratio_db += 0 if backgrounds is self.pools.backgrounds else 3
            ratio_db += rng.uniform(0, 30) if rng.random() < 0.08 else 0  # a studio, or a test signal
            audio = backgrounds.looped(size, rng)
            audio *= np.float32(10 ** (-ratio_db / 20))
        audio[start : start + length] += sound[cut : cut + length] * np.float32(1 / pool.level(index))
        return audio, (start, start + length)

    def _features(
        self, audio: Audio, stretch: float, band_shift: int, out: NDArray[np.float32], rng: Generator
    ) -> None:
        """Pitch, tempo and equalisation change here, where they cost least."""
        if self.recipe.resampled and stretch != 1:
            audio, stretch = soxr.resample(audio, stretch, 1, "LQ"), 1
        peak = max(float(audio.max()), -float(audio.min()), 1e-6)
        gain_db = rng.uniform(-35, 0) if rng.random() < 0.93 else rng.uniform(-60, 15)
        features = self._front_end.features(to_int16(audio * np.float32(10 ** (gain_db / 20) / peak)))
        shift = rng.integers(-band_shift, band_shift + 1) if rng.random() < 0.7 else 0
        bands = MIRRORED_BANDS[BANDS + shift :][:BANDS]
        pairs = features.view(np.int32)[(np.arange(len(out)) * stretch).astype(np.intp), :, 0].take(bands, 1)
        np.multiply(pairs.view(np.int16).reshape(out.shape), np.float32(1 / UNIT), out=out)
        heights = self.recipe.equaliser * rng.normal(0, [0.4, 0.25, 0.15])
        out[:, :, 1] += (heights @ RIPPLES).astype(np.float32)

    def _label(self, labels: NDArray[np.int8], start: int, end: int) -> None:
        labels[start : end + self.recipe.offset_steps] = UNKNOWN
        labels[min(start + self.recipe.onset_steps, max(end - 1, start)) : end] = PRESENT
