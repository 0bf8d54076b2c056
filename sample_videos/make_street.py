"""Draw the sample clip, street.avi, and its exact truth, street_truth.avi.

It mirrors the paper's experiment: 190 frames of 256×256 at 15 fps, with light and dark cars, a pedestrian
and sensor noise. Run `python sample_videos/make_street.py [FOLDER]`.
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

SIDE, FRAMES, RATE, SEED = 256, 190, 15, 2020
FINE = 4  # drawn this much larger and then reduced, for soft edges
NOISE = 2.5  # grey levels

Colour = tuple[int, int, int]
GLASS, TYRE, SKIN = (52, 74, 96), (22, 22, 24), (226, 178, 146)

# Colour, the y of its wheels, the x of its centre in frame 1, pixels a frame.
CARS = [
    ((178, 40, 36), 196, 300, -4.0),
    ((226, 196, 70), 196, 720, -4.5),
    ((236, 236, 232), 238, 30, 3.5),
    ((34, 40, 58), 238, -300, 4.0),
    ((196, 214, 228), 238, -640, 4.5),
]
# Left, right, top and colour.
HOUSES = [
    (0, 62, 44, (170, 98, 76)),
    (62, 128, 24, (214, 198, 168)),
    (128, 190, 56, (134, 152, 160)),
    (190, 256, 36, (190, 140, 100)),
]


class Canvas:
    """Takes coordinates in the clip's pixels."""

    def __init__(self) -> None:
        self.image = Image.new("RGBA", (SIDE * FINE, SIDE * FINE))
        self._draw = ImageDraw.Draw(self.image)

    def box(self, x0: float, y0: float, x1: float, y1: float, colour: Colour, radius: float = 0) -> None:
        corners = [FINE * value for value in (min(x0, x1), y0, max(x0, x1), y1)]
        self._draw.rounded_rectangle(corners, radius * FINE, colour)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self._draw.circle((x * FINE, y * FINE), radius * FINE, colour)

    def polygon(self, points: list[tuple[float, float]], colour: Colour) -> None:
        self._draw.polygon([(x * FINE, y * FINE) for x, y in points], colour)

    def limb(self, x: float, y: float, angle: float, length: float, width: float, colour: Colour) -> None:
        end = x + length * math.sin(angle), y + length * math.cos(angle)
        self._draw.line([FINE * value for value in (x, y, *end)], colour, round(width * FINE))
        self.disc(*end, width / 2, colour)

    def pixels(self) -> NDArray[np.float64]:
        """RGBA at the clip's size."""
        return np.asarray(self.image.reduce(FINE), float)


def draw_street(random: np.random.Generator) -> NDArray[np.float64]:
    canvas = Canvas()
    for y in range(70):
        canvas.box(0, y, SIDE, y + 1, (132 + y, 176 + y // 2, 226))
    for left, right, top, colour in HOUSES:
        canvas.box(left, top, right, 132, colour)
        canvas.box(left, top - 3, right, top + 1, (84, 70, 66))
        for y in range(top + 9, 92, 20):
            for x in range(left + 8, right - 12, 18):
                canvas.box(x - 1, y - 1, x + 11, y + 14, (238, 234, 224))
                canvas.box(x, y, x + 10, y + 12, (78, 104, 128))
                canvas.box(x + 4.6, y, x + 5.4, y + 12, (238, 234, 224))
        canvas.box(left + 7, 110, left + 19, 132, (92, 62, 48))
        canvas.box(left + 26, 110, right - 7, 126, (112, 140, 156))
        canvas.box(left + 24, 105, right - 5, 110, (70, 112, 88))
    canvas.box(0, 132, SIDE, 162, (182, 178, 170))
    for x in range(0, SIDE + 20, 20):
        canvas.limb(x, 132.5, -0.3, 30, 0.5, (150, 146, 140))
    canvas.box(0, 160, SIDE, 164, (208, 206, 200))
    canvas.box(0, 164, SIDE, 248, (112, 113, 118))
    canvas.box(0, 248, SIDE, SIDE, (190, 187, 180))
    for x in range(6, SIDE, 44):
        canvas.box(x, 204, x + 24, 206.5, (228, 226, 214))
    canvas.box(125, 100, 130, 138, (88, 66, 48))
    for _ in range(90):
        green = int(random.integers(96, 150))
        canvas.disc(
            random.normal(127, 9), random.normal(86, 8), random.uniform(3, 6), (green // 2, green, 52)
        )
    grain = ndimage.gaussian_filter(random.normal(0, 8, (SIDE, SIDE)), 0.8)
    grain[:24] = 0
    return canvas.pixels()[..., :3] + grain[..., None]


def draw_car(canvas: Canvas, colour: Colour, x: float, ground: float, heading: float) -> None:
    def outline(*points: tuple[float, float]) -> list[tuple[float, float]]:
        return [(x + heading * along, ground - up) for along, up in points]

    canvas.polygon(outline((-25, 15), (-17, 27), (7, 27), (18, 15)), colour)
    canvas.box(x - 32, ground - 17, x + 32, ground - 4, colour, radius=4)
    canvas.polygon(outline((-20, 17), (-15, 25), (-6, 25), (-6, 17)), GLASS)
    canvas.polygon(outline((-4, 17), (-4, 25), (6, 25), (13, 17)), GLASS)
    canvas.box(x + heading * 27, ground - 14, x + heading * 31.5, ground - 11, (255, 240, 180), radius=1)
    canvas.box(x - heading * 29, ground - 14, x - heading * 32, ground - 11, (210, 40, 30), radius=1)
    for wheel in (-19, 19):
        canvas.disc(x + wheel, ground - 5, 6, TYRE)
        canvas.disc(x + wheel, ground - 5, 2.8, (186, 188, 192))


def draw_pedestrian(canvas: Canvas, x: float, ground: float, phase: float) -> None:
    swing = 0.5 * math.sin(phase)
    canvas.limb(x, ground - 29, swing * 1.3, 12, 3, (24, 62, 140))
    for side in (1, -1):
        canvas.limb(x, ground - 17, side * swing, 16, 4, (44, 44, 54))
    canvas.box(x - 4, ground - 32, x + 4, ground - 15, (36, 88, 186), radius=3)
    canvas.limb(x, ground - 29, -swing * 1.3, 12, 3, (24, 62, 140))
    canvas.disc(x, ground - 36.5, 4, (58, 40, 30))
    canvas.disc(x + 1, ground - 35, 3.2, SKIN)


def street_frames() -> Iterator[tuple[NDArray[np.uint8], NDArray[np.uint8]]]:
    """Each RGB frame with its truth: 255 where an object covers at least half of the pixel."""
    random = np.random.default_rng(SEED)
    street = draw_street(random)
    for index in range(FRAMES):
        canvas = Canvas()
        draw_pedestrian(canvas, 14 + 1.2 * index, 156, 0.42 * index)
        for colour, ground, start, speed in CARS:
            draw_car(canvas, colour, start + speed * index, ground, math.copysign(1, speed))
        objects = canvas.pixels()
        cover = objects[..., 3:] / 255
        frame = street * (1 - cover) + objects[..., :3] * cover + random.normal(0, NOISE, (SIDE, SIDE, 1))
        yield np.rint(frame).clip(0, 255).astype(np.uint8), (cover[..., 0] >= 0.5) * np.uint8(255)


def write_clips(folder: Path) -> None:
    with av.open(folder / "street.avi", "w") as clip, av.open(folder / "street_truth.avi", "w") as truth:
        options = {"crf": "21", "bf": "0", "threads": "1"}
        video = clip.add_stream("libx264", RATE, options, width=SIDE, height=SIDE, pix_fmt="yuv420p")
        labels = truth.add_stream("ffv1", RATE, width=SIDE, height=SIDE, pix_fmt="gray")
        for frame, mask in street_frames():
            clip.mux(video.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            truth.mux(labels.encode(av.VideoFrame.from_ndarray(mask, "gray")))
        clip.mux(video.encode(None))
        truth.mux(labels.encode(None))


if __name__ == "__main__":
    write_clips(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
