"""The judge's network against plain NumPy, and the limits on its size."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal

from sbsdb_cli.methods.diffusion import parameters
from sbsdb_cli.methods.diffusion.judge import convolution, layers, network
from sbsdb_cli.methods.diffusion.measure.planes import NAMES
from tests.twins import twin_of


def tapped(values, tap, side):
    """(rows, columns, inputs) for a layer of `side` rows."""
    if tap.side == 2:
        return np.dstack([values[y::2, x::2] for y, x in np.ndindex(2, 2)])
    if tap.side == 1:
        return values.repeat(side // len(values), 0).repeat(side // len(values), 1)
    step, (height, width, _) = tap.dilation, values.shape
    wider = np.pad(values, ((step, step), (step, step), (0, 0)))
    return np.dstack([wider[y * step :, x * step :][:height, :width] for y, x in np.ndindex(3, 3)])


def plain_verdict(planes, blocks):
    values = {"planes": planes.swapaxes(1, 2).astype(np.int64)}
    for name, (matrix, bias) in layers.by_layer(network.shipped_weights("fixed")).items():
        layer = layers.LAYERS[name]
        side = layers.BLOCK >> layer.level
        inputs = np.dstack([tapped(values[tap.layer], tap, len(blocks) * side) for tap in layer.taps])
        sums = (inputs @ matrix.T + bias) >> layers.WEIGHT_BITS
        chosen = blocks.repeat(side, 0).repeat(side, 1)[..., None]
        values[name] = chosen * (sums if name == "odds" else sums.clip(0, 2**15 - 1))
    odds = values["odds"].reshape(*values["odds"].shape[:2], 4, 4).swapaxes(1, 2).reshape(len(planes), -1)
    verdict = ((odds >> layers.ACTIVATION_BITS - layers.ODDS_BITS) + layers.EVEN).clip(0, 255)
    return verdict * blocks.repeat(layers.BLOCK, 0).repeat(layers.BLOCK, 1)


def any_case(random, shape):
    planes = random.integers(0, 40, (layers.BLOCK * shape[0], len(NAMES), layers.BLOCK * shape[1]), np.int16)
    return planes - random.integers(0, 20, (len(NAMES), 1), np.int16), random.random(shape) < 0.7


def verdict_of(judge, planes, blocks):
    judge.planes[:] = planes
    return judge.verdict(blocks)


@twin_of(convolution.run_layers, network.unpack_odds, network.judge_blocks)
def test_a_verdict_is_that_of_plain_integers_whatever_was_judged_before(random, dtype):
    shape = random.integers(1, (4, 7)).tolist()
    judge = network.Judge(tuple(layers.BLOCK * side for side in shape), network.shipped_weights("fixed"))
    for case in any_case(random, shape), any_case(random, shape):
        assert_array_equal(verdict_of(judge, *case), plain_verdict(*case))
    space, verdict = judge._workspace, np.ones(judge.shape, np.uint8)
    convolution.run_layers(judge._tables, case[1], space.pixels, space.counts, space.arena)
    network.unpack_odds(space.odds, case[1], verdict)
    assert_array_equal(verdict, plain_verdict(*case))


def test_threads_may_share_a_judge():
    random, judge = np.random.default_rng(0), network.Judge((96, 128), network.shipped_weights("fixed"))
    cases = [any_case(random, (6, 8)) for _ in range(40)]
    alone = [verdict_of(judge, *case) for case in cases]
    assert len(np.unique(alone)) > 20
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(lambda case: verdict_of(judge, *case), cases)), alone)


def test_the_weights_are_small_and_all_of_them_are_read():
    assert sum(file.stat().st_size for file in network.WEIGHTS.values()) < 300_000
    for weights in map(network.shipped_weights, network.WEIGHTS):
        assert (
            sum(matrix.size + bias.size for matrix, bias in layers.by_layer(weights).values()) == weights.size
        )


def test_at_most_fifty_numbers_are_tuned_apart_from_those_for_following_a_camera():
    assert 0 < sum(name.isupper() for name in vars(parameters)) <= 50
