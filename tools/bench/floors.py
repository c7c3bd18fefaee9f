"""The work that a command cannot avoid, as small programs: `python -m tools.bench.floors NAME ARGUMENT...`

Each imports only what it needs, since start-up counts.
"""

import os
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

RATE = 16_000


def load(*modules: str) -> None:
    for module in modules:
        import_module(module)


def wait(seconds: str) -> None:
    load("click", "numpy", "serial")
    time.sleep(float(seconds))


def _blocks(path: str, frames: int) -> Iterator[Any]:
    """The first channel, at 16 kHz."""
    import soundfile
    import soxr

    with soundfile.SoundFile(path) as file:
        stream = soxr.ResampleStream(file.samplerate, RATE, 1)
        while len(block := file.read(frames, "float32", always_2d=True)):
            yield block if file.samplerate == RATE else stream.resample_chunk(block[:, 0].copy())


def decode(path: str) -> None:
    for _ in _blocks(path, 1 << 17):
        pass


def detect(path: str) -> None:
    import numpy as np

    from host_twin.binding import Detector

    detector = Detector()
    detector.push(np.fromfile(path, np.int16, offset=44))
    detector.flush()


def detect_live(path: str) -> None:
    """Of a recording at 48 kHz, 100 ms at a time."""
    import numpy as np

    from host_twin.binding import Detector

    detector = Detector()
    for block in _blocks(path, 4800):
        detector.push((block * 32767).astype(np.int16))


def parse(path: str) -> None:
    import numpy as np

    np.loadtxt(path, delimiter=",", skiprows=1)


def noise(seconds: str) -> None:
    import numpy as np
    import soundfile

    with soundfile.SoundFile("noise.wav", "w", RATE, 1) as file:
        for seed in range(int(seconds) // 10):
            file.write(np.random.default_rng(seed).standard_normal(10 * RATE, np.float32) / 8)


def copy(folder_or_file: str, *modules: str) -> None:
    """As far as the disk, which is where a station's data must be."""
    load("click", "sqlite3", *modules)
    source = Path(folder_or_file)
    for path in source.iterdir() if source.is_dir() else [source]:
        with Path(f"copy-{path.name}").open("wb") as file:
            file.write(path.read_bytes())
            file.flush()
            os.fsync(file.fileno())


def query(database: str, what: str, *modules: str) -> None:
    import csv
    import sqlite3

    load("click", *modules)
    statement = {"events": "SELECT * FROM events ORDER BY time_ms", "audio": "DELETE FROM audio"}[what]
    with sqlite3.connect(database) as db:
        csv.writer(sys.stdout).writerows(db.execute(statement))


def train(steps: str, sky: str = "") -> None:
    """The chip's networks, on one batch of noise again and again."""
    import torch

    from host_twin.binding.features import STEP_FRAMES
    from host_twin.training.network import Network
    from host_twin.training.recipe import Recipe

    recipe = import_module("host_twin.loop.simulation").QUICK if sky else Recipe()
    networks = torch.nn.ModuleList(Network(shapes) for shapes in (recipe.net, recipe.scout) if shapes)
    optimiser = torch.optim.AdamW(networks.parameters())
    batch = torch.randn(recipe.batch, recipe.crop_steps * STEP_FRAMES, 64, 2)
    for _ in range(int(steps)):
        optimiser.zero_grad()
        torch.autograd.backward([network(batch).square().mean() for network in networks])
        optimiser.step()


def _windows(folder: str, padding: int = 0) -> Iterator[Any]:
    """For each clip, its 2 s windows at a 1 s hop."""
    import numpy as np
    import soundfile

    for path in Path(folder).glob("*.wav"):
        samples = np.pad(soundfile.read(path, dtype="float32")[0], padding)
        yield np.lib.stride_tricks.sliding_window_view(samples, 2 * RATE)[::RATE].copy()


def backbone(name: str, folder: str) -> None:
    import numpy as np

    from host_twin.tagging.backbones import load_backbone
    from host_twin.tagging.hearing import BATCH, run

    forward, windows = load_backbone(name).forward, np.concatenate(list(_windows(folder, RATE)))
    for first in range(0, len(windows), BATCH):
        run(windows[first : first + BATCH], forward)


def predict(folder: str) -> None:
    from host_twin.study.cnn import Cnn, probabilities
    from host_twin.study.features import COARSE_MELS, log_mels

    network = Cnn("cnn", [2]).eval()
    for windows in _windows(folder):
        probabilities(network, log_mels(windows, COARSE_MELS))


def study(folder: str) -> None:
    """The features, and the models that two folds of two protocols need, with the one that is saved."""
    import numpy as np
    from sklearn.ensemble import RandomForestClassifier

    from host_twin.study.cnn import train_cnn
    from host_twin.study.descriptors import describe
    from host_twin.study.features import COARSE_MELS, log_mels

    features = [(describe(windows), log_mels(windows, COARSE_MELS)) for windows in _windows(folder)]
    descriptors, mels = map(np.concatenate, zip(*features, strict=True))
    codes = (descriptors[:, :1] > np.median(descriptors[:, 0])).astype(np.intp)
    for stride in (2, 2, 2, 2, 1):
        train_cnn("cnn", mels, np.arange(0, len(mels), stride), codes, [2], epochs=12, seed=0)
    for _ in range(8):
        RandomForestClassifier().fit(descriptors[::2], codes[::2, 0]).predict(descriptors[1::2])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
