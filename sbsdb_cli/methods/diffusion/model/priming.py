"""The empty scene, recovered from frames in which objects come and go.

In each tile, the look that most samples share becomes the background, sharpened cell by cell. That is wrong
wherever something stays for most of the time. So the judge is also asked the other way round, whether the
background holds an object when a sample is taken for the scene, and such samples then replace it there.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sbsdb_cli.compiled.kernels import U8_MAX
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.imaging.boxes import box_mean
from sbsdb_cli.imaging.components import dilated
from sbsdb_cli.imaging.warps import IN_PLACE, corner_moves, enlarged, inverse, warped, warped_picture
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.case import Case
from sbsdb_cli.methods.diffusion.judge.layers import EVEN
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.measure.changes import changed_blocks
from sbsdb_cli.methods.diffusion.measure.evidence import ONE, Tolerance, colour_distances, nearest_distances
from sbsdb_cli.methods.diffusion.measure.snapshot import Snapshot
from sbsdb_cli.methods.diffusion.model.memory import Memory
from sbsdb_cli.methods.diffusion.model.plate import WHOLE, Plate
from sbsdb_cli.methods.diffusion.model.samples import nth_lowest
from sbsdb_cli.methods.diffusion.model.shadows import Shadows
from sbsdb_cli.methods.diffusion.parameters import (
    BLUR,
    EXPOSURE_RANGE,
    FEW,
    MARGIN_FLOOR,
    MEAN_NOISE,
    PASSES,
    QUIET,
    QUIET_QUANTILE,
    SHARPNESS,
)
from sbsdb_cli.methods.diffusion.register.anchor import Anchor, aligned_with, snapped
from sbsdb_cli.methods.diffusion.register.exposure import Lighting, in_light_of
from sbsdb_cli.methods.diffusion.register.travel import is_out_of_reach
from sbsdb_cli.methods.diffusion.tiles import NEGLIGIBLE, Shading

MOST_VOTERS = 64  # the kernel holds a distance for every pair of them in every tile
WITNESSES = 2  # one sample may be a stray, as in the search of the memory
FINE = 4  # steps in a level, to smooth small distances in bytes
ALIKE = round(2 * MARGIN_FLOOR)  # levels; a sample that is farther from the background shows something else
# The weight of a hidden cell beside a clear one, by its contrast. It counts only where no view is clear.
LAST_RESORT = NEGLIGIBLE / (1 + (np.arange(U8_MAX + 1, dtype=np.float32) / (QUIET * ONE)) ** SHARPNESS)


class View(NamedTuple):
    picture: Picture
    warp: Array  # from the scene, in pixels
    cells: Array  # aligned, and in the scene's light


def _alike(
    grid: Grid, anchor: Array, all_cells: Sequence[Array], keep_all: bool
) -> dict[int, tuple[Array, float]]:
    """By index, the warp and the exposure of the samples that show the anchor's scene in its light."""
    shading, aligner, alike = Shading.of(anchor), Anchor(anchor, grid), {}
    warps = [aligner.warp_to(cells[0]) for cells in all_cells]
    has_detail = sum(warp is not None for warp in warps) > 1  # the anchor fits itself in any case
    for index, (cells, found) in enumerate(zip(all_cells, warps, strict=True)):
        warp = IN_PLACE if found is None else found
        lighting = Lighting(aligned_with(anchor, cells, warp, grid), shading, grid)
        gain = lighting.exposure(grid.clear_tiles)
        is_same_light = 1 / EXPOSURE_RANGE < gain < EXPOSURE_RANGE and not lighting.second_light(gain)
        is_elsewhere = (found is None and has_detail and not lighting.shares_cells()) or is_out_of_reach(
            corner_moves(warp, grid.size)
        )
        if keep_all or (lighting.shows_the_scene and is_same_light and not is_elsewhere):
            alike[index] = warp, gain
    return alike


def _views(grid: Grid, pictures: Sequence[Picture], only_first_scene: bool) -> list[View]:
    """The pictures at the camera's usual position and exposure."""
    all_cells = [grid.cells_of(picture) for picture in pictures]
    # A clip may open on black, or on a title, so the first sample is not always the one to go by.
    for anchor in all_cells[:FEW] if only_first_scene else [all_cells[len(all_cells) // 2]]:
        alike = _alike(grid, anchor, all_cells, keep_all=not only_first_scene)
        if len(alike) >= min(WITNESSES + 1, len(all_cells)):
            break
    warps, gains = zip(*alike.values(), strict=True)
    moves = np.array([corner_moves(warp, grid.size) for warp in warps])
    usual = np.abs(moves - np.sort(moves, axis=0)[len(moves) // 2]).sum(axis=(1, 2)).argmin()
    back, usual_gain, views = inverse(warps[usual]), sorted(gains)[len(gains) // 2], []
    filler = warped(anchor, back, all_cells[list(alike)[usual]], grid.size)
    for index, (warp, gain) in alike.items():
        warp = snapped(warp @ back, grid)
        cells = in_light_of(filler, aligned_with(filler, all_cells[index], warp, grid), gain / usual_gain)
        views.append(View(pictures[index], enlarged(warp, grid.cell), cells))
    return views


def _where(chosen: Array, cells: Array, others: Array) -> Array:
    """`np.where` for bytes, without its branches."""
    return others ^ ((others ^ cells) * chosen)


def _quantile(planes: Sequence[Array], share: float) -> Array:
    """Cell by cell."""
    return nth_lowest(np.stack(planes), int(share * len(planes)))


def _noise(grid: Grid, distances: Sequence[Array], unreliable: Array | bool = False) -> Array:
    """For each cell a low quantile over the samples, smoothed; where unreliable, the frame's median."""
    quiet = np.minimum(_quantile(distances, QUIET_QUANTILE), U8_MAX // FINE) * np.uint8(FINE)
    level = box_mean(quiet, 2) / np.float32(FINE)
    watched = np.sort(level[~grid.ignored.wholly] if grid.ignored else level[::4, ::4], axis=None)
    usual = (watched[len(watched) // 2] + watched[(len(watched) - 1) // 2]) / 2  # np.median is slow to load
    return np.where(unreliable | (len(distances) < FEW), np.float32(usual), level)


def _sharpened(projection: Array, samples: Sequence[Array]) -> Array:
    """In dense traffic every sample has something in every tile, so the projection has traces of them all.
    The median takes its place in the cells where more of the samples bear that out."""
    median = _quantile(samples, 0.5)

    def misfit(background: Array) -> Array:
        distances = np.stack([colour_distances(cells, background) for cells in samples]).clip(0, ALIKE)
        return box_mean((distances.sum(axis=0, dtype=np.uint16) * FINE // len(samples)).astype(np.uint8), 1)

    return _where(misfit(median) < misfit(projection), median, projection)


def _ground_in(case: Case) -> Array:
    """Where the sample shows ground, and its background an object."""
    is_clear, scene = case.verdict < EVEN, case.scene
    reverse = Case(case.judge, scene.of_picture(case.cells), scene.background)
    return is_clear & (reverse.verdict_on(changed_blocks(case.evidence.contrast * is_clear)) > EVEN)


def _uncovered(judge: Judge, scene: Snapshot, cases: Sequence[Case]) -> Array | None:
    """The background with the objects taken out that it holds, if any. `cases` are the samples against it."""
    totals, counts = np.zeros(scene.background.shape, np.uint16), np.zeros(judge.shape, np.uint16)
    votes = np.zeros(judge.shape, np.uint8)
    for index, (case, shows_ground) in enumerate(zip(cases, judge.map(_ground_in, cases), strict=True)):
        if shows_ground.any():
            # What is not in the first frame has arrived since, so that frame needs no second opinion.
            votes += shows_ground * np.uint8(WITNESSES if index == 0 or len(cases) < FEW else 1)
            usable = dilated(shows_ground, 2 * BLUR) & (case.verdict < EVEN)
            totals += case.cells * usable
            counts += usable
    region = dilated(votes >= WITNESSES, BLUR) & (counts > 0)
    if not region.any():
        return None
    return np.where(region, (totals + counts // 2) // np.maximum(counts, 1), scene.background).astype(
        np.uint8
    )


class EmptyScene:
    """With `only_first_scene`, pictures from after a cut or a light switch are left out."""

    def __init__(
        self, grid: Grid, judge: Judge, pictures: Sequence[Picture], only_first_scene: bool = True
    ) -> None:
        self._grid = grid
        self.views = _views(grid, pictures, only_first_scene)
        step = -(-len(self.views) // MOST_VOTERS)
        self._voters = [view.cells for view in self.views[::step]]
        vote = Memory(self._voters)
        none = np.zeros(grid.shape, np.uint8)
        # Each view is its own nearest, so its second nearest is the nearest other.
        nearest = [nearest_distances(cells, ~cells, vote.tiled, none) for cells in self._voters]
        self._nearest = nearest if len(nearest) > 1 else [none]
        self._busy: Array = none > 0
        self._background = _sharpened(vote.background, self._voters)
        scene = Snapshot(
            vote.background, vote.tiled, self.tolerance(vote.background).limits, Shadows().deepest
        )
        for passes_left in range(PASSES, -1, -1):
            scene = scene.of_picture(self._background)
            cases = [Case(judge, scene, view.cells) for view in self.views]
            if not passes_left or (uncovered := _uncovered(judge, scene, cases[::step])) is None:
                break
            self._background = uncovered
        self.hidden = list(judge.map(lambda case: case.hidden(grid.cell), cases))
        self._contrasts = [case.evidence.contrast for case in cases]
        self._busy = 2 * np.add.reduce(self.hidden, dtype=np.uint16) > len(self.hidden)

    def tolerance(self, background: Array) -> Tolerance:
        return Tolerance(MEAN_NOISE * _noise(self._grid, self._nearest, self._busy), background[0])

    def samples(self, count: int) -> list[Array]:
        """The views' cells with the objects taken out, repeated if there are too few."""
        ground, least = self._background, np.full(self._grid.shape, U8_MAX, np.uint8)
        # The background is a mean, with traces of the objects, so the nearest view fills in for them.
        for view in self.views[:count]:
            distance = colour_distances(view.cells, self._background)
            ground, least = _where(distance < least, view.cells, ground), np.minimum(least, distance)
        cleared = [
            _where(hidden, ground, view.cells)
            for view, hidden in zip(self.views[:count], self.hidden, strict=False)
        ]
        return [cleared[index % len(cleared)] for index in range(count)]

    def weights(self) -> Iterator[Array]:
        """Of each view's cells, in a mean. Where none is clear, those most like the background count."""
        for hidden, contrast in zip(self.hidden, self._contrasts, strict=True):
            yield LAST_RESORT.take(contrast) + ~hidden

    def plate(self) -> Plate:
        plate = Plate(self._grid, self.views[0].picture)
        seen = np.zeros(self._grid.shape, np.float32)
        for view, weight in zip(self.views, self.weights(), strict=True):
            seen += weight
            aligned = warped_picture(view.picture, view.warp, plate.picture)
            plate = plate.blended(aligned, (weight * WHOLE / seen + 0.5).astype(np.uint8))
        return plate
