"""The events of a synthetic trace, in no particular file format."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, Union

Interval = tuple[int, int]
MpiForm = Literal["tables", "other", "nvtx"]


class CopyKind(IntEnum):
    UNKNOWN = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 8
    HOST_TO_HOST = 9
    PEER_TO_PEER = 10
    UNIFIED_HOST_TO_DEVICE = 11
    UNIFIED_DEVICE_TO_HOST = 12

    @property
    def label(self) -> str:
        return self.name.title().replace("_To_", "-to-").replace("_", " ")


class Memory(IntEnum):
    PAGEABLE = 0
    PINNED = 1
    DEVICE = 2
    MANAGED = 4


@dataclass
class Collective:
    """What NCCL was asked to do by the call that launched a kernel."""

    operation: str
    size: int
    ranks: int


@dataclass
class GpuWork:
    start: int
    end: int
    device: int
    stream: int
    correlation: int


@dataclass
class Kernel(GpuWork):
    name: str
    demangled: str
    graph_node: int | None = None
    collective: Collective | None = None


@dataclass
class Copy(GpuWork):
    size: int
    kind: int
    source_memory: Memory
    target_memory: Memory
    target_device: int | None


@dataclass
class Memset(GpuWork):
    size: int


@dataclass
class Graph(GpuWork):
    graph: int


@dataclass
class HostEvent:
    name: str
    start: int
    end: int | None
    thread: int

    @property
    def interval(self) -> Interval:
        """Empty if the event has no end."""
        return self.start, self.start if self.end is None else self.end


@dataclass
class Call(HostEvent):
    correlation: int
    event_class: int


@dataclass
class Annotation(HostEvent):
    """An NVTX range or mark, or a PyTorch operator."""

    event_type: int
    domain: str | None = None
    registered: bool = False
    end_thread: int | None = None
    payload: dict[str, int] = field(default_factory=dict)
    shapes: list[list[int]] | None = None  # only an operator has them


@dataclass
class LibraryCall(HostEvent):
    """A row of one of the MPI or UCX tables, with that table's own columns."""

    table: str
    columns: dict[str, int | None]


Event = Union[Kernel, Copy, Memset, Graph, Call, Annotation, LibraryCall]


@dataclass
class Communicator:
    handle: int
    local_rank: int
    size: int
    root: int | None
    uid: int | None


@dataclass
class MetricSample:
    name: str
    time: int
    value: int
    gpu: int


@dataclass
class Diagnostic:
    text: str
    severity: int
