"""`--compressed` beside plain x264: sizes, and the PSNR of luma on the labelled objects and all over."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from benchmarks.commands import SBSDB, print_row, run_quietly
from sbsdb_cli.evaluation import labelled_frames
from sbsdb_cli.read import open_source
from sbsdb_cli.write.compressed import CODING
from sbsdb_cli.write.video import VideoWriter

PLAIN = {"preset": CODING["preset"], "crf": "23"}


def _encode(source: Path, path: Path, coding: dict[str, str]) -> None:
    """Through the same reader and writer as ours, so that both encoders get the same frames."""
    clip = open_source(str(source))
    writer = VideoWriter(path, clip.info, False, 0, coding)
    for frame in clip.frames():
        writer.write(frame, writer.prepared(frame.picture))
    writer.close()


def _lumas(path: Path) -> Iterator[np.ndarray]:
    with av.open(path) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray()[: frame.height].astype(np.float32)


def _psnr(path: Path, exact: Path, objects: dict[int, np.ndarray]) -> np.ndarray:
    errors, counts = np.zeros(2), np.zeros(2)
    for number, (luma, truth) in enumerate(zip(_lumas(path), _lumas(exact), strict=True), 1):
        if (marked := objects.get(number)) is not None:
            squares = np.square(luma - truth)[: len(marked), : marked.shape[1]]
            errors, counts = (
                errors + np.array([squares[marked].sum(), squares.sum()]),
                counts + np.array([marked.sum(), marked.size]),
            )
    return 10 * np.log10(255**2 * counts / errors)


def study_compression(sources: list[Path]) -> None:
    """Each lies in its sequence's folder."""
    print_row("", "x264, kB", "sbsdb, kB", "smaller", "objects, dB", "all over, dB", is_header=True)
    factors = []
    for source in sources:
        with tempfile.TemporaryDirectory() as folder:
            exact, plain, ours = (Path(folder, f"{name}.mp4") for name in ("exact", "plain", "ours"))
            _encode(source, exact, {"preset": "ultrafast", "qp": "0"})
            _encode(source, plain, PLAIN)
            run_quietly([*SBSDB, "run", str(source), "--compressed", str(ours)])
            objects = {number: labels == 255 for number, labels in labelled_frames(str(source.parent))}
            theirs, own = (_psnr(path, exact, objects) for path in (plain, ours))
            sizes = [path.stat().st_size / 1000 for path in (plain, ours)]
        factors.append(sizes[0] / sizes[1])
        qualities = (f"{one:.1f}, {one - other:+.1f}" for one, other in zip(own, theirs, strict=True))
        print_row(source.parent.name, *map(round, sizes), f"{factors[-1]:.2f}×", *qualities)
    print_row("geometric mean", "", "", f"{statistics.geometric_mean(factors):.2f}×", "", "")
