"""The window: the frames just ahead. Its kernel tells which tiles are moving now."""

from collections import deque
from itertools import islice
from typing import NamedTuple

from sbsdb_cli.core.frames import Array, Frame, Picture
from sbsdb_cli.core.sliding import affinities
from sbsdb_cli.imaging.warps import IN_PLACE, corner_moves, enlarged, warped_picture
from sbsdb_cli.methods.diffusion.model.plate import Plate
from sbsdb_cli.methods.diffusion.model.scene import Scene
from sbsdb_cli.methods.diffusion.parameters import WINDOW_EPSILON
from sbsdb_cli.methods.diffusion.register.anchor import aligned_with
from sbsdb_cli.methods.diffusion.register.exposure import Lighting, in_light_of
from sbsdb_cli.methods.diffusion.tiles import tile_distances

AHEAD = 4  # frames, at most; the judge is trained on no more


class View(NamedTuple):
    """A frame, brought to the scene's position and exposure."""

    frame: Frame
    as_filmed: Array
    warp: Array  # from the scene, in cells
    moves: Array  # of the corners, by that
    lighting: Lighting
    gain: float
    cells: Array  # like the background wherever the frame does not show the scene

    def aligned_picture(self, plate: Plate, wanted: Array | None = None) -> Picture:
        """In at least the cells that are set in `wanted`."""
        if self.warp is IN_PLACE:
            return self.frame.picture
        pixels = None if wanted is None else plate.grid.pixels_of(wanted > 0)
        return warped_picture(self.frame.picture, enlarged(self.warp, plate.grid.cell), plate.picture, pixels)


class Window:
    def __init__(self, size: int, follows_exposure: bool) -> None:
        self._size, self._follows_exposure = size, follows_exposure
        self.views: deque[View] = deque()

    @property
    def is_full(self) -> bool:
        return len(self.views) >= self._size

    def first(self, most: int) -> list[View]:
        return list(islice(self.views, most))

    def push(self, frame: Frame, scene: Scene) -> None:
        memory, grid = scene.memory, scene.grid
        as_filmed = grid.cells_in(frame)
        found = scene.anchor.warp_to(as_filmed[0], self.views[-1].warp if self.views else IN_PLACE)
        warp = IN_PLACE if found is None else found
        aligned = aligned_with(memory.background, as_filmed, warp, grid)
        lighting = Lighting(aligned, memory.shading, grid)
        gain = lighting.exposure(scene.visible_tiles) if self._follows_exposure else 1.0
        self.views.append(
            View(
                frame,
                as_filmed,
                warp,
                corner_moves(warp, grid.size),
                lighting,
                gain,
                in_light_of(memory.background, aligned, gain),
            )
        )

    def realign(self, scene: Scene) -> None:
        """Enter the waiting frames again, after the scene has changed under them."""
        waiting, self.views = self.views, deque()
        for view in waiting:
            self.push(view.frame, scene)

    @property
    def ahead(self) -> Array | None:
        """The cells that the judge compares the first frame with."""
        return self.views[min(AHEAD, len(self.views) - 1)].cells if len(self.views) > 1 else None

    def still_tiles(self, scene: Scene) -> Array:
        """Where the first frame has a high degree in the window's kernel. Its row is measured only when asked
        for, and only under objects. Without frames ahead, the one that was last learnt from stands in."""
        first, *others = (view.cells for view in self.views)
        distances = tile_distances(
            first, others or [first if scene.last is None else scene.last], ~scene.visible_tiles
        )
        row = affinities(distances, WINDOW_EPSILON * scene.memory.epsilon)
        return 2 * row.sum(axis=0) >= len(row)
