"""What every format offers."""

from abc import ABC, abstractmethod
from typing import Any


class Writer(ABC):
    def prepared(self, content: Any, /) -> Any:
        """The part of the work on a picture or a row that may be done on any thread, in any order."""
        return content

    @abstractmethod
    def write(self, subject: Any, prepared: Any, /) -> None:
        """In order. For most, the subject is a frame."""

    def close(self) -> None:  # noqa: B027 - some close each file as they write it
        """Finish the file."""
