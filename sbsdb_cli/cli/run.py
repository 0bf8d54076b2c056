"""`sbsdb run`"""

import math
from dataclasses import fields
from fractions import Fraction
from typing import Any

import click
from click.core import ParameterSource

from sbsdb_cli.cli.options import BLOCKS, input_options, number_or
from sbsdb_cli.cli.report import progress, summarise
from sbsdb_cli.core.settings import (
    BASES,
    METHOD_SETTINGS,
    POLARITIES,
    DiffusionSettings,
    EigenSettings,
    MethodSettings,
    PaperSettings,
    Position,
    ReadSettings,
)


def _method_settings(method: str, options: dict[str, Any]) -> MethodSettings:
    """From the options that were given; one that the method cannot honour is refused."""
    context = click.get_current_context()
    given = {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    known = {field.name for field in fields(METHOD_SETTINGS[method])}
    for option in context.command.params:
        if option.name in given and option.name not in known:
            raise click.UsageError(f"{option.opts[0]} does not apply to --method {method}")
    return METHOD_SETTINGS[method](**given)


@click.command(context_settings={"show_default": True})
@click.argument("source", metavar="INPUT")
@click.option("--out", metavar="PATH", help="Masks: 255 on objects, 0 elsewhere.")
@click.option("--background", metavar="PATH", help="The background of each frame.")
@click.option("--difference", metavar="PATH", help="Each frame's distance from its background, in grey.")
@click.option(
    "--method",
    type=click.Choice(list(METHOD_SETTINGS)),
    default=DiffusionSettings.method,
    help="See docs/methods.md.",
)
@click.option(
    "--window",
    type=number_or("all", None, int),
    default=DiffusionSettings.window,
    help="Frames in the sliding window; 'all' is the paper's off-line form.",
)
@click.option("--reference", metavar="FILE", help="Learn the background from this picture or clip.")
@click.option("--freeze", is_flag=True, help="Do not adapt the background once it is learnt.")
@click.option(
    "--sensitivity",
    type=float,
    default=DiffusionSettings.sensitivity,
    help="diffusion: higher finds fainter objects, and raises more false alarms.",
)
@click.option(
    "--absorb-after",
    type=number_or("never", math.inf, float),
    default=DiffusionSettings.absorb_after,
    help="diffusion: seconds until a stopped object becomes background.",
)
@click.option(
    "--blocks",
    type=BLOCKS,
    default="x".join(map(str, PaperSettings.blocks)),
    help="paper: blocks across and down, run in parallel.",
)
@click.option(
    "--overlap", type=int, default=PaperSettings.overlap, help="paper: pixels that neighbouring blocks share."
)
@click.option(
    "--epsilon",
    type=number_or("auto", None, float),
    default="auto",
    help="paper: the kernel's scale, in squared grey levels summed over the frame.",
)
@click.option(
    "--basis",
    type=click.Choice(BASES),
    default=PaperSettings.basis,
    help="paper: the eigenvectors to project on.",
)
@click.option(
    "--no-stretch",
    "stretch",
    flag_value=False,
    default=PaperSettings.stretch,
    show_default=False,
    help="paper: do not stretch the background from black to white.",
)
@click.option(
    "--polarity",
    type=click.Choice(POLARITIES),
    show_default=f"{PaperSettings.polarity} for paper, {EigenSettings.polarity} for eigen",
    help="paper, eigen: find what is brighter, darker or both.",
)
@click.option(
    "--mu",
    type=number_or("auto", None, float),
    default="auto",
    help="paper, eigen: the histogram's slope at the threshold, such as -0.001.",
)
@click.option(
    "--rank",
    type=number_or("auto", None, int),
    default="auto",
    help="eigen: the number of modes in the background.",
)
@input_options
def run(
    source: str,
    out: str | None,
    background: str | None,
    difference: str | None,
    method: str,
    reference: str | None,
    start: Position | None,
    end: Position | None,
    fps: Fraction | None,
    overwrite: bool,
    allow_damaged: bool,
    **method_options: Any,
) -> None:
    """Find the moving objects in every frame.

    INPUT is a video, a folder or quoted glob of images, or a multi-page TIFF. An output PATH that ends in
    .mkv, .avi, .mp4 or .mov is a video, .tif is a stack, and any other is a folder of PNGs.

    \b
    Example:
      sbsdb run input.avi --window 5 --out masks/
    """
    paths = {"mask": out, "background": background, "difference": difference}
    outputs = {kind: path for kind, path in paths.items() if path is not None}
    if not outputs:
        raise click.UsageError("nothing to write: give --out, --background or --difference")
    settings = _method_settings(method, method_options)
    reading = ReadSettings(start, end, fps)

    from sbsdb_cli import pipeline  # late, so that --help and usage errors need no NumPy

    job = pipeline.Job(source, outputs, reading, overwrite, allow_damaged, reference)
    with progress() as on_frame:
        summary = pipeline.run(job, settings, on_frame)
    summarise(summary)
