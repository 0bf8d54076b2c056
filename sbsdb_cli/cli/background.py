"""`sbsdb background`"""

from typing import Any

from sbsdb_cli.cli.execution import execute
from sbsdb_cli.cli.options import JSON_SUMMARY, job_command, outputs_of
from sbsdb_cli.settings.options import OUTPUT


@job_command("background", {OUTPUT: [*outputs_of("background", required=True), JSON_SUMMARY]})
def background(**given: Any) -> int:
    """Make one clean picture of the empty scene.

    It is put together from frames spread over the whole clip, so the scene need never be empty.
    If the camera travels, it is a panorama.

    \b
    Example:
      sbsdb background input.avi --out plate.png
    """
    return execute("background", given)
