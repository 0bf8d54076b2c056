"""The shape of the judge: a U-net that works at half the grid's resolution and below.

Training builds its network from this table too. A layer of level n has one pixel for 2^n × 2^n cells.
"""

from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.frames import Array

PLANES = 16  # that the judge is given for each cell
COARSEST = 4
BLOCK = 1 << COARSEST  # cells a side. A block is judged whole or not at all, and is then 0 in every layer.

# Fixed point: the bits after the point.
PLANE_BITS, ACTIVATION_BITS, WEIGHT_BITS = 6, 7, 11
EVEN, ODDS_BITS = 128, 3  # a verdict is EVEN plus the log-odds of an object


class Tap(NamedTuple):
    """What a layer reads of an earlier one: 2×2 pixels of a finer one, or a square round its own place."""

    layer: str
    side: int = 1
    dilation: int = 1


class Layer(NamedTuple):
    level: int
    channels: int
    taps: tuple[Tap, ...] = ()


LAYERS = {
    "planes": Layer(0, PLANES),
    "down2": Layer(1, 16, (Tap("planes", 2),)),
    "down4": Layer(2, 16, (Tap("down2", 2),)),
    "look4": Layer(2, 16, (Tap("down4", 3),)),
    "down8": Layer(3, 32, (Tap("look4", 2),)),
    "look8": Layer(3, 32, (Tap("down8", 3),)),
    "down16": Layer(4, 32, (Tap("look8", 2),)),
    "look16": Layer(4, 32, (Tap("down16", 3),)),
    "wide16": Layer(4, 16, (Tap("look16", 3, dilation=2),)),
    "far16": Layer(4, 32, (Tap("wide16", 3, dilation=4), Tap("look16"))),
    "up8": Layer(3, 16, (Tap("look8"), Tap("far16"))),
    "mix8": Layer(3, 16, (Tap("up8", 3), Tap("far16"))),
    "up4": Layer(2, 16, (Tap("look4"), Tap("mix8"))),
    "mix4": Layer(2, 16, (Tap("up4", 3),)),
    "up2": Layer(1, 16, (Tap("down2"), Tap("mix4"))),
    # The log-odds of each of a pixel's 4×4 cells. All other layers end in a rectifier.
    "odds": Layer(2, 16, (Tap("up2", 2), Tap("mix4"))),
}


def inputs_of(layer: Layer) -> int:
    """How many numbers each of its pixels is computed from."""
    return sum(LAYERS[tap.layer].channels * tap.side**2 for tap in layer.taps)


def by_layer(weights: Array) -> dict[str, tuple[Array, Array]]:
    """Each layer's matrix, (outputs, inputs), and biases. A tap's inputs go by row, column and channel."""
    parts = {}
    for name, layer in list(LAYERS.items())[1:]:
        matrix, bias, weights = np.split(weights, layer.channels * (inputs_of(layer) + np.arange(2)))
        parts[name] = matrix.reshape(layer.channels, -1), bias
    return parts
