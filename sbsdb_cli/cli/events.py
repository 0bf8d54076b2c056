"""`sbsdb events`"""

from typing import Any

from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import RECORDINGS, flag, job_command, outputs_of
from sbsdb_cli.filenames.names import STANDARD_STREAM
from sbsdb_cli.settings.options import EVENTS

JSON = flag("--json", "Print JSON: the events or, with --out, a line about each input.")


@job_command("events", {EVENTS: [*outputs_of("events"), JSON]} | RECORDINGS)
def events(**given: Any) -> int:
    """List when something moved, as CSV.

    An object that has come to rest does not keep an event open.

    \b
    Examples:
      sbsdb events input.avi --min-area 200 --clips clips/
      sbsdb events night/*.mp4 --exclude 0,0,320,40 > events.csv
      sbsdb events night/*.mp4 --join --clock 'cam_%Y%m%d_%H%M%S' --report report/ --reel night.mp4
    """
    if given["out"] in (None, STANDARD_STREAM):
        return execute("events", given | {"out": None}, "events")
    return execute("events", given)
