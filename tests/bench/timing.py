"""Measures one command's wall time and peak memory."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tests.commands.support import Argument


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def measure(command: Sequence[Argument], env: Mapping[str, str] | None = None) -> Cost:
    """A failed command ends the benchmark: its time would mean nothing."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                 env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            raise SystemExit(f"{' '.join(words)} failed:\n{output.read().decode(errors='replace')}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def median_cost(repeats: int, run: Callable[[], Cost]) -> Cost:
    return sorted(run() for _ in range(repeats))[repeats // 2]


def evict_from_cache(path: Path) -> None:
    """Needs no privileges, but cannot reach the cache of a disk, a host or a file server."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
