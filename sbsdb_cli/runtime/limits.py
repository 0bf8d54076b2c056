"""Stated limits and the machine's, checked before any work."""

import math
import os
from contextlib import suppress
from pathlib import Path

from sbsdb_cli.core.errors import InputError

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192
MAX_COUNT = 1000  # individuals in an arena
MAX_WINDOW = 256
MAX_BLOCKS = 32  # each way
CONTAINER_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")
CONTAINER_CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")


def check_frame_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise InputError(
            f"{name}: frames of {width}x{height} are past the limit of "
            f"{MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels"
        )


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no container, or one without a limit
        quota, period = map(int, CONTAINER_CPU_LIMIT.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def memory_at_hand() -> int | None:
    """Bytes that this process may hope to use, where the system tells."""
    if os.name != "posix":
        return None
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    with suppress(OSError, ValueError):  # no container, or one without a limit
        limits.append(int(CONTAINER_MEMORY_LIMIT.read_text()))
    return min(limit for limit in limits if limit > 0)


def check_memory(name: str, needed: int) -> None:
    available = memory_at_hand()
    if available is not None and needed > available:
        raise InputError(
            f"{name}: these settings need about {needed / 1e9:.1f} GB of memory "
            f"at this frame size, and {available / 1e9:.1f} GB is at hand"
        )
