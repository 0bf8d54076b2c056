import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from tests.support import SBSDB, moving_square, tree, wait_for, write_video

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and process, and its two worker processes, which work in another folder."""
    home = tmp_path / "dask"
    home.mkdir()
    with ExitStack() as stack:

        def start(*arguments):
            command = [*DASK, *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        wait_for(
            lambda: (home / "scheduler.json").exists() and (home / "scheduler.json").read_text().endswith("}")
        )
        address = json.loads((home / "scheduler.json").read_text())["address"]
        worker = ("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        yield address, scheduler, [start(*worker), start(*worker)]


def holds_open(process, name):
    return any(os.path.realpath(link).endswith(name) for link in Path(f"/proc/{process.pid}/fd").iterdir())


def test_a_cluster_that_loses_a_worker_gives_what_a_local_run_does(sbsdb, tmp_path, cluster):
    address, scheduler, workers = cluster
    names = [write_video(tmp_path / "slow.mp4", np.tile(moving_square(38), (40, 1, 1))).name]
    names += [write_video(tmp_path / f"{count}.mp4", moving_square(count)).name for count in (10, 11, 12)]
    arguments = ["run", *names, "--out", "out/{stem}/", "--objects", "out/{stem}.csv", "--exclude", "0,0,9,9"]
    with subprocess.Popen(
        [*SBSDB, *arguments, "--scheduler", address], stderr=subprocess.PIPE, text=True
    ) as process:
        wait_for(lambda: any(Path("out").glob(".slow*/*/output/000002.png")))
        next(worker for worker in workers if holds_open(worker, "slow.mp4")).send_signal(signal.SIGKILL)
        assert not Path("out/slow").exists()
        err = process.communicate()[1]
    assert (process.returncode, err.splitlines()[-1]) == (0, "sbsdb: 4 inputs: 4 done"), err
    remote = tree(Path("out"))
    shutil.rmtree("out")
    assert sbsdb(*arguments).status == 0
    assert remote == tree(Path("out"))

    events = [*SBSDB, "events", *names[1:], "missing.mp4"]
    there, here = (
        subprocess.run(events + more, capture_output=True, text=True)
        for more in (["--scheduler", address], [])
    )
    assert (there.returncode, there.stdout) == (1, here.stdout)
    assert there.stdout.count("\n") == 4

    shutil.rmtree("out")
    command = [*SBSDB, *arguments, "--scheduler", address, "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: any(Path("out").glob(".slow*/*/output/000002.png")))
        scheduler.kill()
        err = process.communicate()[1]
    assert (process.returncode, err) == (1, f"sbsdb: error: {address}: the scheduler was lost\n")


def test_what_a_cluster_cannot_do_is_refused(sbsdb, clip, monkeypatch):
    assert sbsdb("run", clip, "--out", "-", "--scheduler", "127.0.0.1:1").failed_with(2, "standard output")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert sbsdb("run", clip, "--out", "m", "--scheduler", "127.0.0.1:1").failed_with(2, "sbsdb[cluster]")
