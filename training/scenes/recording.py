"""From clean pictures to what a file holds: a lens, a sensor and a codec."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2

from training.scenes.stage import HEIGHT, WIDTH, Array, Dice, Stage, blurred, in_rgb

NOISE_MARGIN = 48  # pixels by which one sheet of noise is moved about


def _bleeding(dice: Dice) -> Callable[[Array], Array]:
    """Analogue cameras, and the noise filters of others, let colour spread round a thing and trail it."""
    across, lag = dice.between(1, 4), dice.pick({0: 1, dice.between(0.2, 0.6): 1})
    down, last = across * dice.between(0.3, 1), list[Array]()

    def bleed(picture: Array) -> Array:
        grey = in_rgb(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        tint = cv2.GaussianBlur(picture - grey, (0, 0), across, sigmaY=down)
        last[:] = [cv2.addWeighted(tint, 1 - lag, last[0] if last else tint, lag, 0)]
        return grey + last[0]

    return bleed


def sensor(stage: Stage, is_dark: bool) -> Callable[[Array], Array]:
    """Gives uint8 RGB."""
    dice, shape = stage.dice, (HEIGHT + NOISE_MARGIN, WIDTH + NOISE_MARGIN)
    softness = dice.pick({0: 1, dice.between(0.4, 1.2): 1, dice.between(1.2, 2.2): 0.25})
    sharpening = dice.pick({0: 2, dice.between(0.2, 1.2): 1})
    level = dice.scale(1, 12) if is_dark else dice.pick({dice.scale(0.3, 3): 8, dice.scale(3, 9): 1, 0: 0.7})
    if stage.is_drawn:
        softness, sharpening, level = 0, 0, level * dice.chance(0.6)
    if stage.is_large:
        softness, sharpening, level = softness * dice.chance(0.25), 0, level * dice.scale(0.15, 0.6)
    size = dice.pick({1: 2, dice.between(1.2, 2.2): 1})
    colouring = dice.between(0, 0.8)
    is_grey = dice.chance(0.45 if stage.is_drawn else 0.2)
    sheets = [
        level * (in_rgb(dice.blotches(shape, size)) + colouring * dice.blotches((*shape, 3), 3))
        for _ in range(3)
    ]
    flicker = dice.scale(0.0003, 0.008) * (not stage.is_drawn)
    bleed = _bleeding(dice) if not (stage.is_drawn or is_grey) and dice.chance(0.45) else None

    def sense(picture: Array) -> Array:
        picture = blurred(bleed(picture) if bleed else picture, softness)
        if sharpening:
            picture = cv2.addWeighted(picture, 1 + sharpening, blurred(picture, 1.2), -sharpening, 0)
        sheet, top, left = dice.numpy.integers((len(sheets), NOISE_MARGIN, NOISE_MARGIN))
        noise = sheets[sheet][top : top + HEIGHT, left : left + WIDTH]
        pixels = cv2.addWeighted(picture, dice.normal(1, flicker), noise, 1, 0, dtype=cv2.CV_8U)
        return in_rgb(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) if is_grey else pixels

    return sense


def write(stage: Stage, frames: Iterable[Array], path: Path) -> None:
    """The rate only sets how fast the method's memory runs, as all motion is in pixels a frame."""
    dice = stage.dice
    codec, quality = dice.pick({"libx264": 6, "mpeg4": 2, "mjpeg": 2}), str(dice.count(2, 10))
    options = {"qmin": quality, "qmax": quality}
    if codec == "libx264":
        options = {
            "crf": str(dice.pick({round(dice.between(12, 33 - 5 * stage.is_large)): 8, 1: 1})),
            "preset": "superfast",
        }
    if stage.is_drawn and dice.chance(0.5):
        codec, options = "libx264", {"qp": "0", "preset": "ultrafast"}
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, Fraction(dice.count(4, 25)), options)
        encoder = stream.codec_context
        encoder.width, encoder.height = size = (WIDTH << stage.is_large, HEIGHT << stage.is_large)
        encoder.thread_count = 1
        encoder.gop_size = dice.count(10, 150)
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for pixels in frames:
            sized = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
            frame = av.VideoFrame.from_ndarray(cv2.cvtColor(sized, cv2.COLOR_RGB2YUV_I420), "yuv420p")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
