"""`sbsdb preview`"""

from typing import Any

import click

from sbsdb_cli.cli import options
from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import option
from sbsdb_cli.write.paths import PREVIEW


@click.command(
    cls=options.Command,
    groups={
        "Output": [
            option("--out PATH", "The picture to write: .png or .jpg.", required=True),
            option("--at FRAME|TIME", "The frame to show.", "the one with the most motion"),
        ],
        **options.WHAT_TO_FIND,
        "Events": options.EVENT_RULES,
        "Running": [*options.RUNNING, options.JSON_SUMMARY],
        **options.READING,
        **options.MANY_INPUTS,
        **options.METHODS,
    },
)
@options.inputs_argument
def preview(**given: Any) -> int:
    """Draw one picture that shows what the settings do.

    It has a frame with the regions and pixel coordinates, that frame's background, difference and mask, and
    when and where things happened in the clip.

    \b
    Example:
      sbsdb preview input.avi --out preview.png --at 4.8s --roi 0,100,256,120
    """
    return execute("preview", {PREVIEW: given["out"]}, given)
