"""Frames -> background, difference and mask."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Protocol

from sbsdb_cli.core.frames import Extent, Frame, Picture, Sampling
from sbsdb_cli.core.separation import Separation
from sbsdb_cli.core.settings import EigenSettings, MethodSettings, PaperSettings


class Method(Protocol):
    """Opens no file and starts no thread: the pipeline supplies the frames and the pool."""

    sampling: Sampling | None
    memory_needed: int  # bytes, roughly
    notes: list[str]  # what the summary should tell the user

    def prime(self, samples: Iterator[Frame], reference: Iterator[Frame] | None) -> None:
        """Learn from the frames that `sampling` asks for, or from as many of a reference. Called once."""

    def process(self, frames: Iterator[Frame]) -> Iterator[Separation]:
        """One for each frame, in order. It may read ahead by its window."""


def make_method(settings: MethodSettings, first: Picture, extent: Extent, pool: Executor) -> Method:
    """For pictures like `first`."""
    # Imported here, so that a run pays for one method only, and not before its input is known to open.
    if isinstance(settings, PaperSettings):
        from sbsdb_cli.methods.paper import PaperMethod

        return PaperMethod(settings, first, extent, pool)
    if isinstance(settings, EigenSettings):
        from sbsdb_cli.methods.eigen import EigenMethod

        return EigenMethod(settings, first, extent, pool)
    from sbsdb_cli.methods.diffusion.method import DiffusionMethod

    return DiffusionMethod(settings, first, extent)
