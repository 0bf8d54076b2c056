"""The panorama's pixels: each is the median of the frames that show it, so what passes through is gone."""

import itertools
from collections.abc import Sequence

import numpy as np

from sbsdb_cli.core.errors import TooLargeError
from sbsdb_cli.core.frames import PLANE_STEPS, Array, Picture
from sbsdb_cli.imaging.warps import draw_warped, enlarged, translation
from sbsdb_cli.methods.diffusion.panorama.surface import Surface
from sbsdb_cli.runtime.limits import MAX_PIXELS, MAX_SIDE

TILE_WIDTH, TILE_HEIGHT = 32, 512  # pixels; so narrow a piece of a cylinder is as good as flat


def _paint_median(planes: Sequence[Array], warps: Array, ignored: Array | None, out: Array) -> None:
    layers = np.full((len(planes), *out.shape), np.iinfo(out.dtype).max, out.dtype)
    counts = np.zeros(out.shape, np.intp)
    for plane, warp, layer in zip(planes, warps, layers, strict=True):
        wanted = np.ones(out.shape, bool)
        if ignored is not None:
            draw_warped(ignored, warp, covered := np.zeros(out.shape, np.uint8))
            wanted = covered == 0
        counts += wanted & ~draw_warped(plane, warp, layer, wanted)
    in_order = np.sort(np.moveaxis(layers, 0, 2).astype(np.uint32, order="C"))  # NumPy sorts bytes slowly
    medians = np.take_along_axis(in_order, np.maximum(counts - 1, 0)[..., None] // 2, axis=2)[..., 0]
    np.copyto(out, medians, "unsafe", where=counts > 0)


def panorama_of(pictures: Sequence[Picture], poses: Array, watched: Array | None) -> Picture:
    """`poses` are in pixels. What no frame shows is black."""
    first = pictures[0]
    surface = Surface(poses, first.luma.shape)
    lows, highs = surface.outlines.min(axis=1), surface.outlines.max(axis=1)
    origin = lows.min(axis=0)
    width, height = (2 * round(side / 2) for side in highs.max(axis=0) - origin + 1)
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise TooLargeError(
            f"the panorama would be past the limit of {MAX_SIDE} pixels a side and "
            f"{MAX_PIXELS // 10**6} megapixels"
        )
    blacks, planes = (first.luma_range()[0], first.neutral, first.neutral), []
    for index, (step, black) in enumerate(zip(PLANE_STEPS[: len(first.planes)], blacks, strict=False)):
        planes.append(plane := np.full((height // step, width // step), black, first.luma.dtype))
        ignored = None if watched is None else ~watched[::step, ::step] * np.uint8(255)
        for top, left in itertools.product(range(0, height, TILE_HEIGHT), range(0, width, TILE_WIDTH)):
            x, y = corner = np.add(origin, (left, top))
            is_near = (highs >= corner) & (lows <= np.add(corner, (TILE_WIDTH, TILE_HEIGHT)))
            if len(near := np.flatnonzero(is_near.all(axis=1))):
                warps = surface.warps_at(x + TILE_WIDTH / 2, y)[near] @ translation(-TILE_WIDTH / 2, 0)
                tile = plane[
                    top // step : (top + TILE_HEIGHT) // step, left // step : (left + TILE_WIDTH) // step
                ]
                _paint_median(
                    [pictures[one].planes[index] for one in near.tolist()],
                    enlarged(warps, 1 / step),
                    ignored,
                    tile,
                )
    return first.with_planes(*planes)
