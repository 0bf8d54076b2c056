"""Frames -> background, difference and mask."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from pkgutil import resolve_name
from typing import NamedTuple, Protocol

from sbsdb_cli.core.frames import Extent, Frame, Picture, Sampling
from sbsdb_cli.core.separation import Separation
from sbsdb_cli.methods.sampling import opening, whole_clip
from sbsdb_cli.settings.options import Settings


class Method(Protocol):
    """Opens no file and starts no thread: the pipeline supplies the frames and the pool."""

    memory_needed: int  # bytes, roughly

    @property
    def notes(self) -> list[str]:
        """What the summary should tell the user, once the frames are done."""

    @property
    def warnings(self) -> list[str]: ...

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        """Learn from the frames that its `Entry` asks for, or from as many of a reference. Called once."""

    def prepare(self, frame: Frame) -> None:
        """Do whatever can be done ahead of `process`. It is called on the thread that reads."""

    def process(self, frames: Iterator[Frame]) -> Iterator[Separation]:
        """One for each frame, in order. It may read ahead by its window, or by a second or so."""


class Entry(NamedTuple):
    """What is known of a method before it is imported, which takes as long as decoding its samples."""

    path: str  # of its class, within this package
    sampling: Callable[
        [Settings, Picture, bool], Sampling | None
    ]  # for this first picture, and whether it is live

    def make(self, settings: Settings, first: Picture, extent: Extent, pool: Executor) -> Method:
        """For pictures like `first`."""
        return resolve_name(f"{__name__}.{self.path}")(settings, first, extent, pool)


METHODS = {
    "diffusion": Entry("diffusion.method:DiffusionMethod", opening),
    "paper": Entry(
        "published.paper:PaperMethod",
        lambda settings, first, _: None if settings.window else whole_clip(first),
    ),
    "eigen": Entry("published.eigen:EigenMethod", lambda settings, first, _: whole_clip(first)),
}
