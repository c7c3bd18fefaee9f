"""The chip's networks in PyTorch, and their way back into integers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from host_twin.binding.model_file import Layer, LayerShape, quantise
from host_twin.training.recipe import Mean


class Convolution(nn.Module):
    """One layer, as the C computes it from a fresh start. Tensors are (batch, channels, time, bands)."""

    def __init__(self, shape: LayerShape, inputs: int) -> None:
        super().__init__()
        self.shape = shape
        self.shared = shape.taps[0] if isinstance(shape, Mean) else 1
        terms = shape.taps[0] * shape.taps[1] * inputs // self.shared
        self.weight = nn.Parameter(torch.randn(shape.channels, terms) / terms**0.5)
        self.norm = nn.BatchNorm2d(shape.channels) if shape.relu else None
        self.bias = None if shape.relu else nn.Parameter(torch.zeros(shape.channels))

    def kernel(self) -> Tensor:
        channels, (times, bands) = self.shape.channels, self.shape.taps
        distinct = self.weight.view(channels, times // self.shared, bands, -1)
        return distinct.expand(-1, times, -1, -1) / self.shared

    def convolve(self, x: Tensor) -> Tensor:
        shape = self.shape
        padding = (shape.taps[0] - shape.stride[0], (shape.taps[1] - 1) // 2)
        y = functional.conv2d(x, self.kernel().permute(0, 3, 1, 2), self.bias, shape.stride, padding)
        return y[:, :, : x.shape[2] // shape.stride[0]]

    def convolve_dilated(self, x: Tensor) -> Tensor:
        """Every nth row as a batch of its own: three times faster to train than PyTorch's dilation."""
        batch, channels, steps, bands = x.shape
        n = self.shape.dilation
        rows = functional.pad(x.permute(0, 2, 3, 1), (0, 0, 0, 0, 0, -steps % n))
        rows = rows.view(batch, -1, n, bands, channels).transpose(1, 2).flatten(0, 1)
        y = self.convolve(rows.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return y.reshape(batch, n, *y.shape[1:]).transpose(1, 2).flatten(1, 2)[:, :steps].permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        y = self.convolve(x) if self.shape.dilation == 1 else self.convolve_dilated(x)
        if self.norm:
            y = self.norm(y.contiguous(memory_format=torch.channels_last)).relu_()
        if self.shape.residual:
            y = y + x
        return functional.max_pool2d(y, (1, y.shape[3])) if self.shape.pool else y

    @torch.no_grad()
    def export(self) -> Layer:
        kernel = self.kernel()
        bias: Tensor | None = self.bias
        if norm := self.norm:
            assert norm.running_var is not None
            assert norm.running_mean is not None
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            kernel, bias = kernel * scale[:, None, None, None], norm.bias - norm.running_mean * scale
        assert bias is not None
        return quantise(self.shape, kernel.double().numpy(), bias.double().numpy())


class Network(nn.Module):
    """Features (batch, frames, bands, 2) to logits (batch, steps)."""

    def __init__(self, shapes: Sequence[LayerShape]) -> None:
        super().__init__()
        inputs = [2, *(shape.channels for shape in shapes)]
        self.layers = [Convolution(shape, count) for shape, count in zip(shapes, inputs, strict=False)]
        self.stack = nn.Sequential(*self.layers)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.stack(features.permute(0, 3, 1, 2))[:, 0, :, 0]
        return logits

    def export(self) -> list[Layer]:
        return [layer.export() for layer in self.layers]
