import threading
from typing import NamedTuple

import pytest
from hypothesis import settings

from sbsdb_cli.cli import exit_status
from tests.support import moving_square, write_video

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def failed_with(self, status, *words):
        """One line, with these words in it, and no data."""
        return (self.status, self.out, self.err.count("\n")) == (status, "", 1) and all(
            word in self.err for word in words
        )


@pytest.fixture
def sbsdb(capfd, tmp_path, monkeypatch):
    """Runs a command line in this process, from the test's own folder. No run may leave a thread behind."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        status = exit_status([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert not [thread for thread in threading.enumerate() if thread.name.startswith("sbsdb")]
        return Outcome(status, out, "".join(line for line in err.splitlines(True) if "compiling" not in line))

    return run


@pytest.fixture
def clip(tmp_path):
    """Twelve lossless grey frames of a moving square."""
    return write_video(tmp_path / "clip.mkv", moving_square(), "ffv1", "gray").name
