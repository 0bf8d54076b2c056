"""Which writer serves which output."""

from pathlib import Path

from sbsdb_cli.core.errors import OutputError
from sbsdb_cli.core.frames import ClipInfo
from sbsdb_cli.filenames.suffixes import JPEG_SUFFIXES, LOSSLESS_VIDEO_SUFFIXES, TIFF_SUFFIXES
from sbsdb_cli.write import paths, tables
from sbsdb_cli.write.kinds import COMPRESSED, KINDS
from sbsdb_cli.write.png import PngFolderWriter
from sbsdb_cli.write.video import FASTEST_RATE, VideoWriter
from sbsdb_cli.write.writer import Writer
from sbsdb_cli.write.y4m import Y4mWriter


def check_format(kind: str, name: str, info: ClipInfo) -> None:
    """Refuse a format that cannot hold this input's pixels."""
    suffix = paths.file_suffix(name)
    if not KINDS[kind].has_input_depth:
        return
    if info.first.float_scale and KINDS[kind].has_alpha:
        raise OutputError(f"{name}: cut-outs need 8-bit or 16-bit pixels, not floating-point or signed ones")
    if info.first.float_scale and suffix not in TIFF_SUFFIXES:
        raise OutputError(f"{name}: only a .tif can hold the {kind} of floating-point or signed pixels")
    if info.first.luma.itemsize > 1 and suffix in JPEG_SUFFIXES:
        raise OutputError(f"{name}: JPEG cannot hold 16 bits; name a .png or .tif file")


def slowing(name: str, info: ClipInfo) -> list[str]:
    """A warning, if the format cannot hold this input's rate."""
    if paths.file_suffix(name) not in LOSSLESS_VIDEO_SUFFIXES or info.rate <= FASTEST_RATE:
        return []
    return [f"{name}: it has every frame, but at {FASTEST_RATE} fps, its format's limit; .mov keeps the rate"]


def open_writer(kind: str, path: Path | None, info: ClipInfo, threads: int, layout: tables.Layout) -> Writer:
    """No path means standard output."""
    row, suffix = KINDS[kind], layout.suffix
    if row.table:
        file = path.open("ab" if layout.carries_on else "wb") if path else tables.standard_output()
        return tables.table_writer(kind, file, layout)
    if path is None:
        return Y4mWriter(tables.standard_output(), info)
    if suffix in TIFF_SUFFIXES:
        from sbsdb_cli.write.tiff import TiffStackWriter  # slow to import, and most runs never need it

        return TiffStackWriter(path, row.is_mask or row.has_alpha)
    if kind == COMPRESSED:
        from sbsdb_cli.write.compressed import CompressedWriter

        return CompressedWriter(path, info, threads)
    if row.suffixes and not row.is_video:
        from sbsdb_cli.write.still import StillWriter

        return StillWriter(path)
    if suffix:
        return VideoWriter(path, info, row.is_mask, threads)
    return PngFolderWriter(path, row.is_mask, info.is_live)
