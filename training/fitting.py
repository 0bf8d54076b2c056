"""Fitting the network to examples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.measure.planes import NAMES
from training.examples import IGNORED, SURE, Examples
from training.network import LARGEST_WEIGHT, Network

BATCH = 640  # blocks; always as many, or PyTorch would compile its convolutions anew
MATRIX_RATE, BIAS_RATE, DECAY = 0.01, 0.004, 0.03
WARMING_STEPS = 60
AVERAGED_STEPS = 700
SMOOTHING = 20  # cells; so that a crop without objects has an overlap too
ENTROPY_WEIGHT = 3.0  # against the overlap, which makes small objects count
# Cells that stand out weigh more where their block has few, so that specks and limbs are not given up.
CONTRAST, STANDS_OUT, SHARED_WEIGHT, FEWEST = NAMES.index("contrast"), 70, 200.0, 6
# Half the memory traffic, and so nearly twice the speed, where the processor computes in it.
PRECISION = torch.bfloat16 if torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32


def split_crops(examples: Examples) -> list[Examples]:
    ends = examples.blocks.sum(axis=(1, 2)).cumsum()[:-1]
    return list(
        map(
            Examples,
            examples.blocks[:, None],
            np.split(examples.planes, ends),
            np.split(examples.labels, ends),
        )
    )


def _batch(crops: Sequence[Examples], random: np.random.Generator) -> Examples:
    chosen, count = [], 0
    while count < BATCH:
        chosen.append(crops[random.integers(len(crops))])
        count += len(chosen[-1].labels)
    blocks, planes, labels = map(np.concatenate, zip(*chosen, strict=True))
    blocks.flat[np.flatnonzero(blocks)[BATCH:]] = False
    return Examples(blocks, planes[:BATCH].astype(np.float32), labels[:BATCH])  # PyTorch is slow at this cast


def loss_of(odds: Tensor, blocks: Tensor, planes: Tensor, labels: Tensor) -> Tensor:
    counts, truth = labels != IGNORED, labels.clamp(min=0) / SURE
    stands_out = planes[..., CONTRAST] > STANDS_OUT
    weights = 1 + stands_out * (SHARED_WEIGHT / (stands_out.sum(dim=(1, 2), keepdim=True) + FEWEST))
    entropy = functional.binary_cross_entropy_with_logits(odds, truth, counts * weights)
    found, crop_of_block = odds.sigmoid() * counts, blocks.nonzero()[:, 0]
    sums = torch.stack([2 * found * truth, found + truth]).sum(dim=(2, 3))
    shared, both = sums.new_full((2, len(blocks)), SMOOTHING).index_add(1, crop_of_block, sums)
    return ENTROPY_WEIGHT * entropy + 1 - (shared / both).mean()


class Fitter:
    """The learning rate falls to 0 over all the steps that will be asked for."""

    def __init__(self, network: Network, all_steps: int, seed: int, pace: float) -> None:
        self._network, self._random = network, np.random.default_rng(seed)
        self._average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / AVERAGED_STEPS))
        optimisers = (
            torch.optim.Muon(network.weights.parameters(), MATRIX_RATE, DECAY),
            torch.optim.Adam(network.biases.parameters(), BIAS_RATE),
        )
        self._schedules = [
            torch.optim.lr_scheduler.LambdaLR(
                one, lambda step: pace * min((step + 1) / WARMING_STEPS, 1 - step / all_steps)
            )
            for one in optimisers
        ]

    @property
    def weights(self) -> Array:
        """Averaged over the last steps, each of which alone is far noisier."""
        return self._average.module.in_integers()

    def fit(self, crops: Sequence[Examples], steps: int) -> float:
        """Returns the mean loss."""
        return float(np.mean([self._step(_batch(crops, self._random)) for _ in range(steps)]))

    def _step(self, batch: Examples) -> float:
        network, (blocks, planes, labels) = self._network, map(torch.from_numpy, batch)
        loss = loss_of(network(blocks, planes.to(PRECISION)), blocks, planes, labels)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for schedule in self._schedules:
            schedule.optimizer.step()
            schedule.step()
        for weights in network.weights.values():
            weights.data.clamp_(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        self._average.update_parameters(network)
        return loss.item()
