"""The default method, frame by frame."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from sbsdb_cli.core.frames import Array, Extent, Frame, Picture, Sampling
from sbsdb_cli.core.separation import Separation
from sbsdb_cli.core.settings import DiffusionSettings
from sbsdb_cli.methods.diffusion.depth import band_for, is_deep, outgrows
from sbsdb_cli.methods.diffusion.drawing import Drawing
from sbsdb_cli.methods.diffusion.evidence import Evidence
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.priming import shows_same_scene
from sbsdb_cli.methods.diffusion.relighting import Relighting
from sbsdb_cli.methods.diffusion.resting import Resting
from sbsdb_cli.methods.diffusion.restless import Restless
from sbsdb_cli.methods.diffusion.scene import Scene
from sbsdb_cli.methods.diffusion.segmentation import Objects
from sbsdb_cli.methods.diffusion.shake import Shift, unshifted
from sbsdb_cli.methods.diffusion.tiles import empty_tiles, repeated
from sbsdb_cli.methods.diffusion.window import Entry, Window
from sbsdb_cli.methods.sampling import SAMPLES, opening

SAMPLE_SECONDS = 0.64  # between samples, so the memory spans 13 s
REVIEW_SECONDS = 0.2  # between updates of the noise, the shadows and the resting objects
CUT_SHARE = 0.3  # of the frame; objects cannot arrive in so many at once and be still
BLACKOUT_SECONDS = 3.0  # darkness that lasts longer is the scene's new light
SLACK_BAND = 0.4  # a deep recording that needs less than this share of the grid's levels gets a new band
MOVED_SECONDS = 2.0  # a shift that lasts this long is the camera's new position


class Timer:
    def __init__(self, period: float) -> None:
        self._period = period
        self._last: float | None = None

    def due(self, time: float) -> float:
        """The seconds since it was last due, or 0 if they are less than its period."""
        if self._last is None:
            self._last = time
        elapsed = time - self._last
        if elapsed < self._period * 0.99:
            return 0.0
        self._last = time
        return elapsed


class DiffusionMethod:
    _grid: Grid
    _scene: Scene
    _window: Window

    def __init__(self, settings: DiffusionSettings, first: Picture, extent: Extent) -> None:
        self._settings, self._extent = settings, extent
        self.sampling: Sampling | None = opening(settings)
        self.memory_needed = (SAMPLES + settings.window + 4) * first.nbytes
        self.notes: list[str] = []
        self._sample_timer, self._review_timer = Timer(SAMPLE_SECONDS), Timer(REVIEW_SECONDS)
        self._band_timer = Timer(SAMPLE_SECONDS)
        self._shift, self._shift_since = Shift(), 0.0
        self._last_lit, self._is_first = np.inf, True

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        pictures = [frame.picture for frame in samples]
        self._grid = Grid(pictures, self._extent)
        self._window = Window(self._grid, self._settings.window, follows_exposure=not self._settings.freeze)
        self._start_scene(pictures, [frame.picture for frame in reference or ()])

    def _start_scene(self, pictures: Sequence[Picture], reference: Sequence[Picture] = ()) -> None:
        self._scene, self._window.has_reference = Scene(self._grid, pictures, reference), bool(reference)
        self._resting = Resting(self._grid.shape, self._settings.absorb_after)
        self._restless = Restless(self._grid.shape)
        self._visible: Array = np.ones_like(self._grid.clear_tiles)
        self._relighting = Relighting()

    def process(self, frames: Iterator[Frame]) -> Iterator[Separation]:
        for frame in frames:
            self._window.push(frame, self._grid.cells_of(frame.picture), self._scene.memory, self._visible)
            if self._window.is_full:
                yield self._step()
        while self._window.entries:
            yield self._step()

    def _step(self) -> Separation:
        """Take in the window's first frame."""
        time = float(self._window.entries[0].frame.time)
        is_blackout = self._is_blackout(time)
        adapts = not (self._settings.freeze or is_blackout)
        if adapts:
            self._follow_levels(time)
            if self._is_first and self._window.has_reference:  # its objects are no sudden change
                self._visible = self._examine()[2].visible_tiles
            self._follow_camera(time)
            self._follow_light(time)
        entry, evidence, objects = self._examine()
        if adapts and self._is_cut(objects):
            self._start_scene([waiting.frame.picture for waiting in self._window.entries][:SAMPLES])
            self._realign()
            entry, evidence, objects = self._examine()
        sensitivity = self._settings.sensitivity
        if is_blackout:
            objects = reported = Objects.none(self._grid.shape)
        else:
            reported = (
                objects if sensitivity == 1 else self._scene.objects_at(sensitivity, entry.cells, evidence)
            )
            self._visible = objects.visible_tiles
        drawing = Drawing(entry, evidence.distance, reported, self._scene.snapshot(), sensitivity)
        if adapts:
            self._learn(entry, evidence, objects, time)
        self._window.entries.popleft()
        self._is_first = False
        return drawing

    def _still_tiles(self, wanted: Array | None = None) -> Array:
        return self._window.still_tiles(self._scene.memory, wanted)

    def _is_blackout(self, time: float) -> bool:
        """A few black frames show nothing, and must not wipe out what is known."""
        if not self._window.entries[0].lighting.is_black:
            self._last_lit = time
            return False
        self._last_lit = min(self._last_lit, time)
        return time - self._last_lit < BLACKOUT_SECONDS

    def _examine(self) -> tuple[Entry, Evidence, Objects]:
        entry = self._window.entries[0]
        evidence = self._scene.measure(entry.cells)
        return entry, evidence, self._scene.objects_in(entry.cells, evidence)

    def _realign(self) -> None:
        self._window.realign(self._scene.memory, self._visible)

    def _follow_levels(self, time: float) -> None:
        """A deep recording may leave the grid's band of levels, or come to fill only a little of it."""
        pictures = [entry.frame.picture for entry in islice(self._window.entries, 2)]
        if not is_deep(pictures[0]):
            return
        band, watched = self._grid.band, self._extent.watched
        has_left = outgrows(pictures[0], band, watched)
        if has_left or self._band_timer.due(time):
            wanted = band_for([*pictures, self._scene.plate.render(self._scene.background, 1.0)], watched)
            if has_left or (wanted.width < SLACK_BAND * band.width and len(pictures) > 1):
                self._grid = self._grid.for_band(wanted)
                self._scene.rescale(self._grid)
                self._window.rescale(self._grid, self._scene.memory, self._visible)

    def _follow_camera(self, time: float) -> None:
        entry = self._window.entries[0]
        if entry.shift != self._shift:
            self._shift, self._shift_since = entry.shift, time
        elif any(entry.shift) and time - self._shift_since >= MOVED_SECONDS:
            self._scene.move(entry.shift, entry.frame.picture, entry.as_filmed)
            self._resting.seconds = unshifted(self._resting.seconds, entry.shift.times(-1))
            self._realign()

    def _follow_light(self, time: float) -> None:
        entry = self._window.entries[0]
        if change := self._relighting.follow(entry, self._still_tiles, self._visible, time):
            self._scene.adopt(entry.aligned_picture(self._scene.plate), *change)
            self._realign()

    def _is_cut(self, objects: Objects) -> bool:
        least = CUT_SHARE * self._grid.frame_tiles
        if np.count_nonzero(self._visible > objects.visible_tiles) <= least:
            return False
        # What is in the first frame did not arrive there, and the user's reference is not given up lightly.
        is_doubtful = self._is_first or self._window.has_reference
        if is_doubtful and shows_same_scene(self._window.entries[0].lighting, self._scene.memory.shading):
            return False
        arrived = ~empty_tiles(objects.found) & self._visible & self._still_tiles()
        return bool(np.count_nonzero(arrived) > least)

    def _learn(self, entry: Entry, evidence: Evidence, objects: Objects, time: float) -> None:
        scene = self._scene
        if elapsed := self._review_timer.due(time):
            still = self._still_tiles(~self._visible)
            self._restless.review(entry.lighting, entry.gain, ~still & ~self._visible, elapsed)
            scene.learn_variation(entry.cells, evidence, self._restless.unhide(objects.hidden), elapsed)
            region = self._resting.review(objects, repeated(still), entry.cells, scene.background, elapsed)
            if region is not None:
                background = np.where(region, entry.cells, scene.background)
                scene.adopt(entry.aligned_picture(scene.plate), background, region)
        if self._sample_timer.due(time):
            hidden = self._restless.unhide(objects.hidden)
            scene.remember(entry.aligned_picture(scene.plate), entry.cells, evidence, hidden)
