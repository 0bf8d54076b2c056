"""`sbsdb background`"""

from typing import Any

import click

from sbsdb_cli.cli import options
from sbsdb_cli.cli.execution import execute
from sbsdb_cli.write.paths import PLATE


@click.command(
    cls=options.Command,
    groups={
        "Output": [options.option("--out PATH", "The picture to write: .png, .tif or .jpg.", required=True)],
        "Where to look": options.REGIONS,
        "Running": [*options.RUNNING, options.JSON_SUMMARY],
        **options.READING,
        **options.MANY_INPUTS,
    },
)
@options.inputs_argument
def background(**given: Any) -> int:
    """Make one clean picture of the empty scene.

    It is put together from frames spread over the whole clip, so the scene need never be empty.

    \b
    Example:
      sbsdb background input.avi --out plate.png
    """
    return execute("background", {PLATE: given["out"]}, given)
