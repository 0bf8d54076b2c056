"""One picture of the empty scene."""

from collections.abc import Iterator, Sequence

import numpy as np

from sbsdb_cli.core.frames import PLANE_STEPS, Extent, Frame, Picture
from sbsdb_cli.imaging.warps import enlarged, warped_picture
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.choice import weights_for
from sbsdb_cli.methods.diffusion.judge.network import Judge, shipped_weights
from sbsdb_cli.methods.diffusion.model.priming import EmptyScene
from sbsdb_cli.methods.diffusion.panorama.atlas import longest_atlas
from sbsdb_cli.methods.diffusion.panorama.mosaic import panorama_of
from sbsdb_cli.methods.diffusion.register.travel import course_through


def clean_plate(pictures: Sequence[Picture], extent: Extent) -> Picture:
    """Each pixel's mean over the pictures in which nothing hides it."""
    grid = Grid(pictures, extent)
    scene = EmptyScene(
        grid,
        Judge(grid.shape, shipped_weights(weights_for(pictures, grid))),
        pictures,
        only_first_scene=False,
    )
    totals = [np.zeros(plane.shape) for plane in pictures[0].planes]
    counts = np.zeros(pictures[0].luma.shape, np.float32)
    for view, weight in zip(scene.views, scene.weights(), strict=True):
        shown = grid.pixels_of(weight)
        counts += shown
        aligned = warped_picture(view.picture, view.warp, view.picture)
        for total, plane, step in zip(totals, aligned.planes, PLANE_STEPS, strict=False):
            total += plane * shown[::step, ::step]
    means = (
        np.rint(total / counts[::step, ::step]) for total, step in zip(totals, PLANE_STEPS, strict=False)
    )
    return pictures[0].with_planes(*(mean.astype(pictures[0].luma.dtype) for mean in means))


def panorama(
    samples: Sequence[Frame], frames: Iterator[Frame], extent: Extent, camera: str, most: int
) -> tuple[Picture, list[int]] | None:
    """With the numbers of the up to `most` frames that it is made from. None if the camera stays in place."""
    grid = Grid([frame.picture for frame in samples], extent)
    # The samples spare a fixed camera the reading of every frame.
    if camera == "fixed" or (
        camera == "auto" and not (grid.is_telling and course_through(iter(samples), grid).may_have_left)
    ):
        return None
    atlas = longest_atlas(frames, grid, most, (samples[-1].number - samples[0].number) // most + 1)
    if camera == "auto" and not atlas.has_travelled:
        return None
    poses = np.array([enlarged(page.pose, grid.cell) for page in atlas.pages])
    picture = panorama_of([page.frame.picture for page in atlas.pages], poses, extent.watched)
    return picture, [page.frame.number for page in atlas.pages]
