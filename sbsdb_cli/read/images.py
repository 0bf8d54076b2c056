"""Image sequences: a file for each frame."""

from collections.abc import Iterable
from pathlib import Path

from sbsdb_cli.core.errors import InputError, reported_as
from sbsdb_cli.filenames.listing import is_tiff
from sbsdb_cli.read.pages import Page, Pages, PageSource
from sbsdb_cli.read.stills import StillDecoder
from sbsdb_cli.settings.options import Settings


class ImageSource(PageSource):
    def __init__(self, name: str, files: list[Path], settings: Settings) -> None:
        super().__init__(name, files, settings)
        self.stems = [path.stem for path in files]
        self._describe(len(files))

    def _pages(self, numbers: Iterable[int], decoder: StillDecoder) -> Pages:
        for number in numbers:
            path = self.files[number - 1]
            with reported_as(InputError, str(path)):
                yield number, self._page(path, decoder)

    def _page(self, path: Path, decoder: StillDecoder) -> Page:
        if not is_tiff(path):
            return decoder.read_file(path)
        from sbsdb_cli.read.stacks import only_page  # slow to import, and most runs never need it

        return only_page(path, self.settings, decoder)
