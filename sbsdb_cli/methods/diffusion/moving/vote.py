"""The background of each cell, from samples that each show only a part of the frame.

Tiles would be too coarse at the samples' edges, so every cell has a diffusion kernel of its own. Its
background is one step of diffusion from the sample with the highest degree.
"""

from typing import NamedTuple

from sbsdb_cli.compiled.kernels import U8_MAX, helper, kernel
from sbsdb_cli.compiled.lanes import LANES, Vector, as_f32, as_u8, as_u16, excess, load, maximum, store, where
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.measure.evidence import colour_gap
from sbsdb_cli.methods.diffusion.moving.parameters import EPSILON

WHOLE_VOTE = 8


class Outcome(NamedTuple):
    background: Array  # uint8 (3, rows, columns); left as it is where there is less than a whole vote
    noise: Array  # float32 levels: the mean distance among the samples that agree
    dissent: Array  # uint8: how much of the vote disagrees, in 255ths; 255 where the ground is unknown


@helper
def _colour(samples: Array, start: int, size: int) -> tuple[Vector, Vector, Vector]:
    return load(samples, start), load(samples, start + size), load(samples, start + 2 * size)


@helper
def _most_central(samples: Array, votes: Array, place: int, degrees: Array) -> tuple[Vector, Vector, Vector]:
    size = votes[0].size
    for one in range(len(samples)):
        (y, cb, cr), own = _colour(samples, 3 * one * size + place, size), load(votes, one * size + place)
        degree = as_u16(own) * EPSILON
        for other in range(one):
            affinity = as_u16(
                excess(as_u8(EPSILON), colour_gap(y, cb, cr, samples, 3 * other * size + place, size))
            )
            degree += affinity * load(votes, other * size + place)
            store(degrees, other * LANES, load(degrees, other * LANES) + affinity * own)
        store(degrees, one * LANES, degree)
    highest, y, cb, cr = as_u16(0), as_u8(0), as_u8(0), as_u8(0)
    for one in range(len(samples)):
        colour, own = _colour(samples, 3 * one * size + place, size), load(votes, one * size + place)
        degree = where(own > 0, load(degrees, one * LANES), 0)
        is_higher, highest = degree > highest, maximum(degree, highest)
        y, cb, cr = (
            where(is_higher, colour[0], y),
            where(is_higher, colour[1], cb),
            where(is_higher, colour[2], cr),
        )
    return y, cb, cr


@kernel
def vote(samples: Array, votes: Array, degrees: Array, out: Outcome) -> None:
    """From uint8 (n, 3, rows, columns), and their `votes` for each cell, up to WHOLE_VOTE. `degrees` is
    uint16 scratch of (n, LANES)."""
    size = out.noise.size
    for place in range(0, size, LANES):
        y, cb, cr = _most_central(samples, votes, place, degrees)
        cast = as_u16(0)
        weights = luma = blue = red = away = as_f32(0)
        for one in range(len(samples)):
            colour, own = _colour(samples, 3 * one * size + place, size), load(votes, one * size + place)
            distance = colour_gap(y, cb, cr, samples, 3 * one * size + place, size)
            weight = as_f32(as_u16(excess(as_u8(EPSILON), distance)) * own)
            cast, weights, away = cast + own, weights + weight, away + weight * distance
            luma, blue, red = luma + weight * colour[0], blue + weight * colour[1], red + weight * colour[2]
        share = 1 / maximum(weights, 1)
        for plane, sums in enumerate((luma, blue, red)):
            old = load(out.background, plane * size + place)
            store(
                out.background,
                plane * size + place,
                where(cast >= WHOLE_VOTE, as_u8(sums * share + 0.5), old),
            )
        store(out.noise, place, away * share)
        dissent = as_u8(U8_MAX - weights * (U8_MAX / EPSILON) / maximum(as_f32(cast), 1) + 0.5)
        store(out.dissent, place, where(cast >= WHOLE_VOTE, dissent, U8_MAX))
