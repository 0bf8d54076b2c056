"""The frames that methods learn from. They are decoded while the method loads."""

from sbsdb_cli.core.frames import Picture, Sampling
from sbsdb_cli.methods.diffusion.parameters import SAMPLES
from sbsdb_cli.settings.options import FILE_PRIMING, LIVE_PRIMING, Settings

MOST_FRAMES, FEWEST_FRAMES = 400, 32
PIXEL_BUDGET = 100_000_000  # held in memory; comparing all pairs of them takes under a second


def opening(settings: Settings, first: Picture, is_live: bool) -> Sampling:
    usual = LIVE_PRIMING if is_live else FILE_PRIMING
    return Sampling(SAMPLES, usual if settings.priming is None else settings.priming)


def whole_clip(picture: Picture) -> Sampling:
    return Sampling(min(max(PIXEL_BUDGET // picture.luma.size, FEWEST_FRAMES), MOST_FRAMES))


def describe(numbers: list[int]) -> str:
    """For the summary: which frames a background came from."""
    if numbers[-1] - numbers[0] + 1 == len(numbers):
        return f"learnt from all {len(numbers)} frames"
    return f"learnt from {len(numbers)} evenly spread frames of {numbers[-1] - numbers[0] + 1}"
