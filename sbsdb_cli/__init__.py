"""Separate moving objects from the background in fixed-camera video, by Diffusion Bases."""

from importlib import import_module
from typing import TYPE_CHECKING

from sbsdb_cli.analysis.events import Event
from sbsdb_cli.core.errors import DamagedInputError, InputError, SbsdbError, SettingsError

if TYPE_CHECKING:
    from sbsdb_cli.analysis.objects import Blob
    from sbsdb_cli.analysis.result import Result
    from sbsdb_cli.api import clean_plate, find_events, separate
    from sbsdb_cli.core.bases import diffusion_bases

__all__ = [
    "Blob",
    "DamagedInputError",
    "Event",
    "InputError",
    "Result",
    "SbsdbError",
    "SettingsError",
    "clean_plate",
    "diffusion_bases",
    "find_events",
    "separate",
]
_MODULES = {"Blob": "analysis.objects", "Result": "analysis.result", "diffusion_bases": "core.bases"}


def __getattr__(name: str) -> object:
    # On demand, because NumPy takes longer to import than `sbsdb --help` takes to run.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'api')}"), name)
