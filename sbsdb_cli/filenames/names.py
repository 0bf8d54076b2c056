"""What the name of an input says about it, and how things are named in messages."""

import glob
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

STANDARD_STREAM = "-"
AND_MORE = "..."  # in a record, after the first of several inputs
URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://(.*)", re.DOTALL)
URL_IN_TEXT = re.compile(r"\b((?:rt[sm]p|http)s?|[a-z]{2,}(?=://)):/+(\S*[^\s:'\"])", re.IGNORECASE)


def is_live(name: str) -> bool:
    """Standard input, a URL or a named pipe: none can be read twice."""
    if name == STANDARD_STREAM or URL.match(name):
        return True
    with suppress(OSError, ValueError):
        return stat.S_ISFIFO(Path(name).stat().st_mode)
    return False


def is_pattern(name: str) -> bool:
    return glob.escape(name) != name and not os.path.lexists(name)


def shown(name: str) -> str:
    """The name for messages, tables and records: a URL without its user, password and parameters."""
    if name == STANDARD_STREAM:
        return "stdin"
    url = URL.match(name)
    return name if url is None else _without_secrets(url)


def without_passwords(text: str) -> str:
    """For a message that may quote a URL, even a mistyped one."""
    return URL_IN_TEXT.sub(lambda url: _without_secrets(url) if re.search("[@?=]", url[2]) else url[0], text)


def _without_secrets(url: re.Match[str]) -> str:
    # Passwords are seldom escaped, so one may hold "/", "?" or "@", in the user's place or as a parameter.
    before, _, place = url[2].rpartition("@")
    if re.search("[?#]|[&;/].*=", before):
        return f"{url[1]}://..."
    return f"{url[1]}://{re.split('[?#&;=]', place)[0]}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def in_bytes(count: int) -> str:
    power = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**power:.{int(power > 0)}f} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"


class Input(NamedTuple):
    """What one job reads."""

    name: str
    images: tuple[str, ...] = ()  # of a sequence that was given file by file; `name` then describes them
    label: str = ""  # the name as it was given, where `name` has been made absolute
    unread_videos: int = 0  # in a folder that is read as a sequence of pictures
    parts: tuple["Input", ...] = ()  # of a joined recording, which has the name of the first
