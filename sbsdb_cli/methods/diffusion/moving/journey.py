"""A camera's journey: from setting off until it has come to rest."""

from collections.abc import Generator, Iterator, Sequence

from sbsdb_cli.core.frames import Frame, Picture
from sbsdb_cli.core.spans import Spans
from sbsdb_cli.imaging.warps import IN_PLACE, NO_MOVES, displacement
from sbsdb_cli.methods.diffusion.feed import Feed, is_far_ahead
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.network import Judge
from sbsdb_cli.methods.diffusion.moving.drawing import MovingDrawing
from sbsdb_cli.methods.diffusion.moving.parameters import RESTS
from sbsdb_cli.methods.diffusion.moving.tracker import Shot, Tracker
from sbsdb_cli.methods.diffusion.moving.trail import Trail
from sbsdb_cli.methods.diffusion.register.travel import Course, course_through
from sbsdb_cli.settings.options import Settings


def sets_off(feed: Feed, grid: Grid, patience: int, samples: Sequence[Frame]) -> bool:
    """Whether the camera travels from the next frame on. So many frames in place say that it does not, and
    so do `samples` of a longer time in which it only sways."""
    frames: list[Frame] = []

    def read() -> Iterator[Frame]:
        for frame in feed:
            frames.append(frame)
            yield frame

    def is_enough(course: Course) -> bool:
        is_in_place = course.moves[-1] is NO_MOVES and len(frames) >= patience
        return is_in_place or is_far_ahead(frames[0], frames[-1], len(frames))

    course = course_through(read(), grid, is_enough)
    feed.hand_back(frames)
    if course.has_left or not course.keeps_going or not samples:
        return course.has_left or course.keeps_going
    longer = course_through(iter(samples), grid)
    return longer.may_have_left or longer.keeps_going or longer.seconds < 2 * course.seconds


class Halt:
    """Since when a camera has stayed within some reach."""

    def __init__(self, first: Frame, reach: float, seconds: float) -> None:
        self.since, self.reach, self._seconds, self._warp = first, reach, seconds, IN_PLACE

    def follow(self, shot: Shot, shape: tuple[int, ...]) -> None:
        """A view with nothing to go by counts as still."""
        self._warp = self._warp if shot.step is None else shot.step @ self._warp
        if displacement(self._warp, shape) > self.reach:
            self.since, self._warp = shot.frame, IN_PLACE

    def is_a_rest(self, trail: Trail, shape: tuple[int, ...]) -> bool:
        return trail.shots[0].frame.time - self.since.time >= self._seconds and all(
            displacement(sample.warp @ self._warp, shape) <= self.reach for sample in trail.future()
        )


class Journey:
    def __init__(self, settings: Settings, grid: Grid, judge: Judge, moved: Spans, unjudged: Spans) -> None:
        self._settings, self._grid, self._judge = settings, grid, judge
        self._moved, self._unjudged = moved, unjudged
        self._tracker, self._trail = Tracker(grid), Trail(grid.size)
        self._halts: list[Halt] = []

    def follow(self, feed: Feed) -> Generator[MovingDrawing, None, list[Picture]]:
        """Ends with pictures of the place where the camera rests."""
        shots = self._trail.shots
        while True:
            while not self._sees_enough() and feed.has_more():
                shots.append(self._tracker.follow(next(feed)))
            if not shots:
                return []
            if self._has_come_to_rest() and self._settings.camera == "auto":
                feed.hand_back(shot.frame for shot in shots)
                return [
                    shot.frame.picture
                    for shot in (*list(shots)[::4], *(one.shot for one in self._trail.past))
                ]
            samples = self._trail.samples()
            drawing = MovingDrawing(self._judge, self._grid, shots[0], samples, self._settings.sensitivity)
            if not drawing.is_judged:
                self._unjudged.add(drawing.frame.number, drawing.frame.number)
            yield drawing
            if len(shots) == 1 and feed.has_more():  # the past is carried over by the step to it
                shots.append(self._tracker.follow(next(feed)))
            self._trail.advance()

    def _sees_enough(self) -> bool:
        shots = self._trail.shots
        return bool(shots) and (
            self._settings.window == 1 or is_far_ahead(shots[0].frame, shots[-1].frame, len(shots))
        )

    def _has_come_to_rest(self) -> bool:
        shot, size = self._trail.shots[0], self._grid.size
        self._halts = self._halts or [Halt(shot.frame, *rest) for rest in RESTS]
        was_still_at = self._halts[0].since
        for halt in self._halts:
            halt.follow(shot, size)
        if self._halts[0].since is not was_still_at:
            self._moved.add(was_still_at.number, shot.frame.number)
        return any(halt.is_a_rest(self._trail, size) for halt in self._halts)
