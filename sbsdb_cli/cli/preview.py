"""`sbsdb preview`"""

from typing import Any

from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import JSON_SUMMARY, job_command, outputs_of
from sbsdb_cli.settings.options import EVENTS, OUTPUT, TRACKS


@job_command(
    "preview", {OUTPUT: [*outputs_of("preview", required=True), JSON_SUMMARY], EVENTS: [], TRACKS: []}
)
def preview(**given: Any) -> int:
    """Draw one picture that shows what the settings do.

    It has a frame with the regions, lines, zones and pixel coordinates, that frame's background, difference
    and mask, and when and where things happened in the clip.

    \b
    Example:
      sbsdb preview input.avi --out preview.png --at 4.8s --roi 0,100,256,120
    """
    return execute("preview", given)
