"""Compiling all that a command may need in one go, in a process for each core.

`variants.json` lists each kernel's mixes of types, and the uses that need them. `make variants` renews it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from sbsdb_cli.compiled.cache import CacheFile
from sbsdb_cli.compiled.kernels import Kernel
from sbsdb_cli.runtime.process import tune_for_speed

VARIANTS = Path(__file__).with_name("variants.json")
WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import work; work()"
MOST_WORKERS = 6  # each takes two seconds and 200 MB to start


def example_from(types: Any) -> Any:
    """A scalar is its type's path. An array is its dtype (a code, or a path), its dimensions and whether it
    is contiguous. A tuple is its type's path and its items."""
    if isinstance(types, str):
        return resolve_name(types)()
    if isinstance(types[1], list):
        return tuple.__new__(resolve_name(types[0]), map(example_from, types[1]))
    whole = np.zeros((2,) * types[1], resolve_name(types[0]) if ":" in types[0] else types[0])
    return whole if types[2] else whole[..., ::-1]


def _variant(row: Any) -> tuple[Kernel, Any]:
    return resolve_name(row["kernel"]), tuple(map(example_from, row["types"]))


def _is_missing(row: Any) -> bool:
    try:
        kernel, example = _variant(row)
        return CacheFile(kernel.function, example).read() is None
    except (AttributeError, ImportError):  # the list is out of date, as while a kernel is being changed
        return False


def work() -> None:
    """Each byte of standard input, which the workers share, is the index of a variant."""
    tune_for_speed()
    rows = json.loads(VARIANTS.read_bytes())
    while index := os.read(0, 1):
        if _is_missing(rows[index[0]]):  # another run may have been quicker
            Kernel.compile(*_variant(rows[index[0]]))


def compile_ahead(uses: Collection[str], cores: int) -> None:
    """Whatever goes wrong, each kernel is still compiled when it is called."""
    rows = enumerate(json.loads(VARIANTS.read_bytes()))
    due = [index for index, row in rows if set(row["uses"]).intersection(uses) and _is_missing(row)]
    if not due:
        return
    start = os.getpid() % len(due) if cores == 1 else 0  # the workers of a batch thus share the work
    with suppress(OSError), ExitStack() as stack:
        queue, feed = os.pipe()
        stack.callback(os.close, queue)
        os.write(feed, bytes(due[start:] + due[:start]))
        os.close(feed)
        workers = []
        for _ in range(min(cores, MOST_WORKERS, len(due))):
            command = [sys.executable, "-P", "-c", WORKER, *sys.path]
            quiet = subprocess.DEVNULL
            workers.append(
                stack.enter_context(subprocess.Popen(command, stdin=queue, stdout=quiet, stderr=quiet))
            )
            stack.callback(workers[-1].kill)
        for worker in workers:
            worker.wait()
