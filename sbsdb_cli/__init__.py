"""Separate moving objects from the background in fixed-camera video, by Diffusion Bases."""

from typing import TYPE_CHECKING

from sbsdb_cli.core.errors import SbsdbError

if TYPE_CHECKING:
    from sbsdb_cli.core.bases import diffusion_bases

__all__ = ["SbsdbError", "diffusion_bases"]


def __getattr__(name: str) -> object:
    # On demand, because NumPy takes longer to import than `sbsdb --help` takes to run.
    if name != "diffusion_bases":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sbsdb_cli.core.bases import diffusion_bases

    return diffusion_bases
