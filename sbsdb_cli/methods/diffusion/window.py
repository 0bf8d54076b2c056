"""The window: the frames just ahead. Its kernel tells which tiles are moving now."""

from collections import deque
from typing import NamedTuple

from sbsdb_cli.core.frames import Array, Frame, Picture
from sbsdb_cli.core.sliding import affinities
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.light import Lighting, in_light_of
from sbsdb_cli.methods.diffusion.memory import Memory
from sbsdb_cli.methods.diffusion.plate import Plate
from sbsdb_cli.methods.diffusion.shake import Shift, aligned_with, unshifted_picture
from sbsdb_cli.methods.diffusion.tiles import tile_distances

EPSILON_FACTOR = 6.0  # of the memory's ε: moving means changing much more than the background does
EPSILON_FLOOR = 30.0  # squared levels; a keyframe redraws even a still object
STILL = 0.8  # the least mean affinity of a still tile with the window's other frames


class Entry(NamedTuple):
    """A frame, brought to the background's position and exposure."""

    frame: Frame
    as_filmed: Array
    shift: Shift
    aligned: Array
    lighting: Lighting
    gain: float
    cells: Array

    def aligned_picture(self, plate: Plate) -> Picture:
        return unshifted_picture(self.frame.picture, self.shift.times(plate.grid.cell), plate.picture)


class Window:
    def __init__(self, grid: Grid, size: int, follows_exposure: bool) -> None:
        self._grid, self._follows_exposure = grid, follows_exposure
        self.entries: deque[Entry] = deque()
        self._size, self.has_reference = size, False
        self._cells: deque[Array] = deque(maxlen=size)  # at a clip's end, these outlast their entries

    @property
    def is_full(self) -> bool:
        return len(self.entries) == self._size

    def push(self, frame: Frame, as_filmed: Array, memory: Memory, visible: Array) -> None:
        """`visible` marks the tiles that objects are not known to cover."""
        shift = memory.anchor.shift_of(as_filmed[0])
        aligned = aligned_with(memory.background, as_filmed, shift, self._grid.ignored)
        lighting = Lighting(aligned, memory.shading, self._grid, self.has_reference)
        gain = lighting.exposure(visible) if self._follows_exposure else 1.0
        cells = in_light_of(memory.background, aligned, gain)
        self._cells.append(cells)
        self.entries.append(Entry(frame, as_filmed, shift, aligned, lighting, gain, cells))

    def realign(self, memory: Memory, visible: Array) -> None:
        """Enter the waiting frames again, after the background has changed under them."""
        waiting, self.entries = self.entries, deque()
        self._cells.clear()
        for entry in waiting:
            self.push(entry.frame, entry.as_filmed, memory, visible)

    def rescale(self, grid: Grid, memory: Memory, visible: Array) -> None:
        """Go on with a grid for other levels."""
        self._grid = grid
        self.entries = deque(one._replace(as_filmed=grid.cells_of(one.frame.picture)) for one in self.entries)
        self.realign(memory, visible)

    def still_tiles(self, memory: Memory, wanted: Array | None = None) -> Array:
        """Where the first frame has a high degree in the window's kernel. Its row is measured only when asked
        for, and is right in the wanted tiles only."""
        first = self.entries[0].cells
        distances = tile_distances(first, [cells for cells in self._cells if cells is not first], wanted)
        row = affinities(distances, EPSILON_FACTOR * memory.epsilon + EPSILON_FLOOR)
        return row.sum(axis=0) >= STILL * len(row)
