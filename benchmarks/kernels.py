"""Our loops beside the libraries that could do their work, on one thread. Prints a Markdown table."""

import io
import timeit
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.commands import print_row
from benchmarks.inputs import SAMPLE
from sbsdb_cli import separate
from sbsdb_cli.imaging.boxes import box_mean
from sbsdb_cli.imaging.colour import from_rgb, to_rgb
from sbsdb_cli.imaging.components import Components
from sbsdb_cli.imaging.conversion import EXACT, to_av_frame
from sbsdb_cli.imaging.shrinking import halved
from sbsdb_cli.methods.diffusion.model.samples import nth_lowest
from sbsdb_cli.methods.diffusion.parameters import SAMPLES
from sbsdb_cli.write.png import encode_png

FULL_HD = 1920, 1080
SHOWN_FRAME = 40


def _milliseconds(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, number=3, repeat=7)) / 3


def main() -> None:
    result = list(separate(SAMPLE))[SHOWN_FRAME]
    rgb = np.array(Image.fromarray(result.image).resize(FULL_HD))
    mask = np.array(Image.fromarray(result.mask).resize(FULL_HD, Image.Resampling.NEAREST))
    picture = from_rgb(rgb)
    frame, luma, cells = to_av_frame(picture), Image.fromarray(picture.luma), halved(picture.luma, 2)
    stack = np.random.default_rng(0).integers(0, 256, (SAMPLES, *cells.shape), np.uint8)
    pairs: dict[tuple[str, str], tuple[Callable[[], object], Callable[[], object]]] = {
        ("components of a mask", "SciPy's `label`"): (
            lambda: Components(mask),
            lambda: ndimage.label(mask, np.ones((3, 3))),
        ),
        ("a 5×5 mean on the grid", "SciPy's `uniform_filter`"): (
            lambda: box_mean(cells, 2),
            lambda: ndimage.uniform_filter(cells, 5),
        ),
        ("a frame shrunk to the grid", "Pillow's `reduce`"): (
            lambda: halved(picture.luma, 2),
            lambda: luma.reduce(4),
        ),
        ("a quantile over the samples", "NumPy's `partition`"): (
            lambda: nth_lowest(stack, 4),
            lambda: np.partition(stack, 4, axis=0)[4],
        ),
        ("YCbCr to RGB", "swscale, rounding exactly"): (
            lambda: to_rgb(picture),
            lambda: frame.reformat(format="rgb24", interpolation=EXACT, threads=1),
        ),
        ("a mask as PNG", "Pillow, at its fastest"): (
            lambda: encode_png(mask, is_mask=True),
            lambda: Image.fromarray(mask).save(io.BytesIO(), "png", compress_level=1),
        ),
    }
    print_row("at 1080p", "ours", "library", "its time", is_header=True)
    for (work, library), both in pairs.items():
        ours, theirs = map(_milliseconds, both)
        print_row(work, f"{ours:.2f} ms", library, f"{theirs:.2f} ms, {theirs / ours:.0f}×")


if __name__ == "__main__":
    main()
