"""The options, in the groups that --help shows. Their values are read by `core.options`."""

from typing import Any

import click

from sbsdb_cli.cli.config import load_config
from sbsdb_cli.core.settings import (
    ASSUMED_RATE,
    BASES,
    FILE_PRIMING,
    LIVE_PRIMING,
    METHOD_SETTINGS,
    MIN_DURATION,
    POLARITIES,
    DiffusionSettings,
    EigenSettings,
    EventSettings,
    PaperSettings,
    ReadSettings,
)

Groups = dict[str, list[click.Option]]


def option(declaration: str, text: str, default: object = None, **details: Any) -> click.Option:
    """From "--name VALUE" or "--flag". The default is only shown: an option that is not given stays None."""
    name, _, value = declaration.partition(" ")
    if default is not None:
        text += f"  [default: {f'{default:g}' if isinstance(default, float) else default}]"
    return click.Option([name], help=text, **({"metavar": value} if value else {"is_flag": True}), **details)


class Command(click.Command):
    def __init__(self, name: str, groups: Groups, params: list[click.Parameter], **details: Any) -> None:
        self.groups = groups
        super().__init__(
            name, params=[*params, *(one for group in groups.values() for one in group)], **details
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in self.groups.items():
            with formatter.section(title):
                formatter.write_dl([row for one in group if (row := one.get_help_record(ctx))], col_max=22)


CONFIG = option(
    "--config FILE",
    "A TOML file of options; flags win over it.",
    is_eager=True,
    expose_value=False,
    callback=load_config,
)
REGIONS = [
    option(
        "--roi REGION",
        "Look only here: x,y,width,height, a polygon x1,y1,x2,y2,x3,y3,... or a mask picture. Repeatable.",
        multiple=True,
    ),
    option("--exclude REGION", "Ignore this region, such as a clock or a tree. Repeatable.", multiple=True),
]
AREAS = [
    option("--min-area PIXELS", "Drop smaller objects."),
    option("--max-area PIXELS", "Drop larger objects."),
]
SENSITIVITY = option(
    "--sensitivity X",
    "From 0.1 to 10. Higher finds fainter objects, and raises more false alarms.",
    DiffusionSettings.sensitivity,
)
WHAT_TO_FIND = {"What to find": [*REGIONS, *AREAS, SENSITIVITY]}
EVENT_RULES = [
    option("--merge SECONDS", "Motion less than this far apart is one event.", EventSettings.merge),
    option(
        "--min-duration SECONDS", "Drop shorter events.", f"{MIN_DURATION:g}, or 0 if the rate is assumed"
    ),
]
READING = {
    "Input": [
        option("--start FRAME|TIME", "The first frame to use: a number from 1, or 4.8s, or 1:30."),
        option("--end FRAME|TIME", "The last frame to use."),
        option("--fps RATE", "Replace the input's timing.", f"its own, or {ASSUMED_RATE}"),
        option("--channel N", "The channel to use of an ImageJ or OME stack, from 1."),
        option("--timeout SECONDS", "Give up on a live input that stalls; 0 is never.", ReadSettings.timeout),
        option("--insecure", "Accept any certificate from a stream, such as a camera's own."),
        option("--allow-damaged", "Accept an input that breaks off or has holes."),
    ]
}
RUNNING = [
    CONFIG,
    option("--overwrite", "Replace outputs that are not this input's own results."),
    option("--quiet", "Print only errors and warnings."),
]
JSON_SUMMARY = option("--json", "Print a line of JSON about each input.")
MANY_INPUTS = {
    "Many inputs ({stem} and {parent} in a PATH stand for each one's name and folder)": [
        option(
            "--inputs-from FILE", "Read more inputs from this file, one on each line; - is standard input."
        ),
        option("--jobs N", "Inputs to work on at once.", "one for each core", type=int),
        option("--resume", "Skip inputs whose outputs were made from them with these settings."),
        option("--scheduler ADDRESS", "Run on this Dask cluster, which must see the same files."),
    ]
}
METHODS = {
    "Method": [
        option("--method NAME", f"One of {', '.join(METHOD_SETTINGS)}.", DiffusionSettings.method),
        option(
            "--window N",
            "Frames in the sliding window; 'all' is the paper's off-line form.",
            DiffusionSettings.window,
        ),
        option("--reference FILE", "Learn the background from this picture or clip."),
        option("--freeze", "Do not adapt the background once it is learnt."),
        option(
            "--absorb-after SECONDS",
            "Until a stopped object becomes background, or 'never'.",
            DiffusionSettings.absorb_after,
        ),
        option(
            "--priming SECONDS",
            "Learn the first background from so much of the opening.",
            f"{FILE_PRIMING:g}, or {LIVE_PRIMING:g} if live",
        ),
    ],
    "For --method paper and eigen": [
        option(
            "--polarity WHICH",
            f"Find what is {', '.join(POLARITIES[:-1])} or {POLARITIES[-1]}.",
            f"{PaperSettings.polarity} for paper, {EigenSettings.polarity} for eigen",
        ),
        option("--mu X", "The histogram's slope at the threshold, such as -0.001.", "auto"),
        option("--rank N", "eigen: the number of modes in the background.", "auto"),
        option("--blocks NxM", "paper: blocks across and down.", "x".join(map(str, PaperSettings.blocks))),
        option("--overlap PIXELS", "paper: what neighbouring blocks share.", PaperSettings.overlap),
        option(
            "--epsilon X", "paper: the kernel's scale, in squared grey levels summed over the frame.", "auto"
        ),
        option("--basis NAME", f"paper: the eigenvectors, {' or '.join(BASES)}.", PaperSettings.basis),
        option("--no-stretch", "paper: do not stretch the background from black to white."),
    ],
}
inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1)
