"""Synthetic traces with known answers, as Nsight Systems exports or PyTorch (Kineto) traces.

    trace = Trace()
    process = trace.process(rank=0)
    process.range("step", 0, 9000)
    process.kernel("gemm", 1000, 5000, launch=(100, 600))
    write_nsys(trace, folder / "run.sqlite")
    write_kineto(trace, folder / "run.json.gz")

Times are integer nanoseconds after the capture's start. Every file is marked as synthetic.
scenario.py builds whole scaling series from these parts.
"""

from .kineto import write_kineto
from .nsys import write_nsys
from .trace import CopyKind, Memory, Process, Trace

__all__ = ["CopyKind", "Memory", "Process", "Trace", "write_kineto", "write_nsys"]
