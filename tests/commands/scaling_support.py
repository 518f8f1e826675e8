"""What the tests of timing, scaling, communication and the gate share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tests.commands.support import Argument, NavcTest, read_csv, read_json
from tests.generator import Trace, write_nsys

US, MS = 1_000, 1_000_000
BRIEF = ("--figures", "none", "--tables", "csv", "-nimo", "-ngmo")


def loop(kernels: Mapping[str, Sequence[int]], iterations: int = 10, *, step: str | None = None,
         ranks: int = 1, waits: bool = False, batch_bytes: int = 0) -> Trace:
    """Every iteration runs the kernels back to back, each once for each duration listed. It may
    copy a batch meanwhile, and end by waiting for the GPU."""
    trace = Trace()
    for rank in range(ranks):
        process = trace.process(rank=rank, device=rank)
        now = MS
        for _ in range(iterations):
            start = now
            for name, durations in kernels.items():
                for duration in durations:
                    process.kernel(name, now, now + duration, launch=(now, now + 100))
                    now += duration
            if batch_bytes:
                process.copy(start, start + US, batch_bytes)
            if waits:
                process.call("cudaDeviceSynchronize", start + 200, now)
            if step:
                process.range(step, start, now)
    return trace


class ReportTest(NavcTest):
    """`self.said` is all that the latest report printed."""

    said: str

    def exports(self, *traces: Trace) -> list[Path]:
        first = len(list(self.folder.glob("*.sqlite")))
        return [write_nsys(trace, self.folder / f"run{number}.sqlite")
                for number, trace in enumerate(traces, first)]

    def report(self, *arguments: Argument, status: int = 0) -> Any:
        result = self.navc(*arguments, *BRIEF, status=status)
        self.said = result.stdout + result.stderr
        return read_json(self.folder / "output/report.json")

    def compare(self, labels: str, traces: Sequence[Trace], *arguments: Argument,
                status: int = 0) -> Any:
        return self.report("-df", *self.exports(*traces), "-mdl", labels, *arguments, status=status)

    def table(self, stem: str) -> list[dict[str, str]]:
        """The only table of this name in the output."""
        [path] = (self.folder / "output").rglob(f"{stem}.csv")
        return read_csv(path)
