"""Finds the kernels' mixes of types, by running every command on footage in which everything happens.

python -m tests.compiled.variants > sbsdb_cli/compiled/variants.json
"""

import contextlib
import json
import sys
import tempfile
from collections import defaultdict
from functools import cache

import numpy as np

from sbsdb_cli.cli import exit_status
from sbsdb_cli.compiled.kernels import Kernel
from tests.crowds import Crowd, Disc, along
from tests.flights import Flight, swing, view
from tests.support import write_video

PIXELS = {
    "8-bit colour": "yuv420p",
    "8-bit grey": "gray",
    "16-bit colour": "yuv420p10le",
    "16-bit grey": "gray16le",
}
OUTPUTS = (
    "--out m --overlay o.mp4 --foreground f --background b --difference d --compressed c.mp4 --objects o.json"
)
COMMANDS = {
    "default": [
        f"run in.mkv {OUTPUTS} --min-area 9",
        "events in.mkv --out e.csv --reel r.mp4",
        "background in.mkv --out p.png",
    ],
    "published": [
        f"run in.mkv {OUTPUTS} --min-area 9 --end 8 --method paper",
        "events in.mkv --out e.csv --end 8 --method paper --window all --blocks 2x1",
        f"run in.mkv {OUTPUTS} --end 8 --method eigen",
    ],
}
TRACKING = "track crowd.mp4 --line a=160,0,160,240 --zone z=0,0,99,240 --map m.png --overlay o.mp4"


def path_of(kind):
    return "types:NoneType" if kind is type(None) else f"{kind.__module__}:{kind.__name__}"


@cache
def record_named(dtype):
    modules = sorted(name for name in sys.modules if name.startswith("sbsdb_cli"))
    named = ((module, key, value) for module in modules for key, value in vars(sys.modules[module]).items())
    return next(
        f"{module}:{key}" for module, key, value in named if isinstance(value, np.dtype) and value == dtype
    )


def types_of(value):
    if isinstance(value, np.ndarray):
        return [
            record_named(value.dtype) if value.dtype.names else value.dtype.char,
            value.ndim,
            value.flags.c_contiguous,
        ]
    return (
        [path_of(type(value)), list(map(types_of, value))]
        if isinstance(value, tuple)
        else path_of(type(value))
    )


def variants_in(*commands):
    used, plain = set(), Kernel.__call__

    def call(kernel, *arguments):
        used.add((path_of(kernel.function), json.dumps(list(map(types_of, arguments)))))
        return plain(kernel, *arguments)

    Kernel.__call__ = call
    try:
        for command in commands:
            assert exit_status([*command.split(), "--quiet", "--overwrite"]) == 0, command
    finally:
        Kernel.__call__ = plain
    return used


def film(pixels):
    """The light changes, the camera shakes and then travels, and an object walks and stops."""

    def course(time):
        return view(60 * max(time - 4, 0) + 4 * swing(time, 0.45) * (time > 2))

    def lit(time, picture):
        return picture * (0.85 if time > 1 else 1)

    frames = Flight(course, 6, along((0, -60, 0), (1, 0, 0)), 5, scale=2, retouch=lit).frames()
    write_video("in.mkv", frames, "ffv1", PIXELS[pixels])


def tracking_variants():
    first, second = (
        along((0, x, 120), (2, meets, 120), (3, meets, 120), (5, x, 120))
        for x, meets in ((30, 158), (290, 162))
    )
    discs = [Disc(first), Disc(second, colour=(40, 60, 220)), Disc(along((0, 20, 40), (5, 300, 40)))]
    Crowd(discs, 5, 20, covers=[np.s_[:70, 120:200]]).film("crowd.mp4")
    return {
        variant
        for variant in variants_in(TRACKING)
        if "tracking" in variant[0] or variant[0].split(":")[0].endswith(("odometry", "places", "strokes"))
    }


def listing():
    uses = defaultdict(set)
    for pixels in PIXELS:
        film(pixels)
        for method, commands in COMMANDS.items():
            for variant in variants_in(*commands):
                uses[variant].add(method)
    for variant in tracking_variants():
        uses[variant].add("track")
    rows = (
        {"kernel": kernel, "uses": sorted(own), "types": json.loads(types)}
        for (kernel, types), own in sorted(uses.items())
    )
    return "[\n" + ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows) + "\n]\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        text = listing()
    sys.stdout.write(text)
