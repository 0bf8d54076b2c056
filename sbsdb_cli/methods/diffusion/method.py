"""The default method. A camera may rest, travel and rest again, and each stretch has its own memory."""

from collections.abc import Iterator
from concurrent.futures import Executor

from sbsdb_cli.core.frames import Array, Extent, Frame, Picture
from sbsdb_cli.core.separation import Separation, lazy
from sbsdb_cli.core.spans import Spans
from sbsdb_cli.methods.diffusion.feed import Feed
from sbsdb_cli.methods.diffusion.grid import Grid
from sbsdb_cli.methods.diffusion.judge.choice import weights_for
from sbsdb_cli.methods.diffusion.judge.network import Judge, shipped_weights
from sbsdb_cli.methods.diffusion.model.scene import Scene
from sbsdb_cli.methods.diffusion.moving.journey import Journey, sets_off
from sbsdb_cli.methods.diffusion.parameters import SAMPLES
from sbsdb_cli.methods.diffusion.resting import Rest
from sbsdb_cli.settings.options import Settings


class DiffusionMethod:
    _grid: Grid

    def __init__(
        self,
        settings: Settings,
        first: Picture,
        extent: Extent,
        pool: Executor | None = None,
        weights: Array | None = None,
    ) -> None:
        """`weights` replace the shipped ones."""
        assert settings.window
        self._settings, self._extent, self._weights = settings, extent, weights
        self._window, self._pool = settings.window, pool
        self.memory_needed = (SAMPLES + settings.window + 4) * first.nbytes
        self._moved, self._unjudged = Spans(), Spans()
        self._rest: Rest | None = None
        self._opening: list[Frame] = []
        self._pictures: list[Picture] = []  # that the next scene is learnt from
        self._reference: list[Picture] = []

    @property
    def notes(self) -> list[str]:
        return [f"the camera moved in {self._moved}"] if self._moved else []

    @property
    def warnings(self) -> list[str]:
        reason = "the camera's motion could not be followed, so no objects are reported there"
        return [f"could not judge {self._unjudged}: {reason}"] if self._unjudged else []

    @lazy
    def _fixed_judge(self) -> Judge:
        return Judge(
            self._grid.shape,
            shipped_weights(self._resting_weights) if self._weights is None else self._weights,
            self._pool,
        )

    @lazy
    def _moving_judge(self) -> Judge:
        return Judge(self._grid.shape, shipped_weights("moving") if self._weights is None else self._weights)

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        self._opening = list(samples)
        self._pictures = [frame.picture for frame in self._opening]
        self._reference = [frame.picture for frame in reference or ()]
        self._grid = Grid(self._pictures, self._extent)
        self._resting_weights = weights_for(self._pictures, self._grid)

    def prepare(self, frame: Frame) -> None:
        rest = self._rest
        if (
            rest and (grid := rest.scene.grid).cell > 1
        ):  # a small frame's cells would triple its size in the queue
            frame.prepared[grid] = grid.cells_of(frame.picture)

    def process(self, frames: Iterator[Frame]) -> Iterator[Separation]:
        settings, feed = self._settings, Feed(frames)
        may_travel = (
            settings.camera == "auto" and self._grid.is_telling and not (settings.freeze or self._reference)
        )
        has_set_off = settings.camera == "moving"
        while feed.has_more():
            if has_set_off or self._sets_off(feed, may_travel):
                self._pictures, self._opening = [], []
                journey = Journey(settings, self._grid, self._moving_judge, self._moved, self._unjudged)
                self._pictures = yield from journey.follow(feed)
                del journey
            if feed.has_more():
                self._rest = Rest(
                    settings, self._extent, self._new_scene(), self._fixed_judge, may_travel, self._moved
                )
                self._pictures = yield from self._rest.follow(feed)
                self._grid, self._rest, has_set_off = self._rest.scene.grid, None, not self._pictures

    def _sets_off(self, feed: Feed, may_travel: bool) -> bool:
        opening, self._opening = self._opening, []
        return may_travel and self._window > 1 and sets_off(feed, self._grid, self._window, opening)

    def _new_scene(self) -> Scene:
        pictures, reference, self._pictures, self._reference = self._pictures, self._reference, [], []
        return Scene(self._grid, self._fixed_judge, pictures, reference)
