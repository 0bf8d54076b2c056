"""`sbsdb eval`"""

import json

import click

from sbsdb_cli.cli.options import Command, flag
from sbsdb_cli.cli.report import check_standard_output

TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f_measure": "F-measure",
    "specificity": "Specificity",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "pwc": "Wrong pixels, %",
    "frames": "Frames scored",
    "tp": "True positives",
    "fp": "False positives",
    "fn": "False negatives",
    "tn": "True negatives",
}


@click.command(
    "eval", cls=Command, groups={"Output": [flag("--json", "Print one JSON object instead of a table.")]}
)
@click.argument("masks")
@click.argument("truth")
def evaluate(masks: str, truth: str, **given: bool) -> None:
    """Score masks against labels, by the CDnet protocol.

    MASKS and TRUTH are folders or videos. In TRUTH, 255 is foreground, 0 and 50 are background, and 85 and
    170 are ignored. Files pair by the last digits in their names, and a video's frames by position.

    \b
    Example:
      sbsdb eval masks/ highway/groundtruth/
    """
    check_standard_output()
    from sbsdb_cli import evaluation  # late, so that --help and usage errors need no NumPy

    figures = evaluation.evaluate(masks, truth).figures()
    if given["json"]:
        click.echo(json.dumps(figures))
        return
    for name, value in figures.items():
        text = "undefined" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)
        click.echo(f"{TITLES[name]:<20}{text:>12}")
