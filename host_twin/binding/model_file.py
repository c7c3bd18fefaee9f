"""Writes model files. docs/formats.md describes the layout, and the C's loader checks it."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from host_twin.binding._core import ffi, lib
from host_twin.binding.front_end import tonal_bands

UNIT: int = lib.SD_UNIT


@dataclass(frozen=True)
class LayerShape:
    """A convolution. Pairs are (time, band). `pool` keeps each channel's maximum over the bands."""

    channels: int
    taps: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    dilation: int = 1
    relu: bool = True
    residual: bool = False
    pool: bool = False


@dataclass(frozen=True)
class Layer:
    """`weights` is (channels, time taps, band taps, inputs). A sum is shifted right by `shift` bits."""

    shape: LayerShape
    weights: NDArray[np.int16]
    biases: NDArray[np.int32]
    shift: int


@dataclass(frozen=True)
class ModelParts:
    """Everything in a model file. Logits are real numbers here."""

    label: str
    net: Sequence[Layer]
    scout: Sequence[Layer] = ()
    bands: Mapping[str, list[int]] = field(default_factory=tonal_bands)
    settings: Mapping[str, float] = field(default_factory=dict)
    wake_logit: float = 0.0
    rest_logit: float = -4.0
    hold_steps: int = 1
    provenance: Mapping[str, Any] = field(default_factory=dict)


def quantise(shape: LayerShape, weights: NDArray[np.floating], biases: NDArray[np.floating]) -> Layer:
    """The finest weights that fit int16 and leave a sum room for four times the largest activation."""
    shift = int(np.clip(np.floor(np.log2(32767 / max(float(np.abs(weights).max()), 1e-9))), 1, 14))
    half = 2 ** (shift - 1)  # makes the shift round to nearest
    whole_biases = np.rint(biases * UNIT * 2.0**shift + half).astype(np.int32)
    return Layer(shape, np.rint(weights * 2.0**shift).astype(np.int16), whole_biases, shift)


def _struct(ctype: str, fields: Mapping[str, Any]) -> bytes:
    return bytes(ffi.buffer(ffi.new(f"{ctype} *", dict(fields))))


def _layer_bytes(layer: Layer) -> bytes:
    shape = layer.shape
    flags = (
        shape.relu * lib.SD_LAYER_RELU
        + shape.residual * lib.SD_LAYER_RESIDUAL
        + shape.pool * lib.SD_LAYER_POOL
    )
    fields = {
        "channels": shape.channels,
        "time_taps": shape.taps[0],
        "time_stride": shape.stride[0],
        "time_dilation": shape.dilation,
        "band_taps": shape.taps[1],
        "band_stride": shape.stride[1],
        "shift": layer.shift,
        "flags": flags,
    }
    blocks = layer.weights.reshape(shape.channels // 8, 8, -1, 2).transpose(0, 2, 1, 3)
    return (
        _struct("sd_layer_shape", fields)
        + layer.biases.astype("<i4").tobytes()
        + blocks.astype("<i2").tobytes()
    )


def encode(parts: ModelParts) -> bytes:
    """The file's bytes. Pass them to `Model` to have them checked."""
    body = _struct("sd_front_end", parts.bands)
    for name, value in parts.settings.items():
        body += _struct("sd_model_setting", {"name": name.encode(), "value": value})
    body += b"".join(map(_layer_bytes, [*parts.scout, *parts.net]))
    header = {
        "magic": lib.SD_MODEL_MAGIC,
        "version": lib.SD_MODEL_VERSION,
        "size": ffi.sizeof("sd_model_header") + len(body),
        "label": parts.label.encode(),
        "setting_count": len(parts.settings),
        "scout_layers": len(parts.scout),
        "net_layers": len(parts.net),
        "hold_steps": parts.hold_steps,
        "wake_logit": round(parts.wake_logit * UNIT),
        "rest_logit": round(parts.rest_logit * UNIT),
    }
    checked = _struct("sd_model_header", header)[ffi.offsetof("sd_model_header", "label") :] + body
    chip_part = _struct("sd_model_header", header | {"checksum": zlib.crc32(checked)}) + body
    return chip_part + zlib.compress(json.dumps(dict(parts.provenance)).encode(), 9)
