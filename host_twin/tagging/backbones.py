"""Frozen pretrained networks, from the Hugging Face hub or a folder.

Only settings and safetensors weights are read. Code that comes with a model is neither fetched nor run.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from host_twin.errors import InputError
from host_twin.recordings import SAMPLE_RATE
from host_twin.tagging.ced import Ced
from host_twin.tagging.windows import WINDOW, Floats

Forward = Callable[[Tensor], Tensor]

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?")
_FILES = ["config.json", "preprocessor_config.json", "model*.safetensors", "model.safetensors.index.json"]


@dataclass(frozen=True, eq=False)
class Backbone:
    """`name` loads this very network again. `probe` is its output for a fixed sweep, to know it by."""

    name: str
    forward: Forward
    probe: Floats

    @property
    def width(self) -> int:
        return len(self.probe)


def load_backbone(name: str) -> Backbone:
    """From a folder, `owner/model` or `owner/model@revision`. Raises `InputError` if it cannot be used."""
    folder, pinned = (Path(name), str(Path(name).resolve())) if Path(name).is_dir() else _download(name)
    sweep = 0.1 * np.sin(np.pi / 4 * np.arange(WINDOW) ** 2 / WINDOW)
    hiss = np.random.RandomState(0).uniform(-0.01, 0.01, WINDOW)  # no band may be left to rounding errors
    try:
        config = json.loads((folder / "config.json").read_bytes())
        forward = _network(folder, config)
        with torch.inference_mode():
            probe = forward(torch.tensor(sweep + hiss, dtype=torch.float32)[None])[0].numpy()
    except KeyError as error:
        raise InputError(f"backbone {name}: its files lack {error}") from error
    except (OSError, ValueError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"backbone {name}: {_first_line(error)}") from error
    return Backbone(pinned, forward, probe)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _download(name: str) -> tuple[Path, str]:
    """The folder in the hub's cache, and the name with the commit that it stands for now."""
    parts = _HUB_NAME.fullmatch(name)
    if not parts:
        raise InputError(f"backbone {name}: no such folder, and not a hub name such as owner/model")
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        folder = Path(hf_hub_download(parts[1], "config.json", revision=parts[2])).parent
        if not (folder / "model.safetensors").exists() or not (folder / _FILES[1]).exists():
            snapshot_download(parts[1], revision=folder.name, allow_patterns=_FILES)
    except (OSError, ValueError) as error:
        raise InputError(
            f"backbone {name}: no such folder, and the Hugging Face hub did not give it "
            f"({_first_line(error.__cause__ if isinstance(error.__cause__, Exception) else error)}). "
            "Give --backbone a folder that holds a copy, or another hub name"
        ) from error
    return folder, f"{parts[1]}@{folder.name}"


def _network(folder: Path, config: dict[str, Any]) -> Forward:
    if config["model_type"] == "ced":
        return Ced(config, load_file(folder / "model.safetensors"))
    import transformers

    if config["model_type"] not in transformers.CONFIG_MAPPING:
        raise ValueError(f"a {config['model_type']} model needs code of its own, which is never run")
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    whisper = config["model_type"] == "whisper"
    tagger = not whisper and any("Classification" in each for each in config.get("architectures") or ())
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
    if extractor.sampling_rate != SAMPLE_RATE:
        raise ValueError(f"it takes audio at {extractor.sampling_rate} Hz, not {SAMPLE_RATE}")
    family = transformers.AutoModelForAudioClassification if tagger else transformers.AutoModel
    model, loading = family.from_pretrained(
        folder, trust_remote_code=False, use_safetensors=True, dtype=torch.float32, output_loading_info=True
    )
    if missing := [key for key in loading["missing_keys"] if "masked_spec" not in key]:  # for training only
        raise KeyError(min(missing))
    if whisper:
        model = _shortened(model.encoder)
    length = {"max_length": WINDOW} if whisper else {}

    def forward(windows: Tensor) -> Tensor:
        inputs = extractor(list(windows.numpy()), sampling_rate=SAMPLE_RATE, return_tensors="pt", **length)
        outputs = model(**inputs)
        result: Tensor = outputs.logits if tagger else outputs.last_hidden_state.mean(1)
        return result

    return forward


def _shortened(encoder: Any) -> Any:
    """Whisper's encoder for one window. As published it pads to 30 s, at over 15 times the cost."""
    positions = WINDOW // 320
    encoder.config.max_source_positions = positions
    kept = encoder.embed_positions.weight[:positions]
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(kept)  # type: ignore[no-untyped-call]
    return encoder
