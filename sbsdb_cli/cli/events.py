"""`sbsdb events`"""

from typing import Any

import click

from sbsdb_cli.cli import options
from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import option
from sbsdb_cli.core.names import STANDARD_STREAM
from sbsdb_cli.core.settings import EventSettings
from sbsdb_cli.write.paths import CLIPS, EVENTS


@click.command(
    cls=options.Command,
    groups={
        "Events": [
            *options.EVENT_RULES,
            option("--clips PATH", "Cut each event, with its sound, into this folder."),
            option("--pad SECONDS", "What a clip shows before and after its event.", EventSettings.pad),
            option("--out PATH", "Write the events to a .csv or .json file.", "standard output"),
            option("--json", "Print JSON: the events or, with --out, a line about each input."),
        ],
        **options.WHAT_TO_FIND,
        "Running": options.RUNNING,
        **options.READING,
        **options.MANY_INPUTS,
        **options.METHODS,
    },
)
@options.inputs_argument
def events(**given: Any) -> int:
    """List when something moved, as CSV.

    An object that has come to rest does not keep an event open.

    \b
    Examples:
      sbsdb events input.avi --min-area 200 --clips clips/
      sbsdb events night/*.mp4 --exclude 0,0,320,40 > events.csv
    """
    table = None if given["out"] == STANDARD_STREAM else given["out"]
    return execute("events", {EVENTS: table, CLIPS: given["clips"]}, given)
