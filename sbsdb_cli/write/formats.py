"""Which writer serves which output."""

from pathlib import Path

from sbsdb_cli.core.errors import OutputError
from sbsdb_cli.core.frames import ClipInfo
from sbsdb_cli.core.suffixes import LOSSLESS_VIDEO_SUFFIXES, TIFF_SUFFIXES
from sbsdb_cli.write import paths
from sbsdb_cli.write.png import PngFolderWriter
from sbsdb_cli.write.tables import EventsWriter, ObjectsWriter, standard_output
from sbsdb_cli.write.video import FASTEST_RATE, VideoWriter
from sbsdb_cli.write.writer import Writer
from sbsdb_cli.write.y4m import Y4mWriter

AT_INPUT_DEPTH = (paths.BACKGROUND, paths.DIFFERENCE, paths.FOREGROUND, paths.PLATE)


def check_format(kind: str, name: str, info: ClipInfo) -> None:
    """Refuse a format that cannot hold this input's pixels."""
    suffix = paths.file_suffix(name)
    if kind not in AT_INPUT_DEPTH:
        return
    if info.first.float_scale and kind == paths.FOREGROUND:
        raise OutputError(f"{name}: cut-outs need 8-bit or 16-bit pixels, not floating-point or signed ones")
    if info.first.float_scale and suffix not in TIFF_SUFFIXES:
        raise OutputError(f"{name}: only a .tif can hold the {kind} of floating-point or signed pixels")
    if info.first.luma.itemsize > 1 and suffix in paths.JPEG_SUFFIXES:
        raise OutputError(f"{name}: JPEG cannot hold 16 bits; name a .png or .tif file")


def slowing(name: str, info: ClipInfo) -> list[str]:
    """A warning, if the format cannot hold this input's rate."""
    if paths.file_suffix(name) not in LOSSLESS_VIDEO_SUFFIXES or info.rate <= FASTEST_RATE:
        return []
    return [f"{name}: it has every frame, but at {FASTEST_RATE} fps, its format's limit; .mov keeps the rate"]


def open_writer(kind: str, suffix: str, path: Path | None, info: ClipInfo, threads: int) -> Writer:
    """No path means standard output."""
    if kind == paths.OBJECTS:
        return ObjectsWriter(path.open("wb") if path else standard_output(), info.is_live, info.has_files)
    if path is None:
        return Y4mWriter(standard_output(), info)
    if kind == paths.EVENTS:
        return EventsWriter(path.open("wb"), suffix == ".json", info.has_files)
    if suffix in TIFF_SUFFIXES:
        from sbsdb_cli.write.tiff import TiffStackWriter  # slow to import, and most runs never need it

        return TiffStackWriter(path, kind in (paths.MASK, paths.FOREGROUND))
    if kind in (paths.PLATE, paths.PREVIEW):
        from sbsdb_cli.write.still import StillWriter

        return StillWriter(path)
    if suffix:
        return VideoWriter(path, info, kind == paths.MASK, threads)
    return PngFolderWriter(path, kind == paths.MASK, info.is_live)
