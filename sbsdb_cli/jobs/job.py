"""What is asked of a job, and what it tells. Plain data, so that both can travel between processes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Event as Flag
from typing import Literal

from sbsdb_cli.core.calendar import Listed
from sbsdb_cli.filenames.names import Input
from sbsdb_cli.settings.options import Settings

Task = Literal["run", "background", "events", "track", "preview"]


@dataclass(frozen=True)
class Job:
    task: Task
    input: Input
    outputs: Mapping[str, str]  # kind -> path; for clips, the start of their paths
    settings: Settings = field(default_factory=Settings)
    overwrite: bool = False
    allow_damaged: bool = False
    resume: bool = False
    append: bool = False
    threads: int = 0  # 0 is all that the process may use
    cards: str = ""  # the start of the paths of its files for a report


@dataclass(frozen=True)
class Summary:
    status: Literal["done", "skipped", "failed"]
    frames: int | None = None
    width: int | None = None
    height: int | None = None
    seconds: float | None = None
    outputs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    fps: float | None = None  # the rate that was used
    objects: int | None = None  # summed over the frames
    events: int | None = None
    tracks: int | None = None
    crossings: dict[str, dict[str, int]] | None = None  # by line and direction
    input_bytes: int | None = None  # like the next, only with --compressed
    compressed_bytes: int | None = None


@dataclass(frozen=True)
class Observer:
    """Follows a job from within its process."""

    on_frame: Callable[[int | None], None] = lambda expected: None  # with the number of frames expected
    on_row: Callable[[Listed], None] = lambda row: None  # of the table that may be printed
    on_message: Callable[[str], None] = lambda message: None
    on_warning: Callable[[str], None] = lambda warning: None  # that cannot wait for the summary
    stop: Flag = field(default_factory=Flag)  # set it to end a live input
