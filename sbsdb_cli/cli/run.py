"""`sbsdb run`"""

from typing import Any

import click

from sbsdb_cli.cli import options
from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import option
from sbsdb_cli.write import paths

OUTPUTS = [
    option("--out PATH", "Masks: 255 on objects, 0 elsewhere."),
    option("--objects FILE", "A CSV row for each object in each frame; - is standard output."),
    option("--overlay PATH", "The clip with its objects tinted and boxed; browsers play an .mp4."),
    option("--foreground PATH", "The objects, cut out with alpha."),
    option("--background PATH", "The background of each frame."),
    option("--difference PATH", "Each frame's distance from its background, in grey."),
]
KINDS = paths.MASK, paths.OBJECTS, paths.OVERLAY, paths.FOREGROUND, paths.BACKGROUND, paths.DIFFERENCE


@click.command(
    cls=options.Command,
    groups={
        "Outputs (any of them)": OUTPUTS,
        **options.WHAT_TO_FIND,
        "Running": [*options.RUNNING, options.JSON_SUMMARY],
        **options.READING,
        **options.MANY_INPUTS,
        **options.METHODS,
    },
)
@options.inputs_argument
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
    outputs = {kind: given[str(output.name)] for kind, output in zip(KINDS, OUTPUTS, strict=True)}
    if all(path is None for path in outputs.values()):
        raise click.UsageError(f"nothing to write: give one of {', '.join(one.opts[0] for one in OUTPUTS)}")
    return execute("run", outputs, given)
