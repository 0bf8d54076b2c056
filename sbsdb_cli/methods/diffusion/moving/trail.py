"""The frames round the present one, from which its samples are chosen."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.warps import IN_PLACE, inverse
from sbsdb_cli.methods.diffusion.moving.parameters import (
    BEHIND_SECONDS,
    FAR_SAMPLES,
    LEAST_OVERLAP,
    NEAR_FRAMES,
)
from sbsdb_cli.methods.diffusion.moving.tracker import Shot, overlap_of


class Sample(NamedTuple):
    shot: Shot
    warp: Array  # from the present frame


class Samples(NamedTuple):
    far: list[Sample]
    ahead: Sample | None
    behind: Sample | None


def _spread(samples: Sequence[Sample], count: int) -> list[Sample]:
    """The last is always among them."""
    count = min(count, len(samples))
    return [samples[(index + 1) * len(samples) // count - 1] for index in range(count)]


class Trail:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self.shots: deque[Shot] = deque()  # the present one, and those ahead
        self.past: list[Sample] = []  # the newest first: the last few frames, then older ones evenly spread

    def future(self) -> list[Sample]:
        samples, warp = [], IN_PLACE
        for shot in list(self.shots)[1:]:
            if shot.step is None:
                break
            warp = shot.step @ warp
            samples += [Sample(shot, warp)] * shot.is_placed
        return samples

    def _overlapping(self, samples: list[Sample]) -> list[Sample]:
        count = len(samples)
        while count > 1 and overlap_of(samples[count - 1].warp, self._shape) < LEAST_OVERLAP:
            count -= 1 + count // 8
        return samples[:count]

    def samples(self) -> Samples:
        sides = self._overlapping(self.future()), self.past
        ahead, behind = (side[:NEAR_FRAMES][-1] if side else None for side in sides)
        later, earlier = (side[NEAR_FRAMES:] for side in sides)
        far = _spread(later, FAR_SAMPLES - min(len(earlier), FAR_SAMPLES // 2))
        far += _spread(earlier, FAR_SAMPLES - len(far))
        nearest = [sample for side in sides for sample in side[:NEAR_FRAMES][:-1]]
        return Samples(far if len(far) > 1 else far + nearest, ahead, behind)

    def advance(self) -> None:
        left = self.shots.popleft()
        if not self.shots or (step := self.shots[0].step) is None:
            self.past = []
            return
        back, now = inverse(step), self.shots[0].frame.time
        past = [
            Sample(shot, warp @ back) for shot, warp in [Sample(left, IN_PLACE)] * left.is_placed + self.past
        ]
        if len(past) > NEAR_FRAMES + FAR_SAMPLES:
            numbers = [sample.shot.frame.number for sample in past]
            if now - past[-1].shot.frame.time > BEHIND_SECONDS:
                del past[-1]
            else:
                del past[
                    min(range(NEAR_FRAMES, len(past) - 1), key=lambda i: numbers[i - 1] - numbers[i + 1])
                ]
        self.past = self._overlapping(past)
