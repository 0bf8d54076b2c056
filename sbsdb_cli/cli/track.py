"""`sbsdb track`"""

from typing import Any

import click

from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import RECORDINGS, flag, job_command, outputs_of
from sbsdb_cli.filenames.names import STANDARD_STREAM
from sbsdb_cli.settings.options import TRACKS
from sbsdb_cli.write.kinds import SUMMARY

OUTPUTS = outputs_of("track")
JSON = flag("--json", "Print JSON: the summary or, if an output is named, a line about each input.")


@job_command("track", {"Outputs (any of them)": [*OUTPUTS, JSON], TRACKS: []} | RECORDINGS)
def track(**given: Any) -> int:
    """Follow each object, and count and measure.

    An object keeps its number while it touches others, passes behind something, breaks into pieces or rests.

    \b
    Examples:
      sbsdb track road.mp4 --line gate=0,500,1280,500 --crossings crossings.csv --overlay watch.mp4
      sbsdb track mouse.mp4 --count 1 --zone centre=circle:320,240,80 --scale 0.1 --map paths.png
    """
    if given["crossings"] is not None and not given["line"]:
        raise click.UsageError("--crossings needs a --line")
    named = {name: given[name] for output in OUTPUTS if given[name := str(output.name)] is not None}
    if named in ({}, {SUMMARY: STANDARD_STREAM}):
        return execute("track", given | {SUMMARY: None}, SUMMARY)
    return execute("track", given)
