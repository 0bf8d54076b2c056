"""The empty scene, recovered from frames in which objects come and go.

The kernel's vote finds what each tile shows most often. That is wrong wherever something stays for most of
the time, so outlines then decide: a patch that some frames show without its outline is an object.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.core.boxes import box_mean
from sbsdb_cli.core.compiling import U8_MAX
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.shapes import Components, dilated
from sbsdb_cli.methods.diffusion.evidence import colour_distances, gradient_distances, nearest_distances
from sbsdb_cli.methods.diffusion.ghosts import Comparison
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.light import Lighting, in_light_of
from sbsdb_cli.methods.diffusion.memory import Memory
from sbsdb_cli.methods.diffusion.plate import WHOLE, Plate
from sbsdb_cli.methods.diffusion.samples import nth_lowest
from sbsdb_cli.methods.diffusion.shake import (
    Anchor,
    Shift,
    aligned_with,
    unshifted,
    unshifted_picture,
)
from sbsdb_cli.methods.diffusion.tiles import Shading

SAME_LIGHT = 1.5  # a sample whose exposure is further than this from the first's shows another light
DETAILED = 50.0  # squared levels; a tile with more variance can tell one scene from another
LEAST_DETAILED = 0.25  # of the tiles; with fewer, the detail may all be objects
SAME_SCENE = 0.08  # the share of the detailed tiles that two views of one scene have in common
LEAST_ALIKE = 3  # samples of one scene
MOST_VOTERS = 64  # the kernel holds a distance for every pair of them in every tile
QUIET_QUANTILE = 0.25  # of a cell's distances; objects rarely hide it for longer than the rest
DIFFERS_FLOOR = 14  # levels
DIFFERS_PER_NOISE = 3.0
PEEL_SHARE = 0.6  # a sample's outline must be below this share of the background's to show the ground
FIRST_PEEL_SHARE = 1.0  # the first sample has the benefit of the doubt: what came later has arrived
PATCH_LIMIT = 0.7  # of the limit; lower, so that a passer-by's faint parts join the patch
LEAST_PATCH = 12  # cells; smaller patches are leaves and ripples
OTHER_PATTERN = 0.4  # a patch whose gradients correlate better than this has only moved a little
AGREEING = 0.75  # the share of a patch on which a second sample must agree
FINE = 4  # steps in a level, to smooth small distances in bytes
FEW = 5  # samples; fewer cannot tell a cell's noise from an object, nor be asked for a second opinion
MARGIN = 2  # cells round an object that its blur reaches
COLOUR_NOISE, TEXTURE_NOISE = 2.3, 1.7  # from the quantile of the samples to the mean of later frames


class View(NamedTuple):
    picture: Picture
    shift: Shift
    cells: Array  # aligned, and in the scene's light


def shows_same_scene(lighting: Lighting, first: Shading) -> bool:
    detailed = np.maximum(lighting.frame.variance, first.variance) > DETAILED
    return bool(detailed.mean() < LEAST_DETAILED or lighting.explained[detailed].mean() > SAME_SCENE)


def _alike(
    grid: Grid, anchor: Array, all_cells: Sequence[Array], keep_all: bool
) -> dict[int, tuple[Shift, float]]:
    """By index, the shift and the exposure of the samples that show the anchor's scene in its light."""
    shading, aligner, alike = Shading.of(anchor), Anchor(anchor[0]), {}
    for index, cells in enumerate(all_cells):
        shift = aligner.shift_of(cells[0])
        lighting = Lighting(aligned_with(anchor, cells, shift, grid.ignored), shading, grid)
        gain = lighting.exposure(grid.clear_tiles)
        is_black = lighting.is_black or Lighting(anchor, lighting.frame, grid).is_black
        if keep_all or (
            not is_black and shows_same_scene(lighting, shading) and 1 / SAME_LIGHT < gain < SAME_LIGHT
        ):
            alike[index] = shift, gain
    return alike


def _views(grid: Grid, pictures: Sequence[Picture], like_first: bool) -> list[View]:
    """The pictures at the camera's usual position and exposure."""
    all_cells = [grid.cells_of(picture) for picture in pictures]
    # A clip may open on black, or on a title, so the first sample is not always the one to go by.
    for anchor in all_cells[:FEW] if like_first else [all_cells[len(all_cells) // 2]]:
        alike = _alike(grid, anchor, all_cells, keep_all=not like_first)
        if len(alike) >= min(LEAST_ALIKE, len(all_cells)):
            break
    dx, dy, usual_gain = np.sort([(*shift, gain) for shift, gain in alike.values()], axis=0)[len(alike) // 2]
    usual = Shift(int(dx), int(dy))
    filler = unshifted(anchor, usual.times(-1))
    views = []
    for index, (shift, gain) in alike.items():
        shift = Shift(shift.dx - usual.dx, shift.dy - usual.dy)
        cells = in_light_of(
            filler, aligned_with(filler, all_cells[index], shift, grid.ignored), gain / usual_gain
        )
        views.append(View(pictures[index], shift, cells))
    return views


def _quantile(planes: Sequence[Array], share: float) -> Array:
    """Cell by cell."""
    return nth_lowest(np.stack(planes), int(share * len(planes)))


def _noise(grid: Grid, distances: Sequence[Array], unreliable: Array | bool = False) -> Array:
    """For each cell a low quantile over the samples, smoothed; where unreliable, the frame's median."""
    quiet = np.minimum(_quantile(distances, QUIET_QUANTILE), U8_MAX // FINE) * np.uint8(FINE)
    level = box_mean(quiet, 2) / np.float32(FINE)
    usual = np.median(level[~grid.ignored.wholly] if grid.ignored else level[::4, ::4])
    return np.where(unreliable | (len(distances) < FEW), np.float32(usual), level)


def _limit(grid: Grid, samples: Sequence[Array], guess: Array) -> Array:
    """For each cell, the distance from this guess at the background beyond which a sample shows an object."""
    noise = _noise(grid, [colour_distances(sample, guess) for sample in samples])
    return np.minimum(DIFFERS_FLOOR + DIFFERS_PER_NOISE * noise, U8_MAX - 1).astype(np.uint8)


def _peel(
    background: Array,
    witness: Array,
    limit: Array,
    share: float,
    others: Sequence[Array] = (),
    is_first: bool = False,
) -> Array | bool:
    """Take objects off the background where the witness shows the ground behind. Returns those places.

    A passer-by can hide an outline too, so one of the `others` must agree, unless the first frame is clear.
    """
    differing = box_mean(colour_distances(witness, background), 1) > (PATCH_LIMIT * limit).astype(np.uint8)
    parts = Components(differing)
    is_large = parts.areas() >= LEAST_PATCH
    comparison = Comparison.of(parts.only(is_large), differing, witness, background)
    bare = comparison.ghosts(share) & (comparison.likeness < OTHER_PATTERN) & is_large
    if bare.any() and len(others) >= FEW:
        least = AGREEING * parts.areas()
        agreeing = sum(parts.sums(colour_distances(witness, other) <= limit) >= least for other in others)
        bare &= (agreeing > 1) | (comparison.ghosts(PEEL_SHARE) & is_first)
    if not bare.any():
        return False
    ground = parts.paint(bare)
    ground |= dilated(ground, MARGIN) & ~differing
    np.copyto(background, witness, where=ground)
    return ground


class EmptyScene:
    """With `like_first`, pictures from after a cut or a light switch are left out."""

    def __init__(self, grid: Grid, pictures: Sequence[Picture], like_first: bool = True) -> None:
        self._grid = grid
        self.views = _views(grid, pictures, like_first)
        self._voters = [view.cells for view in self.views[:: -(-len(self.views) // MOST_VOTERS)]]
        vote = Memory(self._voters)
        self._background, self._tiled_voters = vote.background, vote.tiled
        # No tile is ever clear along the track of a slow object, but the median shows the ground there.
        median = _quantile(self._voters, 0.5)
        self._peeled = _peel(self._background, median, _limit(grid, self._voters, median), PEEL_SHARE)
        limit = _limit(grid, self._voters, self._background)
        for index, voter in enumerate(self._voters):
            share = PEEL_SHARE if index else FIRST_PEEL_SHARE
            self._peeled |= _peel(self._background, voter, limit, share, self._voters, is_first=index == 0)
        self.hidden = [
            dilated(box_mean(colour_distances(view.cells, self._background), 1) > limit, MARGIN)
            for view in self.views
        ]

    def samples(self, count: int) -> list[Array]:
        """The views' cells with the objects taken out, repeated if there are too few."""
        cleared = [
            view.cells ^ ((view.cells ^ self._background) * hidden)  # `np.where`, without its branches
            for view, hidden in zip(self.views[:count], self.hidden, strict=False)
        ]
        return [cleared[index % len(cleared)] for index in range(count)]

    def colour_noise(self) -> Array:
        none = np.zeros(self._grid.shape, np.uint8)
        # Each view is its own nearest, so its second nearest is the nearest other.
        nearest = [nearest_distances(cells, ~cells, self._tiled_voters, none) for cells in self._voters]
        return COLOUR_NOISE * _noise(self._grid, nearest if len(nearest) > 1 else [none], self._peeled)

    def texture_noise(self) -> Array:
        return TEXTURE_NOISE * _noise(
            self._grid, [gradient_distances(cells, self._background) for cells in self._voters], self._peeled
        )

    def plate(self) -> Plate:
        plate = Plate(self._grid, self.views[0].picture)
        seen = np.zeros(self._grid.shape, np.float32)
        for view, hidden in zip(self.views, self.hidden, strict=True):
            seen += ~hidden
            aligned = unshifted_picture(view.picture, view.shift.times(self._grid.cell), plate.picture)
            plate = plate.blended(aligned, (~hidden * (WHOLE / np.maximum(seen, 1) + 0.5)).astype(np.uint8))
        return plate
