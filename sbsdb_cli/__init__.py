"""Separate moving objects from the background in video, by Diffusion Bases."""

# Nothing is imported here: the command must be able to handle Ctrl-C before anything slow is loaded.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sbsdb_cli.analysis.events import Event
    from sbsdb_cli.analysis.objects import Blob
    from sbsdb_cli.analysis.result import Result
    from sbsdb_cli.analysis.tracks import Track
    from sbsdb_cli.api import clean_plate, find_events, find_tracks, separate
    from sbsdb_cli.core.bases import diffusion_bases
    from sbsdb_cli.core.errors import DamagedInputError, InputError, SbsdbError, SettingsError
    from sbsdb_cli.subtractor import Subtractor

__all__ = [
    "Blob",
    "DamagedInputError",
    "Event",
    "InputError",
    "Result",
    "SbsdbError",
    "SettingsError",
    "Subtractor",
    "Track",
    "clean_plate",
    "diffusion_bases",
    "find_events",
    "find_tracks",
    "separate",
]
_MODULES = {
    "Blob": "analysis.objects",
    "Event": "analysis.events",
    "Result": "analysis.result",
    "Subtractor": "subtractor",
    "Track": "analysis.tracks",
    "diffusion_bases": "core.bases",
    **{name: "core.errors" for name in __all__ if name.endswith("Error")},
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'api')}"), name)
