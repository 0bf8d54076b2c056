"""Discs on known paths, as masks for the tracker alone or as footage."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from sbsdb_cli.analysis.objects import table_of
from sbsdb_cli.analysis.tracking.bodies import blobs_in
from sbsdb_cli.analysis.tracking.tracker import Tracker
from sbsdb_cli.core.separation import Appearance
from sbsdb_cli.imaging.components import Components
from tests.flights import world
from tests.support import write_video

FINE = 4  # bits of a pixel


@dataclass
class Disc:
    place: Callable  # x and y at a time, or None while it is away
    radius: float = 12
    colour: tuple = (215, 40, 40)


def along(*stops):
    """From (time, x, y) to the next, at an even pace."""
    times, xs, ys = np.transpose(stops)
    return lambda time: (np.interp(time, times, xs), np.interp(time, times, ys))


def blobs_of(mask, picture=None):
    cells = np.ascontiguousarray(np.moveaxis(picture, 2, 0)) if picture is not None else mask[None]
    components = Components(mask)
    return blobs_in(table_of(components), components, Appearance(cells, cells[0], 1))


@dataclass
class Crowd:
    discs: list
    seconds: float
    fps: float = 20
    covers: tuple = ()  # slices of the frame, in front of the discs
    shape: tuple = (240, 320)

    @property
    def times(self):
        return np.arange(round(self.seconds * self.fps)) / self.fps

    def drawn(self, time, ground):
        picture = ground.copy()
        for disc in self.discs:
            if place := disc.place(time):
                centre = [round(value * (1 << FINE)) for value in place]
                cv2.circle(
                    picture, centre, round(disc.radius * (1 << FINE)), disc.colour, -1, cv2.LINE_8, FINE
                )
        for cover in self.covers:
            picture[cover] = ground[cover]
        return picture

    def frames(self):
        ground = world(1)[: self.shape[0], : self.shape[1]]
        noise = np.random.default_rng(0).normal(0, 2, (7, *self.shape, 1))
        for index, time in enumerate(self.times):
            yield (self.drawn(time, ground) + noise[index % 7]).clip(0, 255).astype(np.uint8)

    def film(self, path):
        return write_video(path, self.frames(), rate=self.fps)

    def tracked(self, count=None):
        """From perfect masks: by track, rows of the time and the tracker's columns."""
        tracker, steps, black = (
            Tracker(self.shape, 1 / self.fps, count),
            [],
            np.zeros((*self.shape, 3), np.uint8),
        )
        for time in self.times:
            picture = self.drawn(time, black)
            steps += tracker.add(time, time, blobs_of(picture.max(axis=2), picture))
        rows = np.reshape(
            [[step.frame, *row] for step in steps + tracker.finish() for row in step.rows], (-1, 10)
        )
        return [rows[rows[:, -2] == track] for track in np.unique(rows[:, -2])]

    def followed(self, tracks):
        """For each track, the disc that it stays on, or None."""

        def stays_on(rows, disc):
            places = [disc.place(time) or (np.inf, np.inf) for time in rows[:, 0]]
            return (np.hypot(*(rows[:, 1:3] - places).T) < 1.1 * disc.radius).mean() > 0.95

        return [
            next((index for index, disc in enumerate(self.discs) if stays_on(rows, disc)), None)
            for rows in tracks
        ]
