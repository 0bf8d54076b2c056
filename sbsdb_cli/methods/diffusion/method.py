"""The default method, frame by frame: register, measure, judge, learn, draw."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sbsdb_cli.core.frames import Array, Extent, Frame, Picture
from sbsdb_cli.methods.diffusion import learn
from sbsdb_cli.methods.diffusion.depth import band_for, is_deep, outgrows
from sbsdb_cli.methods.diffusion.draw.drawing import Drawing
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.case import Case
from sbsdb_cli.methods.diffusion.judge.network import Judge, shipped_weights
from sbsdb_cli.methods.diffusion.model.scene import Scene
from sbsdb_cli.methods.diffusion.parameters import (
    EXPOSURE_RANGE,
    LASTING_SECONDS,
    REVIEW_SECONDS,
    SAMPLE_SECONDS,
    SAMPLES,
)
from sbsdb_cli.methods.diffusion.register.shift import Shift
from sbsdb_cli.methods.diffusion.register.window import Window
from sbsdb_cli.methods.diffusion.tiles import empty_tiles
from sbsdb_cli.settings.options import Settings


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
    _scene: Scene
    _judge: Judge

    def __init__(
        self,
        settings: Settings,
        first: Picture,
        extent: Extent,
        pool: object = None,
        weights: Array | None = None,
    ) -> None:
        """`weights` replace the shipped ones."""
        assert settings.window
        self._settings, self._extent = settings, extent
        self._weights = shipped_weights() if weights is None else weights
        self.memory_needed = (SAMPLES + settings.window + 4) * first.nbytes
        self.notes: list[str] = []
        self._window = Window(settings.window, follows_exposure=not settings.freeze)
        self._review_timer, self._sample_timer = Timer(REVIEW_SECONDS), Timer(SAMPLE_SECONDS)
        self._band_timer = Timer(SAMPLE_SECONDS)
        self._shift, self._shift_since = Shift(), 0.0
        self._last_lit = np.inf

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        pictures = [frame.picture for frame in samples]
        grid = Grid(pictures, self._extent)
        self._judge = Judge(grid.shape, self._weights)
        self._scene = Scene(grid, self._judge, pictures, [frame.picture for frame in reference or ()])

    def process(self, frames: Iterator[Frame]) -> Iterator[Drawing]:
        for frame in frames:
            self._window.push(frame, self._scene)
            if self._window.is_full:
                yield self._step()
        while self._window.views:
            yield self._step()

    def _step(self) -> Drawing:
        """Take in the window's first frame. It is measured, judged and drawn only when that is asked for."""
        time = float(self._window.views[0].frame.time)
        is_blackout = self._is_blackout(time)
        adapts = not (self._settings.freeze or is_blackout)
        if adapts:
            self._follow_levels(time)
            self._follow_camera(time)
            self._follow_light()
        view, scene = self._window.views[0], self._scene
        case = Case(self._judge, scene.snapshot(), view.cells, self._window.ahead)
        drawing = Drawing(view, case, scene.plate, self._settings.sensitivity, is_blackout)
        if adapts and (elapsed := self._review_timer.due(time)):
            self._learn(case, time, elapsed)
        self._window.views.popleft()
        return drawing

    def _is_blackout(self, time: float) -> bool:
        """A few black frames show nothing, and must not wipe out what is known."""
        if not self._window.views[0].lighting.is_black:
            self._last_lit = time
            return False
        self._last_lit = min(self._last_lit, time)
        return time - self._last_lit < LASTING_SECONDS

    def _follow_levels(self, time: float) -> None:
        """A deep recording may leave the grid's band of levels, or come to fill less than half of it."""
        scene, watched = self._scene, self._extent.watched
        if not is_deep(scene.plate.picture):
            return
        pictures = [view.frame.picture for view in islice(self._window.views, 2)]
        has_left = outgrows(pictures[0], scene.grid.band, watched)
        if has_left or self._band_timer.due(time):
            wanted = band_for([*pictures, scene.plate.render(scene.background, 1.0)], watched)
            if has_left or (2 * wanted.width < scene.grid.band.width and len(pictures) > 1):
                scene.rescale(scene.grid.for_band(wanted))
                self._window.realign(scene)

    def _follow_camera(self, time: float) -> None:
        """It may have come to rest a little to one side, or show another scene."""
        views, scene = self._window.views, self._scene
        if not any(view.lighting.shows_the_scene for view in views):
            self._scene = Scene(
                scene.grid, self._judge, [view.frame.picture for view in islice(views, SAMPLES)]
            )
        elif views[0].shift != self._shift:
            self._shift, self._shift_since = views[0].shift, time
            return
        elif any(self._shift) and time - self._shift_since >= LASTING_SECONDS:
            scene.move(self._shift, views[0].frame.picture, views[0].as_filmed)
        else:
            return
        self._window.realign(self._scene)

    def _follow_light(self) -> None:
        scene, gain = self._scene, self._window.views[0].gain
        if not 1 / EXPOSURE_RANGE < gain < EXPOSURE_RANGE:
            scene.relight(gain)
            self._window.realign(scene)

    def _learn(self, case: Case, time: float, elapsed: float) -> None:
        view, scene, hidden = self._window.views[0], self._scene, case.hidden(self._scene.grid.cell)
        scene.visible_tiles, scene.last = empty_tiles(hidden), case.cells
        learn.learn_noise(scene, case, hidden)
        learn.learn_shadows(scene, case, elapsed)
        learn.absorb_resting(scene, self._window, hidden, elapsed, self._settings.absorb_after)
        if ratio := view.lighting.second_light(view.gain):
            scene.relight_part(view.cells, ratio)
            self._window.realign(scene)
        elif self._sample_timer.due(time):
            learn.take_sample(scene, view, case, hidden)
