"""A synthetic trace, and the methods that place events in it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .events import (Annotation, Call, Collective, Communicator, Copy, CopyKind, Diagnostic, Event,
                     Graph, Interval, Kernel, LibraryCall, Memory, Memset, MetricSample, MpiForm)

__all__ = ["CopyKind", "Memory", "Process", "Trace"]

EPOCH_NS = 1_750_000_000_123_456_789
COMPUTE_STREAM, COPY_STREAM, NCCL_STREAM = 7, 13, 21
NVTX_MARK, NVTX_PUSH_POP, NVTX_START_END = 34, 59, 60
RUNTIME_CLASS, BACKTRACE_CLASS = 0, 67
WORLD = 0x5500_0000_0000  # MPI_COMM_WORLD's handle is this plus the pid: they differ between ranks
NCCL_COMMUNICATOR = 0xF123_4567_89AB_CDEF  # beyond 63 bits, as half of all real ones are

MPI_TABLES = {
    "MPI_P2P_EVENTS": ("Send", "Isend", "Ssend", "Issend", "Bsend", "Rsend", "Recv", "Irecv",
                       "Sendrecv", "Send_init", "Recv_init"),
    "MPI_COLLECTIVES_EVENTS": ("Allreduce", "Iallreduce", "Allgather", "Alltoall", "Barrier",
                               "Bcast", "Gather", "Reduce", "Scatter"),
    "MPI_START_WAIT_EVENTS": ("Wait", "Waitall", "Start", "Startall"),
}
MPI_TABLE_OF = {f"MPI_{call}": table for table, calls in MPI_TABLES.items() for call in calls}
UCX_TABLES = {"submit": "UCP_SUBMIT_EVENTS", "progress": "UCP_PROGRESS_EVENTS",
              "other": "UCP_EVENTS"}
HOST_SOURCES = (CopyKind.HOST_TO_DEVICE, CopyKind.HOST_TO_HOST)
HOST_TARGETS = (CopyKind.DEVICE_TO_HOST, CopyKind.HOST_TO_HOST)


@dataclass
class Process:
    """One process, seen from one of its threads and one of its GPUs.

    GPU work is tied to the API call that launched it in one of two ways: `launch=(start, end)`
    adds that call, and `correlation=` takes what `call` returned. With neither it has no launch.
    """

    pid: int
    thread: int
    device: int
    rank: int | None
    mpi_form: MpiForm
    events: list[Event] = field(default_factory=list)
    communicators: list[Communicator] = field(default_factory=list)
    correlations: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def on_thread(self, thread: int) -> Process:
        """The same process, placing its events on another thread."""
        return replace(self, thread=thread)

    def on_device(self, device: int) -> Process:
        """The same process, placing its work on another GPU."""
        return replace(self, device=device)

    def with_mpi_form(self, form: MpiForm) -> Process:
        """The same process, storing its MPI calls in another form."""
        return replace(self, mpi_form=form)

    def call(self, name: str, start: int, end: int, *, correlation: int | None = None,
             twin: bool = False) -> int:
        """Adds a CUDA API call and returns its correlation id. `twin` adds its backtrace row."""
        if correlation is None:
            correlation = next(self.correlations)
        if twin:
            self.events.append(Call(name.partition("_v")[0], start - 1, end + 1, self.thread,
                                    correlation, BACKTRACE_CLASS))
        self.events.append(Call(name, start, end, self.thread, correlation, RUNTIME_CLASS))
        return correlation

    def _launched(self, name: str, launch: Interval | None, correlation: int | None) -> int:
        if launch:
            return self.call(name, *launch, correlation=correlation)
        return next(self.correlations) if correlation is None else correlation

    def kernel(self, name: str, start: int, end: int, *, launch: Interval | None = None,
               correlation: int | None = None, demangled: str | None = None,
               stream: int = COMPUTE_STREAM, graph_node: int | None = None) -> Kernel:
        correlation = self._launched("cudaLaunchKernel_v7000", launch, correlation)
        kernel = Kernel(start, end, self.device, stream, correlation, name, demangled or name,
                        graph_node)
        self.events.append(kernel)
        return kernel

    def graph_nodes(self, kernels: Sequence[tuple[str, int, int]], *, launch: Interval) -> None:
        """One graph launch traced node by node: kernels given as (name, start, end)."""
        correlation = self.call("cudaGraphLaunch_v10000", *launch)
        for node, (name, start, end) in enumerate(kernels, 1 << 33):
            self.kernel(name, start, end, correlation=correlation, graph_node=node)

    def graph(self, start: int, end: int, *, launch: Interval | None = None, graph: int = 1,
              stream: int = COMPUTE_STREAM) -> None:
        """One graph launch traced as a whole."""
        correlation = self._launched("cudaGraphLaunch_v10000", launch, None)
        self.events.append(Graph(start, end, self.device, stream, correlation, graph))

    def copy(self, start: int, end: int, size: int, *, kind: int = CopyKind.HOST_TO_DEVICE,
             host: Memory = Memory.PAGEABLE, to_device: int | None = None,
             launch: Interval | None = None, correlation: int | None = None,
             stream: int = COPY_STREAM) -> None:
        """A copy of `size` bytes. `to_device` makes it one from this GPU to that peer."""
        correlation = self._launched("cudaMemcpyAsync_v3020", launch, correlation)
        kind = kind if to_device is None else CopyKind.PEER_TO_PEER
        self.events.append(Copy(start, end, self.device, stream, correlation, size, kind,
                                host if kind in HOST_SOURCES else Memory.DEVICE,
                                host if kind in HOST_TARGETS else Memory.DEVICE, to_device))

    def memset(self, start: int, end: int, size: int, *, launch: Interval | None = None,
               correlation: int | None = None, stream: int = COMPUTE_STREAM) -> None:
        correlation = self._launched("cudaMemsetAsync_v3020", launch, correlation)
        self.events.append(Memset(start, end, self.device, stream, correlation, size))

    def range(self, name: str, start: int, end: int | None, *, domain: str | None = None,
              registered: bool = False, start_end: bool = False, end_thread: int | None = None,
              payload: dict[str, int] | None = None) -> None:
        """An NVTX push/pop range, or a start/end one. It is left open if `end` is None."""
        event_type = NVTX_START_END if start_end or end_thread else NVTX_PUSH_POP
        self.events.append(Annotation(name, start, end, self.thread, event_type, domain, registered,
                                      end_thread, payload or {}))

    def operator(self, name: str, start: int, end: int, *,
                 shapes: Sequence[Sequence[int]] = ()) -> None:
        """A PyTorch operator with its inputs' shapes; in an Nsight export, a plain range."""
        self.events.append(Annotation(name, start, end, self.thread, NVTX_PUSH_POP,
                                      shapes=[list(shape) for shape in shapes]))

    def mark(self, name: str, time: int, *, domain: str | None = None) -> None:
        self.events.append(Annotation(name, time, None, self.thread, NVTX_MARK, domain))

    def communicator(self, handle: int, *, local_rank: int, size: int, root: int,
                     uid: int = 0) -> int:
        """Declares a split of the MPI world, whose members share `root` and `uid`."""
        self.communicators.append(Communicator(handle, local_rank, size, root, uid))
        return handle

    def mpi(self, name: str, start: int, end: int, *, size: int | None = None,
            received: int | None = None, peer: int | None = None, root: int | None = None,
            request: int | None = None, communicator: int | None = None) -> None:
        """One row of an MPI call, with sizes as nsys stores them: collectives' are scaled.

        MPI_Waitall has a row per request and MPI_Sendrecv has two: call this once for each.
        """
        if self.mpi_form == "nvtx":
            self.range(name, start, end, domain="MPI", registered=True)
            return
        table = MPI_TABLE_OF.get(name) if self.mpi_form == "tables" else None
        self.events.append(LibraryCall(name, start, end, self.thread, table or "MPI_OTHER_EVENTS", {
            "commHandle": communicator or WORLD + self.pid, "tag": 0, "remoteRank": peer,
            "rootRank": root, "size": size, "recvSize": received, "requestHandle": request}))

    def ucx(self, name: str, start: int, end: int | None, *, size: int | None = None,
            table: str = "submit") -> None:
        """A UCX event in the table for "submit", "progress" or "other"."""
        self.events.append(LibraryCall(name, start, end, self.thread, UCX_TABLES[table],
                                       {"packedSize": size}))

    def nccl_init(self, start: int, end: int, *, ranks: int,
                  communicator: int = NCCL_COMMUNICATOR) -> None:
        """The call that tells an Nsight export how many ranks an NCCL communicator has."""
        self.range("ncclCommInitRank", start, end, domain="NCCL", registered=True, payload={
            "NCCL communicator ID": communicator, "No. of ranks": ranks, "Rank": self.rank or 0,
            "CUDA device": self.device})

    def nccl(self, operation: str, start: int, end: int, *, launch: Interval, size: int, ranks: int,
             communicator: int = NCCL_COMMUNICATOR, kernel: str | None = None) -> None:
        """An NCCL kernel, such as "AllReduce", and the host call that holds its launch."""
        self.range(f"nccl{operation}", *launch, domain="NCCL", registered=True,
                   payload={"NCCL communicator ID": communicator, "Message size [bytes]": size})
        name = kernel or f"ncclDevKernel_{operation}_RING_LL"
        work = self.kernel(name, start, end, launch=launch, stream=NCCL_STREAM)
        work.collective = Collective(operation, size, ranks)


@dataclass
class Trace:
    """One capture. `duration_ns` defaults to the last event's end, `world_size` to the ranks'."""

    epoch_ns: int = EPOCH_NS
    duration_ns: int | None = None
    world_size: int | None = None
    gpu_model: str = "Synthetic GPU"
    processes: list[Process] = field(default_factory=list)
    metrics: list[MetricSample] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def process(self, *, pid: int | None = None, rank: int | None = None, device: int = 0,
                mpi_form: MpiForm = "tables") -> Process:
        """Adds a process. Its MPI calls go to the four "tables", all to "other", or to "nvtx"."""
        if pid is None:
            pid = 1000 + (len(self.processes) if rank is None else rank)
        self.processes.append(Process(pid, pid, device, rank, mpi_form))
        return self.processes[-1]

    def gpu_metric(self, name: str, time: int, value: int, *, gpu: int = 0) -> None:
        self.metrics.append(MetricSample(name, time, value, gpu))

    def diagnostic(self, text: str, *, severity: int = 2) -> None:
        """Severity is 1 for information, 2 for a warning, 3 for an error and 4 for verbose."""
        self.diagnostics.append(Diagnostic(text, severity))

    def length_ns(self) -> int:
        if self.duration_ns is not None:
            return self.duration_ns
        return max((event.start if event.end is None else event.end
                    for process in self.processes for event in process.events), default=0)

    def ranks(self) -> int:
        return self.world_size or 1 + max(process.rank or 0 for process in self.processes)
