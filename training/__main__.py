"""Make a judge's weights. One core fits, while the others make the next round's examples."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import torch

from sbsdb_cli.methods.diffusion.judge.network import shipped_weights
from sbsdb_cli.methods.diffusion.moving.evidence import CHANGE_AS_FILMED, DISSENT
from sbsdb_cli.runtime.limits import usable_cores
from training.examples import Examples, examples_from_seed
from training.fitting import Fitter, split_crops
from training.network import Network

# Scenes and steps of each round. The first are short, as their examples come from a poor judge.
ROUNDS = {
    "fixed": [(100, 2000), (100, 3000), (200, 6000), *[(300, 8000)] * 15],
    "moving": [(100, 1000), (100, 2000), *[(300, 4500)] * 8],
}
JUDGES = [*ROUNDS, "swarm"]
FURTHER_ROUNDS, FURTHER_PACE = [(150, 1500), *[(260, 5500)] * 4], 0.25  # of the usual learning rate
REMEMBERED_ROUNDS = 12
SEEDS_APART = 1_000_000  # between the scenes of two runs


@click.command()
@click.argument("judge", type=click.Choice(JUDGES))
@click.argument("out", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option("--share", type=click.FloatRange(0.001), default=1.0, help="Of the usual scenes and steps.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the scenes and of the first weights.")
@click.option("--further", is_flag=True, help="Go on gently from the shipped weights, as for a new trouble.")
def train(judge: str, out: Path, share: float, seed: int, further: bool) -> None:
    """Write the weights to OUT, a .npz file, after each round.

    The fixed judge starts from nothing, and the others from the package's fixed one.
    """
    is_gentle = further or judge == "swarm"
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # a second thread gains only a sixth
    scenes, steps = (
        np.ceil(np.multiply(FURTHER_ROUNDS if is_gentle else ROUNDS[judge], share)).astype(int).T.tolist()
    )
    firsts = (seed * SEEDS_APART + np.cumsum([0, *scenes])).tolist()
    memory = deque[list[Examples]](maxlen=REMEMBERED_ROUNDS)
    network = Network()
    if further:
        network.start_from(shipped_weights(judge), [])
    elif judge != "fixed":
        network.start_from(shipped_weights("fixed"), [DISSENT, CHANGE_AS_FILMED] * (judge == "moving"))
    fitter, began = Fitter(network, sum(steps), seed, FURTHER_PACE if is_gentle else 1), time.monotonic()
    history = [fitter.weights]
    with ProcessPoolExecutor(max(1, usable_cores() - 1), get_context("spawn")) as pool:

        def order(index: int) -> Iterator[Examples | None]:
            # Weights of 0 give even odds, so at first all that changes is suspected.
            make = partial(examples_from_seed, judge=judge, weights=fitter.weights * (is_gentle or index > 1))
            return pool.map(make, range(firsts[index], firsts[index + 1]) if index < len(steps) else ())

        ordered = order(0)
        for index, count in enumerate(steps):
            ready, ordered = ordered, order(index + 1)
            memory.append([crop for examples in ready if examples for crop in split_crops(examples)])
            loss = fitter.fit([crop for crops in memory for crop in crops], count)
            history.append(fitter.weights)
            # The mean of a gentle run does better on real footage than either of its ends.
            weights = np.mean(history, axis=0) if is_gentle else history[-1]
            np.savez_compressed(out, weights=np.rint(weights).astype(np.int32))
            minutes = (time.monotonic() - began) / 60
            click.echo(f"round {index + 1} of {len(steps)}: loss {loss:.4f}, {minutes:.0f} min")


if __name__ == "__main__":
    train()
