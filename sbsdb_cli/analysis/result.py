"""What is known of one frame, as the Python API gives it."""

from sbsdb_cli.analysis.objects import Blob, blobs_of, keep_selected, table_of
from sbsdb_cli.analysis.tracking.bodies import Blobs, blobs_in
from sbsdb_cli.core.frames import Array, Picture
from sbsdb_cli.core.separation import Appearance, Separation, lazy
from sbsdb_cli.imaging.components import Components
from sbsdb_cli.imaging.conversion import Converter
from sbsdb_cli.settings.options import Settings

_converter = Converter()


def array_of(picture: Picture) -> Array:
    """A new array: (height, width) grey or (height, width, 3) RGB, as uint8, uint16 or float32."""
    pixels = _converter.to_array(picture)
    if picture.float_scale:
        return picture.float_scale.values_of(pixels)
    return pixels.copy() if pixels is picture.luma else pixels


class Result:
    """Each array is computed when it is first read, and may be read or kept at any later time."""

    def __init__(self, separation: Separation, settings: Settings) -> None:
        self.separation, self._settings = separation, settings
        self.number: int = separation.frame.number
        self.time: float = float(separation.frame.time)

    def __repr__(self) -> str:
        return f"Result(number={self.number}, time={self.time:g})"

    @lazy
    def mask(self) -> Array:
        """uint8 (height, width): 255 on objects and 0 elsewhere."""
        return keep_selected(self.separation.mask(), self._settings)

    @property
    def mask_picture(self) -> Picture:
        return Picture((self.mask,))

    @lazy
    def components(self) -> Components:
        return Components(self.mask)

    @lazy
    def table(self) -> Array:
        """`objects` as a float array, with a row for each."""
        return table_of(self.components)

    @lazy
    def blobs(self) -> Blobs:
        """The objects, as the tracker takes them."""
        return blobs_in(self.table, self.components, self.appearance)

    @lazy
    def appearance(self) -> Appearance:
        return self.separation.appearance()

    @lazy
    def objects(self) -> list[Blob]:
        """The mask's 8-connected components, from the top down."""
        return blobs_of(self.table)

    @lazy
    def image(self) -> Array:
        """The frame, as it was analysed."""
        return array_of(self.separation.frame.picture)

    @lazy
    def background(self) -> Array:
        return array_of(self.separation.background())

    @lazy
    def difference(self) -> Array:
        """The frame's distance from its background, in grey."""
        return array_of(self.separation.difference())
