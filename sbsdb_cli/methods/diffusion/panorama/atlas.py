"""A bounded choice of frames, each with its place in the scene."""

from collections.abc import Iterable
from typing import NamedTuple

from sbsdb_cli.core.errors import TooLargeError
from sbsdb_cli.core.frames import Array, Frame
from sbsdb_cli.imaging.warps import IN_PLACE, corner_moves, inverse
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.moving.parameters import LEAST_OVERLAP
from sbsdb_cli.methods.diffusion.moving.tracker import ALIGNABLE, Shot, Tracker, overlap_of
from sbsdb_cli.methods.diffusion.register.alignment import Details, finely_aligned
from sbsdb_cli.methods.diffusion.register.travel import is_out_of_reach

NEW_GROUND = 0.93  # of overlap with the last frame that was kept; so a place is seen by about 14 of them


class Page(NamedTuple):
    frame: Frame
    details: Details
    pose: Array  # from the first frame, in cells


class Atlas:
    """Of frames that follow on from each other."""

    def __init__(self, grid: Grid, most: int, spacing: int) -> None:
        """It keeps a frame every `spacing` frames, and more often while the view changes."""
        self._grid, self._most, self._spacing = grid, most, spacing
        self.pages: list[Page] = []
        self.pose = IN_PLACE  # of the newest frame

    def _overlap(self, one: Array, other: Array) -> float:
        return overlap_of(other @ inverse(one), self._grid.size)

    def add(self, shot: Shot) -> None:
        if self.pages and shot.step is not None:
            self.pose, last = shot.step @ self.pose, self.pages[-1]
            is_soon = shot.frame.number - last.frame.number < self._spacing
            if not shot.is_placed or (is_soon and self._overlap(last.pose, self.pose) > NEW_GROUND):
                return
        details = Details(shot.cells[0].copy(), self._grid)
        # Going by the oldest view of this place undoes whatever error has added up since.
        if known := next(
            (page for page in self.pages if self._overlap(page.pose, self.pose) > ALIGNABLE), None
        ):
            fit = finely_aligned(known.details, details, self.pose @ inverse(known.pose))
            self.pose = fit.warp @ known.pose if fit.holds else self.pose
        self.pages.append(Page(shot.frame, details, self.pose))
        if len(self.pages) > self._most:
            self._thin_out()

    def _thin_out(self) -> None:
        """Drop the frame whose neighbours have most in common."""
        overlaps = [
            self._overlap(one.pose, other.pose)
            for one, other in zip(self.pages, self.pages[2:], strict=False)
        ]
        if max(overlaps) < LEAST_OVERLAP:
            raise TooLargeError("the camera travels too far for one panorama")
        del self.pages[1 + overlaps.index(max(overlaps))]

    @property
    def has_travelled(self) -> bool:
        return any(is_out_of_reach(corner_moves(page.pose, self._grid.size)) for page in self.pages)

    @property
    def length(self) -> int:
        return self.pages[-1].frame.number - self.pages[0].frame.number + 1 if self.pages else 0


def longest_atlas(frames: Iterable[Frame], grid: Grid, most: int, spacing: int) -> Atlas:
    """Of the longest stretch without a cut."""
    longest = atlas = Atlas(grid, most, spacing)
    for shot in map(Tracker(grid).follow, frames):
        atlas = Atlas(grid, most, spacing) if shot.step is None else atlas
        atlas.add(shot)
        longest = atlas if atlas.length > longest.length else longest
    return longest
