"""F-measures on a folder of CDnet-style sequences, beside other tools.

Each sequence is a folder with `groundtruth/`, and `input/` (images) or a video named `input.*`.
The study of events also needs `event.txt`, with the start and end of the one true event in seconds.
That of tracks takes the folders that have `gt.txt`, in MOT format.
"""

import argparse
import importlib.util
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np

from benchmarks.commands import SBSDB, ffmpeg, peer, print_row, run_quietly, sbsdb_run
from benchmarks.compression import study_compression
from benchmarks.peers import PYBGS, frames_of
from benchmarks.tracks import study_tracks
from benchmarks.without import study_mechanisms
from sbsdb_cli import find_events
from sbsdb_cli.analysis.scores import HIGHEST_BACKGROUND
from sbsdb_cli.evaluation import evaluate, labelled_frames
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read import open_source
from sbsdb_cli.runtime.limits import usable_cores

Tool = Callable[[Path, Path], list[str]]  # (input, folder of masks) -> command line

EVENT_SECONDS = 1.0  # by which each end of an event may be off
LOSSLESS = ("-c:v", "libx264", "-preset", "ultrafast", "-qp", "0", "-pix_fmt", "yuv420p")
COPIES = {
    "grey": ("-vf", "hue=s=0", *LOSSLESS),
    "rescaled ×0.6": ("-vf", "scale=trunc(iw*0.3)*2:-2", *LOSSLESS),
    "rescaled ×2.5": ("-vf", "scale=trunc(iw*1.25)*2:-2", *LOSSLESS),
    "recompressed, CRF 28": ("-c:v", "libx264", "-preset", "veryfast", "-crf", "28", "-pix_fmt", "yuv420p"),
}


def input_of(sequence: Path) -> Path:
    return next(sequence.glob("input*"))


def sbsdb_with(*options: str) -> dict[str, Tool]:
    return {f"`{option}`" if option else "sbsdb": partial(sbsdb_run, option) for option in options}


def on_copy(coding: tuple[str, ...], source: Path, out: Path) -> list[str]:
    images = ("-pattern_type", "glob", "-i", source / "*.jpg") if source.is_dir() else ("-i", source)
    ffmpeg(*images, *coding, out.with_name("copy.mp4"))
    return sbsdb_run("", out.with_name("copy.mp4"), out)


PEERS = ["MOG2", "KNN", *(PYBGS if importlib.util.find_spec("pybgs") else ())]
PAPER_FORMS = (
    "",
    " --basis right",
    " --window 10 --blocks 2x2",
    " --window all",
    " --window all --no-stretch --polarity both",
)
STUDIES: dict[str, dict[str, Tool]] = {
    "peers": sbsdb_with("") | {name: partial(peer, name) for name in ("Subtractor", *PEERS)},
    "window": sbsdb_with("--window 5", "--window 3", "--window 10"),
    "copies": {name: partial(on_copy, coding) for name, coding in COPIES.items()},
    "published": sbsdb_with(*(f"--method paper{form}" for form in PAPER_FORMS), "--method eigen"),
    "mu": sbsdb_with(
        *(f"--method paper --mu {mu}" for mu in ("auto", -0.01, -0.004, -0.002, -0.001, -0.0003))
    ),
}


def f_measure(tool: Tool, sequence: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "masks")
        run_quietly(tool(input_of(sequence), out))
        size = next(frames_of(input_of(sequence))).shape[1::-1]
        files = sorted(out.glob("*.png"))
        for file in files if cv2.imread(str(files[0])).shape[1::-1] != size else ():  # of a rescaled copy
            cv2.imwrite(str(file), cv2.resize(cv2.imread(str(file), 0), size, interpolation=cv2.INTER_AREA))
        return evaluate(str(out), str(sequence)).figures()["f_measure"] or 0.0


def plate_errors(sequence: Path) -> list[float]:
    """Mean absolute and root mean square errors, of the plate and then of the temporal median.

    The truth of a pixel is its mean colour over the frames whose labels call it background.
    """
    # Not through OpenCV: its conversion to RGB truncates, and the plate alone would be charged for that.
    converter, source = Converter(), open_source(str(input_of(sequence)))
    frames = np.stack([np.atleast_3d(converter.to_array(frame.picture)) for frame in source.frames()])
    totals, counts = np.zeros(frames.shape[1:]), np.zeros((*frames.shape[1:3], 1))
    for number, labels in labelled_frames(str(sequence)):
        is_background = labels[..., None] <= HIGHEST_BACKGROUND
        totals += frames[number - 1] * is_background
        counts += is_background
    with tempfile.TemporaryDirectory() as folder:
        run_quietly(
            [
                *SBSDB,
                "background",
                str(input_of(sequence)),
                "--camera",
                "fixed",
                "--out",
                f"{folder}/plate.png",
            ]
        )
        plates = np.atleast_3d(iio.imread(f"{folder}/plate.png")), np.median(frames, axis=0)
    errors = [(plate - totals / np.maximum(counts, 1))[counts[..., 0] > 0] for plate in plates]
    return [figure for error in errors for figure in (np.abs(error).mean(), np.sqrt(np.square(error).mean()))]


def events_of(sequence: Path) -> list[str]:
    """The true event, those found, and whether they are the same."""
    truth = np.loadtxt(sequence / "event.txt")
    found = [(event.start_time, event.end_time) for event in find_events(input_of(sequence))]
    is_right = len(found) == 1 and np.abs(found[0] - truth).max() <= EVENT_SECONDS
    spans = [", ".join(f"{start:.1f}–{end:.1f}" for start, end in some) for some in ([truth], found)]
    return [*spans, "yes" if is_right else "no"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--study",
        nargs="+",
        choices=[*STUDIES, "mechanisms", "plates", "events", "tracks", "compression"],
        default=["peers", "tracks"],
    )
    arguments = parser.parse_args()
    sequences = sorted(truth.parent for truth in arguments.data.rglob("groundtruth"))
    tracked = sorted(truth.parent for truth in arguments.data.rglob("gt.txt"))
    if not sequences + tracked:
        sys.exit(f"{arguments.data}: no sequence with a groundtruth folder or a gt.txt")
    with ThreadPoolExecutor(usable_cores()) as pool:
        for study in arguments.study:
            if not (tracked if study == "tracks" else sequences):
                continue
            if study == "tracks":
                study_tracks(tracked)
                continue
            if study == "mechanisms":
                study_mechanisms(sequences)
                continue
            if study == "compression":
                study_compression(list(map(input_of, sequences)))
                continue
            if study == "plates":
                print_row("", "plate, mean", "plate, RMS", "median, mean", "median, RMS", is_header=True)
                for sequence in sequences:
                    print_row(sequence.name, *(f"{error:.2f}" for error in plate_errors(sequence)))
                continue
            if study == "events":
                print_row("", "true", "found", "right", is_header=True)
                for sequence in sequences:
                    print_row(sequence.name, *events_of(sequence))
                continue
            print_row("", *(sequence.name for sequence in sequences), "mean", is_header=True)
            for name, tool in STUDIES[study].items():
                scores = list(pool.map(partial(f_measure, tool), sequences))
                print_row(name, *(f"{score:.3f}" for score in [*scores, statistics.mean(scores)]))


if __name__ == "__main__":
    main()
