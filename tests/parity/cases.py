"""Hypothesis strategies for audio, models, settings and chunkings.

PARITY_PROFILE=long draws 40 times as many cases, and new ones each run. PARITY_AUDIO names a folder of
recordings to take excerpts from, instead of ../shared/corpus.
"""

import os
from functools import cache

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from host_twin.binding import DEFAULT, RATE_HZ, SETTINGS, Config, Model
from host_twin.binding.model_file import encode
from host_twin.recordings import find_recordings, read_span
from host_twin.synthesis import LOOKALIKES, SIRENS, Sound, render
from tools.compilers import ROOT
from tools.parity.job import JOB_CHUNKS, PIECE_SAMPLES, Job
from tools.parity.models import random_parts

LONG = {"quick": False, "long": True}[os.environ.get("PARITY_PROFILE", "quick")]
CORPUS = ROOT.parent / "shared/corpus"
REAL_AUDIO = os.environ.get("PARITY_AUDIO") or (CORPUS if CORPUS.is_dir() else None)
YEAR_FRAMES = 365 * 86400 * RATE_HZ // 256


def examples(count):
    return settings(
        max_examples=count * (40 if LONG else 1),
        derandomize=not LONG,
        database=None,
        deadline=None,
        print_blob=LONG,
        suppress_health_check=list(HealthCheck),
    )


seeds = st.integers(0, 2**32 - 1)


@cache
def scene(kind, snr_db=15):
    return render([Sound(kind, 2, 8, snr_db)], seconds=12, seed=1)


@cache
def recordings():
    return list(find_recordings([REAL_AUDIO]))


def _noise(seed, bits, length):
    return np.random.default_rng(seed).integers(-(2**bits), 2**bits, length, np.int16)


def _square(half_period, length):
    return np.where(np.arange(length) // half_period % 2, 32767, -32768).astype(np.int16)


def _click(height, length):
    return np.r_[height, np.zeros(length)].astype(np.int16)


_lengths = st.integers(0, 1000) | st.integers(RATE_HZ // 2, 3 * RATE_HZ)
_values = st.sampled_from([0, 1, -1, 32767, -32768, 32699, 32700, -32699, -32700]) | st.integers(
    -32768, 32767
)
_sirens = st.builds(scene, st.sampled_from(sorted(SIRENS)), st.sampled_from([0, 15, 45]))
scenes = _sirens | st.builds(scene, st.sampled_from(sorted(LOOKALIKES)))
extremes = st.one_of(
    st.builds(np.full, _lengths, _values, st.just(np.int16)),  # silence, DC and full scale
    st.builds(_noise, seeds, st.integers(0, 15), _lengths),
    st.builds(_square, st.integers(1, 300), _lengths),
    st.builds(_click, _values, _lengths),
)
audio = st.builds(
    lambda before, middle, after: np.concatenate([*before, middle, *after]),
    st.lists(extremes, max_size=2),
    st.booleans().flatmap(lambda extreme: extremes if extreme else scenes),
    st.lists(extremes, max_size=2),
)
excerpts = st.builds(lambda pick: read_span(recordings()[pick % len(recordings())], 0, 15), seeds)


@cache
def random_model(seed):
    return Model(encode(random_parts(seed)), f"random_model({seed})")


random_models = st.builds(random_model, seeds if LONG else st.integers(0, 39))


def _between(low, high):
    return st.floats(float(np.float32(low)), float(np.float32(high)), width=32, allow_subnormal=False)


def setting_values(setting):
    """Anything allowed; but mostly values at which a few seconds of audio still give events."""
    usual = min(setting.maximum, 2 if setting.unit == "s" else 2 * setting.default or 10)
    return _between(setting.minimum, usual) | _between(setting.minimum, setting.maximum)


changes = st.fixed_dictionaries({}, optional={name: setting_values(s) for name, s in SETTINGS.items()})
configs = st.one_of(
    st.builds(Config, st.just("default"), st.just(DEFAULT), changes),
    st.builds(Config, st.just("default"), random_models, changes),
    st.builds(Config, st.sampled_from(["default", "v3"]), st.none(), changes),
)
# The last size is never small, so that a long signal does not take a million calls.
chunkings = st.builds(
    lambda sizes, last: (*sizes, last),
    st.lists(
        st.sampled_from([0, 1, 255, 256, 257, 511, 512]) | st.integers(0, 5000), max_size=JOB_CHUNKS - 1
    ),
    st.integers(250, 3000) | st.integers(3000, PIECE_SAMPLES),
)
# Just before samples, then frames, pass 32 bits.
first_frames = st.sampled_from([0, 0, 2**24 - 256, YEAR_FRAMES // 256 * 256, 2**32 - 256])
jobs = st.builds(Job, configs, chunkings, first_frames)
