"""`sbsdb background`"""

from fractions import Fraction

import click

from sbsdb_cli.cli.options import input_options
from sbsdb_cli.cli.report import progress, summarise
from sbsdb_cli.core.settings import Position, ReadSettings


@click.command()
@click.argument("source", metavar="INPUT")
@click.option("--out", metavar="FILE", required=True, help="The picture to write: .png, .tif or .jpg.")
@input_options
def background(
    source: str,
    out: str,
    start: Position | None,
    end: Position | None,
    fps: Fraction | None,
    overwrite: bool,
    allow_damaged: bool,
) -> None:
    """Make one clean picture of the empty scene.

    It is put together from frames spread over the whole clip, so the scene need never be empty.

    \b
    Example:
      sbsdb background input.avi --out plate.png
    """
    reading = ReadSettings(start, end, fps)

    from sbsdb_cli import pipeline  # late, so that --help and usage errors need no NumPy

    with progress() as on_frame:
        summary = pipeline.make_plate(
            pipeline.Job(source, {"plate": out}, reading, overwrite, allow_damaged), on_frame
        )
    summarise(summary)
