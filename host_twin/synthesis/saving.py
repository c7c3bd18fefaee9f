"""Writes a scene as a WAV file with Audacity labels beside it."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from host_twin.errors import InputError, SettingError
from host_twin.files import replacing
from host_twin.synthesis.audio import RATE
from host_twin.synthesis.catalogue import LOOKALIKES, NOISES, SIRENS
from host_twin.synthesis.scenes import Label

MOST_WAV_SAMPLES = 2**31 - 1024  # a WAV header counts bytes in 32 bits; a longer scene is RF64


def _label_line(label: Label) -> str:
    text = f"siren: {label.kind}" if label.label == "siren" else label.kind
    return f"{label.start_s:.6f}\t{label.end_s:.6f}\t{text}\n"


def _is_a_scenes(label_path: Path) -> bool:
    texts = {line.rpartition("\t")[2] for line in label_path.read_text("utf-8", "replace").splitlines()}
    return texts <= {*LOOKALIKES, *NOISES, *(f"siren: {kind}" for kind in SIRENS)}


def save_scene(
    path: Path,
    labels: Iterable[Label],
    blocks: Iterable[NDArray[np.int16]],
    samples: int,
    progress: Callable[[int], object],
) -> Path:
    """Write the audio and the labels, and return the labels' path. An interrupted run changes neither."""
    if path.suffix.lower() != ".wav":
        raise SettingError(f"{path}: the name of the output must end in .wav")
    label_path = path.with_suffix(".txt")
    if label_path.exists() and not path.exists() and not _is_a_scenes(label_path):
        raise InputError(
            f"{label_path} is some other file, and the labels would replace it: choose another name"
        )
    container = "WAV" if samples <= MOST_WAV_SAMPLES else "RF64"
    try:
        with replacing(path) as draft:
            draft.touch()  # libsndfile would report any cause as "System error"
            with soundfile.SoundFile(draft, "w", RATE, 1, "PCM_16", format=container) as file:
                for block in blocks:
                    file.write(block)
                    progress(len(block))
            label_path.write_text("".join(map(_label_line, labels)), encoding="utf-8")
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: could not be written; is the disk full? ({error.error_string})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return label_path
