"""Writes what NAV would have extracted from a trace, with its faults of unit and of joining."""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path

from .events import Annotation, Call, Copy, CopyKind, Kernel
from .trace import Trace

Record = dict[str, object]


def metric(samples: list[int]) -> Record | None:
    """NAV keeps only positive samples, as reals. Its statistics are left out: navc ignores them."""
    kept = sorted(float(sample) for sample in samples if sample > 0)
    return {"Raw Data": kept, "Distribution": None} if kept else None


def totals(durations: list[int]) -> Record:
    return {"Time Total": sum(durations), "Instance": len(durations)}


def kernel_record(name: str, kernels: list[Kernel], calls: list[Call]) -> Record:
    """A kernel is joined to every call with its id, in whatever process."""
    pairs = [(kernel, call.start, call.end) for kernel in kernels for call in calls
             if call.correlation == kernel.correlation and call.end is not None]
    return {"Name": name, **totals([kernel.end - kernel.start for kernel in kernels]),
            "Execution Duration": metric([kernel.end - kernel.start for kernel, _, _ in pairs]),
            "Launch Overhead": metric([end - start for _, start, end in pairs]),
            "Slack": metric([kernel.start - end for kernel, _, end in pairs])}


def transfer_record(name: str, copies: list[Copy]) -> Record:
    durations = [copy.end - copy.start for copy in copies]
    sizes = [copy.size for copy in copies]
    rates = [[size, size / (ns * 1e-6)] for size, ns in zip(sizes, durations)]
    return {"Type": name, **totals(durations), "Transfer Size": metric(sizes),
            "Transfer Durations": metric(durations),
            "Bandwidth Distribution": {"Raw Data": rates} if len(set(sizes)) > 1 else None}


def write_nav(trace: Trace, path: Path) -> Path:
    """Writes the file and returns its path. Every kernel needs a launch."""
    kernels: dict[str, list[Kernel]] = defaultdict(list)
    copies: dict[str, list[Copy]] = defaultdict(list)
    ranges: dict[str, list[int]] = defaultdict(list)
    calls = []
    for event in (event for process in trace.processes for event in process.events):
        if isinstance(event, Kernel):
            kernels[event.name].append(event)
        elif isinstance(event, Copy):
            copies[CopyKind(event.kind).name.title().replace("_To_", "-to-")].append(event)
        elif isinstance(event, Call):
            calls.append(event)
        elif isinstance(event, Annotation) and event.end is not None:
            name = f"{event.domain}:{event.name}" if event.domain else event.name
            ranges[name].append(event.end - event.start)
    path.write_text(json.dumps({
        "Kernel Statistics": {"Individual Kernels": {
            str(number): kernel_record(name, rows, calls)
            for number, (name, rows) in enumerate(kernels.items())}},
        "Transfer Statistics": {"Individual Transfers": {
            name: transfer_record(name, rows) for name, rows in copies.items()}},
        "Communication Statistics": {"Individual Communications": {
            name: {"Name": name, **totals(rows), "Execution Duration": metric(rows)}
            for name, rows in ranges.items()}},
        "Total Duration": trace.length_ns()}, indent=1))
    return path
