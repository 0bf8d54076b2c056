"""The judge in PyTorch, built from the package's own table of layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.judge.layers import (
    ACTIVATION_BITS,
    BLOCK,
    LAYERS,
    PLANE_BITS,
    PLANES,
    WEIGHT_BITS,
    Layer,
    Tap,
    by_layer,
    inputs_of,
)

COMPUTED = dict(list(LAYERS.items())[1:])
LARGEST_WEIGHT = 7.9  # that fits in 16 bits
BIAS_SCALE, ROUNDING = 1 << WEIGHT_BITS + ACTIVATION_BITS, 1 << WEIGHT_BITS - 1


def _weight_scale(layer: Layer) -> int:
    return 1 << WEIGHT_BITS + (ACTIVATION_BITS - PLANE_BITS) * (layer.taps[0].layer == "planes")


def _joined(values: Tensor, places: Tensor, shape: torch.Size) -> Tensor:
    """From the judged blocks to whole crops, with zeros in the others. Channels come last in both."""
    (crops, rows, columns), (side, _, channels) = shape, values.shape[1:]
    whole = values.new_zeros(crops * rows * columns, side, side, channels).index_copy_(0, places, values)
    whole = whole.view(crops * rows, columns, side, side * channels).transpose(1, 2)
    return whole.reshape(crops, rows * side, columns * side, channels)


def _parted(whole: Tensor, places: Tensor, side: int) -> Tensor:
    width, channels = whole.shape[2:]
    blocks = whole.reshape(-1, side, width // side, side * channels).transpose(1, 2)
    return blocks.reshape(-1, side, side, channels).index_select(0, places)


def _convolved(tap: Tap, whole: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
    """For a tap of 3×3. Channels come last."""
    kernel = weights.reshape(len(weights), tap.side, tap.side, -1).permute(0, 3, 1, 2)
    result = functional.conv2d(whole.permute(0, 3, 1, 2), kernel, bias, 1, tap.dilation, tap.dilation)
    return result.permute(0, 2, 3, 1)


def _multiplied(tap: Tap, values: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
    """For a tap whose squares do not overlap, a product of matrices is faster than a convolution."""
    count, side = len(values), values.shape[1] // tap.side
    squares = values.reshape(count, side, tap.side, side, -1).transpose(2, 3)
    return functional.linear(squares.reshape(count, side, side, -1), weights, bias)


def _doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values.permute(0, 3, 1, 2), scale_factor=2).permute(0, 2, 3, 1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.ParameterDict(
            {
                name: torch.randn(layer.channels, inputs_of(layer)) * (1.5 / inputs_of(layer)) ** 0.5
                for name, layer in COMPUTED.items()
            }
        )
        self.biases = nn.ParameterDict(
            {name: torch.zeros(layer.channels) for name, layer in COMPUTED.items()}
        )

    def forward(self, blocks: Tensor, planes: Tensor) -> Tensor:
        """From the fields of `Examples` to the log-odds of each cell, in the shape of its labels."""
        places, values = blocks.flatten().nonzero()[:, 0], {"planes": planes}
        for name, layer in COMPUTED.items():
            matrix = self.weights[name] / (1 << PLANE_BITS if layer.taps[0].layer == "planes" else 1)
            widths = [LAYERS[tap.layer].channels * tap.side**2 for tap in layer.taps]
            total, bias = None, self.biases[name].to(planes.dtype)
            for tap, weights in zip(layer.taps, matrix.to(planes.dtype).split(widths, dim=1), strict=True):
                if tap.side == 3:  # it reads across the borders of the blocks
                    whole = _convolved(tap, _joined(values[tap.layer], places, blocks.shape), weights, bias)
                    part = _parted(whole, places, BLOCK >> layer.level)
                else:
                    part = _multiplied(tap, values[tap.layer], weights, bias)
                if LAYERS[tap.layer].level > layer.level:
                    part = _doubled(part)
                total, bias = part if total is None else total + part, None
            values[name] = total if name == "odds" else total.relu()
        return values["odds"].reshape(-1, 4, 4, 4, 4).transpose(2, 3).reshape(-1, BLOCK, BLOCK).float()

    def in_integers(self) -> Array:
        """As `judge.network.shipped_weights` gives them."""
        parts = []
        for name, layer in COMPUTED.items():
            parts.append(self.weights[name].detach().numpy().ravel() * _weight_scale(layer))
            parts.append(self.biases[name].detach().numpy() * BIAS_SCALE + ROUNDING)
        return np.rint(np.concatenate(parts)).astype(np.int32)

    def start_from(self, weights: Array, new_planes: Sequence[int]) -> None:
        """The reverse of `in_integers`. What it knew of planes that now hold something else is dropped."""
        for name, (matrix, bias) in by_layer(weights).items():
            self.weights[name].data[:] = torch.from_numpy(matrix / _weight_scale(COMPUTED[name]))
            self.biases[name].data[:] = torch.from_numpy((bias - ROUNDING) / BIAS_SCALE)
        first = self.weights[next(iter(COMPUTED))].data
        first.view(len(first), -1, PLANES)[..., new_planes] = 0
