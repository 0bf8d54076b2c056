"""The command as a process: its signals, and standard streams that are closed or redirected."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import SBSDB, read_output, tree


@pytest.fixture
def shell(sbsdb, clip):
    sbsdb("events", clip)  # so that nothing is left to compile

    def run(arguments):
        script = f"{shlex.join(SBSDB)} {arguments}"
        finished = subprocess.run(script, shell=True, capture_output=True, text=True)
        return finished.returncode, [line for line in finished.stderr.splitlines() if "compiling" not in line]

    return run


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run - --out clip.mkv --overwrite < clip.mkv", "is an input"),
        ("run - --out m --difference link.mkv --overwrite < clip.mkv", "is an input"),
        ("run /dev/stdin --out clip.mkv --overwrite < clip.mkv", "is an input"),
        ("run clip.mkv --out - >> clip.mkv", "standard output is an input"),
        ("run clip.mkv --out - --difference d.mkv >&-", "standard output is closed"),
        ("run clip.mkv --out m --json >&-", "standard output is closed"),
        ("events clip.mkv >&-", "standard output is closed"),
        ("eval clip.mkv clip.mkv >&-", "standard output is closed"),
        ("run - --out m <&-", "standard input is closed"),
        ("run --inputs-from - --out m <&-", "standard input is closed"),
        ("events clip.mkv > /dev/full", "No space"),
    ],
)
def test_a_redirection_that_would_lose_data_is_refused(shell, tmp_path, arguments, words):
    Path("link.mkv").symlink_to("clip.mkv")
    before = tree(tmp_path)
    status, (line,) = shell(arguments)
    assert (status > 0, words in line, tree(tmp_path)) == (True, True, before), line


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", ">&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("inputs", ["clip.mkv", "clip.mkv link.mkv"])
def test_a_run_needs_no_standard_stream_that_it_sends_no_data_to(shell, inputs, redirection):
    Path("link.mkv").symlink_to("clip.mkv")
    assert shell(f"run {inputs} --out '{{stem}}.avi' {redirection}")[0] == 0
    assert len(read_output("clip.avi")) == 12
    assert shell(f"run missing.mkv --out m {redirection}")[0] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        "run loop --out m",
        "run loop/a.mp4 --out m",
        "run clip.mkv loop --out 'm/{stem}'",
        "run clip.mkv --out loop",
        "run clip.mkv --out loop/m.mkv --overwrite",
        "run clip.mkv --out m --reference loop",
        "run clip.mkv --out m --roi loop",
        "run clip.mkv --out m --config loop",
        "events clip.mkv --clips loop",
        "eval loop clip.mkv",
        "eval clip.mkv loop",
    ],
)
def test_a_loop_of_links_is_one_line(sbsdb, clip, arguments):
    Path("loop").symlink_to("loop")
    outcome = sbsdb(*shlex.split(arguments))
    (error,) = (line for line in outcome.err.splitlines() if "error" in line)
    assert (outcome.status > 0, "loop" in error, "symbolic links" in error) == (True, True, True)


@pytest.mark.parametrize(
    "module", ["threading", "click", "numpy._core", "datetime", "av.container", "llvmlite.binding"]
)
def test_ctrl_c_while_the_libraries_load_is_quiet(sbsdb, tmp_path, clip, module):
    script = f"""
import os, signal, sys
sys.modules.pop("threading", None)
sys.addaudithook(lambda event, more: event == "import" and more[0] == "{module}" and os.kill(os.getpid(), 2))
from sbsdb_cli.__main__ import main
main()
"""
    finished = subprocess.run([sys.executable, "-c", script, "run", clip, "--out", "m"], capture_output=True)
    assert (finished.returncode, finished.stderr) == (128 + signal.SIGINT, b"")
    assert list(tree(tmp_path)) == [clip]


def test_a_signal_leaves_no_lock_of_the_compiler_held():
    script = """
import os, threading, time
from llvmlite import binding
from sbsdb_cli.runtime.process import exit_on_signals
exit_on_signals()
signals = [2]
binding.ffi.register_lock_callback(lambda: signals and os.kill(os.getpid(), signals.pop()), lambda: None)
try:
    binding.get_host_cpu_name()
    time.sleep(60)
finally:
    other = threading.Thread(target=binding.get_host_cpu_name, daemon=True)
    other.start()
    other.join(20)
    print(other.is_alive(), flush=True)
    os._exit(0)
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"False\n"
