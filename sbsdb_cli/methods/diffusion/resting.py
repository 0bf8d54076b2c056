"""A camera at rest, frame by frame: register, measure, judge, learn, draw."""

from collections.abc import Generator

import numpy as np

from sbsdb_cli.core.frames import Extent, Picture
from sbsdb_cli.core.spans import Spans
from sbsdb_cli.imaging.warps import IN_PLACE
from sbsdb_cli.methods.diffusion import learn
from sbsdb_cli.methods.diffusion.depth import band_for, is_deep, outgrows
from sbsdb_cli.methods.diffusion.draw.drawing import Drawing
from sbsdb_cli.methods.diffusion.feed import Feed
from sbsdb_cli.methods.diffusion.judge.case import Case
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.model.scene import Scene
from sbsdb_cli.methods.diffusion.parameters import (
    EXPOSURE_RANGE,
    LASTING_SECONDS,
    REVIEW_SECONDS,
    SAMPLE_SECONDS,
    SAMPLES,
)
from sbsdb_cli.methods.diffusion.register.parameters import LEAST_TRAVEL
from sbsdb_cli.methods.diffusion.register.travel import Course, is_blank, is_out_of_reach, length_of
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


class Rest:
    def __init__(
        self, settings: Settings, extent: Extent, scene: Scene, judge: Judge, may_travel: bool, moved: Spans
    ) -> None:
        assert settings.window
        self._settings, self._extent, self.scene, self._judge = settings, extent, scene, judge
        self._may_travel, self._moved = may_travel, moved
        self._window = Window(settings.window, follows_exposure=not settings.freeze)
        self._review_timer, self._sample_timer = Timer(REVIEW_SECONDS), Timer(SAMPLE_SECONDS)
        self._band_timer, self._last_lit = Timer(SAMPLE_SECONDS), np.inf
        # Without foresight, a scene begins as one picture, which tells nothing of its noise.
        learns_late = settings.window == 1 and not (settings.freeze or settings.reference)
        self._opening: list[Picture] | None = [] if learns_late else None
        self._opening_timer = Timer(REVIEW_SECONDS)
        self._lean: Course | None = None  # for which the view has stayed to one side

    def follow(self, feed: Feed) -> Generator[Drawing, None, list[Picture]]:
        """Ends at a cut, with pictures of the new scene, or without any when the camera sets off."""
        window, is_first = self._window, True
        while True:
            while not window.is_full and feed.has_more():
                window.push(next(feed), self.scene)
            if not window.views:
                return []
            time = float(window.views[0].frame.time)
            is_blackout = self._is_blackout(time)
            adapts = not (self._settings.freeze or is_blackout)
            if adapts:
                self._follow_levels(time)
            is_cut = adapts and self._is_cut()
            has_set_off = self._may_travel and not is_first and self._sets_off()
            if has_set_off or is_cut:
                pictures = [] if has_set_off else [view.frame.picture for view in window.first(SAMPLES)]
                if not is_first:  # or else this frame would be handed back for ever
                    feed.hand_back(view.frame for view in window.views)
                    return pictures
                self.scene = Scene(self.scene.grid, self._judge, pictures)
                window.realign(self.scene)
            is_first = False
            yield self._step(time, adapts, is_blackout)

    def _sets_off(self) -> bool:
        newest, lean = self._window.views[-1], self._lean
        has_set_off = (newest.warp is not IN_PLACE and is_out_of_reach(newest.moves)) or bool(
            lean and lean.seconds >= LASTING_SECONDS and lean.keeps_going
        )
        if not has_set_off or is_blank(newest.as_filmed, self.scene.grid):
            return False
        if lean:
            self._moved.add(lean.first_number, self._window.views[0].frame.number)
        return True

    def _is_cut(self) -> bool:
        return not any(view.lighting.shows_the_scene for view in self._window.views)

    def _step(self, time: float, adapts: bool, is_blackout: bool) -> Drawing:
        """Take in the window's first frame. It is measured, judged and drawn only when that is asked for."""
        if adapts:
            self._prime_late(time)
            self._follow_drift()
            self._follow_light()
        view, scene = self._window.views[0], self.scene
        case = Case(self._judge, scene.snapshot(), view.cells, self._window.ahead)
        drawing = Drawing(view, case, scene.plate, self._settings.sensitivity, is_blackout)
        if adapts and (elapsed := self._review_timer.due(time)):
            self._learn(case, time, elapsed)
        self._window.views.popleft()
        return drawing

    def _prime_late(self, time: float) -> None:
        """Learn the scene again from its first frames, once they have passed."""
        if self._opening is None or not (self._opening_timer.due(time) or not self._opening):
            return
        self._opening.append(self._window.views[0].frame.picture)
        if len(self._opening) == SAMPLES:
            self.scene, self._opening = Scene(self.scene.grid, self._judge, self._opening), None
            self._window.realign(self.scene)

    def _is_blackout(self, time: float) -> bool:
        """A few black frames show nothing, and must not wipe out what is known."""
        if not self._window.views[0].lighting.is_black:
            self._last_lit = time
            return False
        self._last_lit = min(self._last_lit, time)
        return time - self._last_lit < LASTING_SECONDS

    def _follow_levels(self, time: float) -> None:
        """A deep recording may leave the grid's band of levels, or come to fill less than half of it."""
        scene, watched = self.scene, self._extent.watched
        if not is_deep(scene.plate.picture):
            return
        pictures = [view.frame.picture for view in self._window.first(2)]
        has_left = outgrows(pictures[0], scene.grid.band, watched)
        if has_left or self._band_timer.due(time):
            wanted = band_for([*pictures, scene.plate.render(scene.background, 1.0)], watched)
            if has_left or (2 * wanted.width < scene.grid.band.width and len(pictures) > 1):
                scene.rescale(scene.grid.for_band(wanted))
                self._window.realign(scene)

    def _follow_drift(self) -> None:
        """The camera may have been bumped, or may turn very slowly."""
        view, lean = self._window.views[0], self._lean
        if view.warp is IN_PLACE:
            self._lean = None
        elif not lean or lean.comes_back_with(view.moves):
            self._lean = Course(view.frame, view.moves)
        elif lean.seconds < LASTING_SECONDS:
            lean.add(view.frame, view.moves)
        else:
            if length_of(view.moves) > LEAST_TRAVEL:
                is_drift = length_of(view.moves - lean.moves[len(lean.moves) // 2]) > LEAST_TRAVEL / 2
                self._moved.add(lean.first_number, view.frame.number if is_drift else lean.first_number)
            self.scene.move(view.warp, view.frame.picture, view.as_filmed)
            self._window.realign(self.scene)
            self._lean = None

    def _follow_light(self) -> None:
        scene, gain = self.scene, self._window.views[0].gain
        if not 1 / EXPOSURE_RANGE < gain < EXPOSURE_RANGE:
            scene.relight(gain)
            self._window.realign(scene)

    def _learn(self, case: Case, time: float, elapsed: float) -> None:
        view, scene, hidden = self._window.views[0], self.scene, case.hidden(self.scene.grid.cell)
        scene.visible_tiles = empty_tiles(hidden)
        learn.learn_noise(scene, case, hidden)
        learn.learn_shadows(scene, case, elapsed)
        learn.absorb_resting(scene, self._window, hidden, elapsed, self._settings.absorb_after)
        scene.last = case.cells
        if ratio := view.lighting.second_light(view.gain):
            scene.relight_part(view.cells, ratio)
            self._window.realign(scene)
        elif self._sample_timer.due(time):
            learn.take_sample(scene, view, case, hidden)
