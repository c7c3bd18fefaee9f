"""The forward pass of the CED AudioSet taggers (Dinkel et al., 2023), straight from their weights.

The hub's copies come with Python of their own, which needs torchaudio. With this, none of it is fetched.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from host_twin.recordings import SAMPLE_RATE
from host_twin.tagging.windows import mel_weights

RANGE_DB = 120
ENCODER_EPSILON = 1e-6


class Ced:
    """Maps [window, sample] to [window, AudioSet class], as logits."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        if config.get("pooling", "mean") not in ("mean", "logit"):
            raise ValueError(f"its pooling is {config['pooling']}, not mean")
        self._config = config
        self._weights = {name.removeprefix("encoder."): value.float() for name, value in weights.items()}
        self._taper = torch.hann_window(config.get("win_size", 512))
        self._fft_size = config.get("n_fft", 512)
        edges_hz = config.get("f_min", 0), config.get("f_max") or SAMPLE_RATE / 2
        self._mel = torch.from_numpy(mel_weights(config.get("n_mels", 64), self._fft_size, *edges_hz))

    def __call__(self, windows: Tensor) -> Tensor:
        tokens = self._tokens(self._levels(windows))
        for block in range(self._config.get("depth", 12)):
            tokens = self._block(tokens, f"blocks.{block}")
        pooled = self._norm(tokens, "norm").mean(1)
        return self._linear(self._norm(pooled, "outputlayer.0", 1e-5), "outputlayer.1")

    def _levels(self, windows: Tensor) -> Tensor:
        hop = self._config.get("hop_size", 160)
        spectra = torch.stft(windows, self._fft_size, hop, len(self._taper), self._taper, return_complex=True)
        levels = 10 * (self._mel @ (spectra.real**2 + spectra.imag**2)).clamp(min=1e-10).log10()
        return levels.maximum(levels.amax((1, 2), keepdim=True) - RANGE_DB)

    def _tokens(self, levels: Tensor) -> Tensor:
        weights = self._weights
        moments = weights["init_bn.running_mean"], weights["init_bn.running_var"]
        scaled = functional.batch_norm(levels, *moments, *self._layer("init_bn"))
        stride = self._config.get("patch_stride", 16)
        grid = functional.conv2d(scaled[:, None], *self._layer("patch_embed.proj"), stride=stride)
        grid = grid + weights["time_pos_embed"][..., : grid.shape[-1]] + weights["freq_pos_embed"]
        return grid.flatten(2).transpose(1, 2).contiguous()

    def _block(self, tokens: Tensor, name: str) -> Tensor:
        packed = self._linear(self._norm(tokens, f"{name}.norm1"), f"{name}.attn.qkv")
        query, key, value = torch.unflatten(packed, 2, (3, self._config["num_heads"], -1)).permute(
            2, 0, 3, 1, 4
        )
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + self._linear(attended, f"{name}.attn.proj")
        hidden = functional.gelu(self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return tokens + self._linear(hidden, f"{name}.mlp.fc2")

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _linear(self, values: Tensor, name: str) -> Tensor:
        return functional.linear(values, *self._layer(name))

    def _norm(self, values: Tensor, name: str, epsilon: float = ENCODER_EPSILON) -> Tensor:
        return functional.layer_norm(values, values.shape[-1:], *self._layer(name), epsilon)
