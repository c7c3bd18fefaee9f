"""The study's CNN as a file, and what it says about new recordings.

model = load_model(Path("out/study"))
model.predict("flight.wav").classes  # {"damaged": "no"}
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from host_twin.errors import InputError
from host_twin.files import replacing
from host_twin.recordings import open_recording
from host_twin.study.cnn import SIZES, Cnn, probabilities
from host_twin.study.features import CHUNK, log_mels
from host_twin.tagging.windows import floats_of, whole_windows

VERSION = 1
MODEL_FILE = "model.safetensors"
_KEY = "siren_twin_study"


@dataclass(frozen=True)
class Prediction:
    """For each target, each class's mean probability over the windows. Empty if nothing could be read."""

    file: str
    probabilities: dict[str, dict[str, float]]
    problem: str | None = None

    @property
    def classes(self) -> dict[str, str]:
        return {target: max(each, key=each.__getitem__) for target, each in self.probabilities.items()}


@dataclass(frozen=True, eq=False)
class StudyModel:
    size: str
    classes: Mapping[str, Sequence[str]]  # of each target, in the order of the heads
    network: Cnn

    def predict(self, path: str) -> Prediction:
        batches = []
        try:
            with open_recording(path) as recording:
                windows = (window for window in whole_windows(floats_of(recording)) if window.any())
                while chunk := list(islice(windows, CHUNK)):
                    mels = log_mels(np.stack(chunk), SIZES[self.size].features)
                    batches.append(probabilities(self.network, mels))
        except InputError as error:
            return Prediction(path, {}, str(error))
        if not batches:
            return Prediction(path, {}, recording.problem or f"{path}: it holds only digital silence")
        means = [np.concatenate(head).mean(axis=0).tolist() for head in zip(*batches, strict=True)]
        found = {
            target: dict(zip(names, mean, strict=True))
            for (target, names), mean in zip(self.classes.items(), means, strict=True)
        }
        return Prediction(path, found, recording.problem)

    def write(self, path: Path) -> None:
        about = json.dumps({"version": VERSION, "size": self.size, "classes": self.classes})
        tensors = {name: tensor.contiguous() for name, tensor in self.network.state_dict().items()}
        with replacing(path) as draft:
            draft.write_bytes(save(tensors, {_KEY: about}))


def load_model(path: Path) -> StudyModel:
    """From a study's folder, or from the file in it."""
    path = path / MODEL_FILE if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such file; study writes one")
    try:
        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()[_KEY])
        if about["version"] <= VERSION:
            network = Cnn(about["size"], [len(names) for names in about["classes"].values()])
            network.load_state_dict(load_file(path))
            return StudyModel(about["size"], about["classes"], network.eval())
    except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: damaged, or not a study's model") from error
    raise InputError(
        f"{path}: version {about['version']} is newer than this program reads; upgrade siren-twin"
    )
