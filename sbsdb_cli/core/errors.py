"""The one family of exceptions. Each message is a single line, fit to show to a user."""

from collections.abc import Iterator
from contextlib import contextmanager


class SbsdbError(Exception):
    """Base of every error that sbsdb raises on purpose."""


class SettingsError(SbsdbError, ValueError):
    """The request is wrong, whatever the input holds."""


class InputError(SbsdbError):
    """An input is missing, unreadable or past a limit."""


class DamagedInputError(InputError):
    """An input broke off. The frames before the break were good."""


class NoChannelsError(ValueError):
    """--channel was asked of a file that has no such choice. It is reported as an InputError."""


class OutputError(SbsdbError):
    """An output cannot be written, or writing it would lose data."""


class ClusterLostError(SbsdbError):
    """No further job of a batch can be run."""


def cause_of(error: BaseException) -> str:
    """A library's error on one line, without its error number or its copy of the path."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().splitlines()[0]


@contextmanager
def reported_as(kind: type[SbsdbError], subject: str) -> Iterator[None]:
    """Turn whatever a file library raises into `kind`, as "subject: cause"."""
    try:
        yield
    except (SbsdbError, MemoryError, BrokenPipeError):  # the last: whoever read our output has had enough
        raise
    except Exception as error:  # parsers raise anything at all on broken files
        raise kind(f"{subject}: {cause_of(error)}") from error


class TooLargeError(InputError):
    """From code that does not know the input's name."""
