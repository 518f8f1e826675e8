"""The synthetic traces that the benchmarks read."""

from __future__ import annotations

import random
from dataclasses import dataclass
from pathlib import Path

from tests.generator import CopyKind, Memory, Process, Trace, write_kineto, write_nsys
from tests.generator.tiling import tile_export

TILE_KERNELS = 4096
KERNELS_PER_STEP = 64
KERNEL_PERIOD_NS = 60_000


@dataclass(frozen=True)
class Shape:
    """What surrounds each kernel in a large export."""

    ranges: int = 5
    other_calls: int = 1
    processes: int = 2
    kernel_names: int = 60
    shuffle: bool = False
    distinct_names: int = 0


# The others are compared with the first, by time per row.
SHAPES = {
    "nvtx": Shape(),
    "api": Shape(ranges=0, other_calls=2, processes=1),
    "names": Shape(distinct_names=1_000_000),
    "shuffled": Shape(shuffle=True),
    "one-kernel": Shape(kernel_names=1),
    "processes": Shape(processes=64),
}


def add_operation(process: Process, shape: Shape, number: int, dice: random.Random) -> None:
    """Nested ranges as PyTorch names them, API calls, a kernel, and now and then a copy."""
    start = number * KERNEL_PERIOD_NS
    kind = dice.randrange(shape.kernel_names)
    for depth in range(shape.ranges):
        process.range(f"aten::operator_{kind}_{depth}, op_id = {number * shape.ranges + depth}",
                      start + 100 * depth, start + 30_000 - 100 * depth - dice.randrange(100))
    for call in range(shape.other_calls):
        begin = start + 1000 + 2000 * call
        process.call(("cudaStreamWaitEvent_v3020", "cudaStreamSynchronize_v3020")[call % 2], begin,
                     begin + dice.randrange(300, 1900))
    launch = start + 10_000, start + dice.randrange(13_000, 19_000)
    work = start + 20_000, start + 22_000 + dice.randrange(900 * (kind + 1))
    if kind == 1:
        process.nccl("AllReduce", *work, launch=launch, size=1 << 20, ranks=shape.processes)
    else:
        process.kernel(f"kernel_{kind}", *work, launch=launch,
                       demangled=f"void kernel_{kind}<float, {number % 3}>(float const*, float*)")
    if number % 4 == 0:
        process.copy(start + 26_000, start + dice.randrange(28_000, 50_000),
                     1 << dice.randrange(8, 20), host=Memory.PINNED,
                     kind=dice.choice((CopyKind.HOST_TO_DEVICE, CopyKind.DEVICE_TO_DEVICE)),
                     launch=(start + 20_000, start + 25_000))


def build_trace(shape: Shape, kernels: int) -> Trace:
    trace, dice = Trace(), random.Random(1)
    for rank in range(shape.processes):
        process = trace.process(rank=rank, device=rank % 8)
        for number in range(kernels // shape.processes):
            if shape.ranges and number % KERNELS_PER_STEP == 0:
                process.range("step", number * KERNEL_PERIOD_NS,
                              (number + KERNELS_PER_STEP) * KERNEL_PERIOD_NS - 1, registered=True)
            add_operation(process, shape, number, dice)
    return trace


def write_export(path: Path, shape: Shape, megabytes: int) -> None:
    write_nsys(build_trace(shape, TILE_KERNELS), path, payloads="none")
    tile_export(path, max(1, round(megabytes * 1e6 / path.stat().st_size)), shuffle=shape.shuffle,
                distinct_names=shape.distinct_names)


def write_chrome_trace(path: Path, megabytes: int) -> None:
    kernels_per_megabyte = 535
    write_kineto(build_trace(Shape(processes=1), megabytes * kernels_per_megabyte), path)


def write_wide_export(path: Path, names: int) -> None:
    """Many kernel names with a few launches each."""
    trace, dice = Trace(), random.Random(1)
    process = trace.process()
    for number in range(4 * names):
        start = number * KERNEL_PERIOD_NS
        process.kernel(f"kernel_{number % names}", start + 9000,
                       start + dice.randrange(10_000, 50_000), launch=(start, start + 5000))
    write_nsys(trace, path)
