"""A picture or a clip to learn the background from, in place of the input."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from sbsdb_cli.core.errors import InputError, NoChannelsError
from sbsdb_cli.core.frames import Frame, Sampling
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.read import Source, open_source
from sbsdb_cli.settings.options import Settings


def _opened(name: str, channel: int | None) -> Source:
    """It may be a stack like the input, or a plate of the one channel."""
    try:
        return open_source(name, Settings(channel=channel))
    except InputError as error:
        if not isinstance(error.__cause__, NoChannelsError):
            raise
    return open_source(name)


class Reference:
    def __init__(self, name: str, of: Source) -> None:
        self._source, self._model = _opened(name, of.settings.channel), of.info.first
        own, model = self._source.info.first, self._model
        # 8-bit and 16-bit files have no common scale, as the latter may use any number of their bits.
        if (own.luma.shape, own.white, not own.float_scale) != (
            model.luma.shape,
            model.white,
            not model.float_scale,
        ):
            raise InputError(f"{name}: the reference is {own.layout}, but {of.name} is {model.layout}")

    def sample(self, count: int) -> Iterator[Frame]:
        """Frames from all of it, stored as the input's are."""
        converter, last = Converter(), 1
        for frame in self._source.sample(Sampling(count)):
            yield replace(frame, picture=converter.stored_like(self._model, frame.picture))
            last = frame.number
        deque(self._source.frames(last), maxlen=0)  # damage shows at the end of a clip
