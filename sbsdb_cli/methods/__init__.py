"""Frames -> background, difference and mask."""

from collections.abc import Iterator, Set
from concurrent.futures import Executor
from typing import Protocol

from sbsdb_cli.core.frames import ClipInfo, Frame, Result, Sampling
from sbsdb_cli.core.settings import MethodSettings


class Method(Protocol):
    """Opens no file and starts no thread: the pipeline supplies the frames and the pool."""

    sampling: Sampling | None
    memory_needed: int  # bytes, roughly
    notes: list[str]  # what the summary should tell the user

    def prime(self, samples: Iterator[Frame]) -> None:
        """Learn from the frames that `sampling` asks for. Called once, before `process`."""

    def process(self, frames: Iterator[Frame]) -> Iterator[Result]:
        """One result for each frame, in order. It may read ahead by its window."""


def make_method(settings: MethodSettings, info: ClipInfo, wanted: Set[str], pool: Executor) -> Method:
    """`wanted` names the kinds of picture to compute."""
    from sbsdb_cli.methods.diffusion.method import DiffusionMethod

    return DiffusionMethod(settings, info, wanted)
