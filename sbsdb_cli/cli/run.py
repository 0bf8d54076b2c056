"""`sbsdb run`"""

from typing import Any

import click

from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import JSON_SUMMARY, RECORDINGS, job_command, outputs_of

OUTPUTS = outputs_of("run")


@job_command("run", {"Outputs (any of them)": [*OUTPUTS, JSON_SUMMARY]} | RECORDINGS)
def run(**given: Any) -> int:
    """Find the moving objects in every frame.

    INPUT is a video, a folder or glob of images, a multi-page TIFF, a stream's URL, or - for standard input.
    A folder of videos stands for each of them. A PATH that ends in .mkv, .avi, .mp4 or .mov is a video, .tif
    is a stack, - is a Y4M stream on standard output, and any other is a folder of PNGs.

    \b
    Examples:
      sbsdb run input.avi --window 5 --out masks/
      sbsdb run input.avi --overlay watch.mp4 --objects objects.csv --min-area 50
      sbsdb run cams/*/*.mp4 --out 'masks/{parent}/{stem}/' --jobs 4 --resume
    """
    if all(given[str(output.name)] is None for output in OUTPUTS):
        raise click.UsageError(f"nothing to write: give one of {', '.join(one.opts[0] for one in OUTPUTS)}")
    return execute("run", given)
