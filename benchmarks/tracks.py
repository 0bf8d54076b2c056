"""IDF1 of `sbsdb track`, beside two trackers that link the objects of `sbsdb run`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import motmetrics
import numpy as np
import pandas as pd

from benchmarks.commands import print_row
from sbsdb_cli import Result, find_tracks, separate

BOX = ["left", "top", "width", "height"]
LEAST_IOU = 0.5
# The peers get each of these settings, and are scored by their best on each sequence.
LEAST_AREAS, SEARCH_RANGES, MEMORIES = (1, 50, 200), (10, 20, 40), (3, 15)


def _objects(results: list[Result], least_area: int) -> pd.DataFrame:
    rows = [{"frame": one.number, **blob._asdict()} for one in results for blob in one.objects]
    return pd.DataFrame([row for row in rows if row["area"] >= least_area])


def by_sbsdb(clip: Path) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame([sighting for track in find_tracks(clip) for sighting in track.path])


def by_trackpy(results: list[Result], _: Path) -> Iterator[pd.DataFrame]:
    import trackpy

    trackpy.quiet()
    for objects in filter(len, map(partial(_objects, results), LEAST_AREAS)):
        for reach in SEARCH_RANGES:
            for memory in MEMORIES:
                linked = trackpy.link(objects, reach, memory=memory, adaptive_stop=1, adaptive_step=0.8)
                yield linked.rename(columns={"particle": "track"})


def by_bytetrack(results: list[Result], _: Path) -> Iterator[pd.DataFrame]:
    from supervision import Detections
    from trackers import ByteTrackTracker

    for least_area in LEAST_AREAS:
        tracker, rows = ByteTrackTracker(frame_rate=1 / (results[1].time - results[0].time)), []
        for result in results:
            table = result.table[result.table[:, -1] >= least_area]
            corners = np.hstack([table[:, 2:4], table[:, 2:4] + table[:, 4:6]])
            found = tracker.update(
                Detections(corners, confidence=np.ones(len(table)), class_id=np.zeros(len(table), int))
            )
            for (left, top, right, bottom), track in zip(found.xyxy, found.tracker_id, strict=True):
                centre = (left + right) / 2, (top + bottom) / 2
                rows += [(result.number, *centre, left, top, right - left, bottom - top, track)] * int(
                    track >= 0
                )
        yield pd.DataFrame(rows, columns=["frame", "x", "y", *BOX, "track"])


def centre_distances(truth: np.ndarray, found: pd.DataFrame) -> np.ndarray:
    """A track matches while its centre lies in the true box."""
    within = found[["x", "y"]].to_numpy() - truth[:, None, :2]
    return np.where(((within >= 0) & (within <= truth[:, None, 2:])).all(axis=2), 0, np.nan)


def iou_distances(truth: np.ndarray, found: pd.DataFrame) -> np.ndarray:
    overlaps = motmetrics.distances.boxiou(truth[:, None], found[BOX].to_numpy(float)[None])
    return np.where(overlaps >= LEAST_IOU, 1 - overlaps, np.nan)


def idf1(truth: np.ndarray, tracks: pd.DataFrame) -> list[float]:
    """By centre, and by IoU. `truth` has the rows of a MOT file."""
    scores = []
    for distances in centre_distances, iou_distances:
        accumulator = motmetrics.MOTAccumulator()
        for frame in range(1, int(truth[:, 0].max()) + 1):
            true, found = truth[truth[:, 0] == frame], tracks[tracks.frame == frame]
            accumulator.update(true[:, 1], found.track.to_numpy(), distances(true[:, 2:6], found), frame)
        scores.append(motmetrics.metrics.create().compute(accumulator, metrics=["idf1"]).idf1.item())
    return scores


def study_tracks(sequences: list[Path]) -> None:
    """Each has `gt.txt` and `input.*`."""
    print_row("", "sbsdb", "ByteTrack", "trackpy", is_header=True)
    for sequence in sequences:
        clip, truth = next(sequence.glob("input*")), np.loadtxt(sequence / "gt.txt", delimiter=",")
        results = list(separate(clip))
        tools = by_sbsdb, partial(by_bytetrack, results), partial(by_trackpy, results)
        scores = [np.max([idf1(truth, tracks) for tracks in tool(clip)], axis=0) for tool in tools]
        for rule, row in zip(("centre in the box", f"IoU {LEAST_IOU}"), np.transpose(scores), strict=True):
            print_row(f"{sequence.name}, {rule}", *(f"{score:.2f}" for score in row))
