"""Seeded random traces that hold every kind of event, and every oddity seen in real ones."""

from __future__ import annotations

import random

from .events import Interval, MpiForm
from .trace import CopyKind, Memory, Process, Trace

MAX_DEPTH = 4
DOMAINS = (None, None, "solver", "io")
MPI_FORMS: tuple[MpiForm, ...] = ("tables", "other", "nvtx")
# Long enough to overflow a page of any size but the largest.
LONG_NAME = "very_long_" + "template_argument_" * 2000


class Thread:
    """Runs a random program: calls one after another, in ranges that nest."""

    def __init__(self, process: Process, dice: random.Random, now: int) -> None:
        self.process, self.dice, self.now = process, dice, now

    def length(self) -> int:
        """Mostly microseconds, but sometimes nothing, or more than 32 bits hold."""
        luck = self.dice.random()
        if luck < 0.01:
            return 0 if luck < 0.009 else self.dice.randrange(1 << 32, 1 << 34)
        return int(self.dice.lognormvariate(8.5, 1.5))

    def host_time(self) -> Interval:
        start = self.now + self.dice.randrange(2, 3000)
        self.now = start + self.length() + 2
        return start, self.now - 2

    def gpu_time(self) -> Interval:
        """It may begin before its launch has returned, and is now and then damaged."""
        start = self.now + self.dice.randrange(-2000, 30_000)
        damaged = self.dice.random() < 0.005
        return start, start - 5 if damaged else start + min(self.length(), 10**7)

    def gpu(self) -> Process:
        return self.process.on_device(self.dice.randrange(2))

    def kernel(self) -> None:
        name = self.dice.choice((f"kernel_{self.dice.randrange(12)}",) * 4 + ("ncclKernel_Reduce",))
        launch = self.host_time() if self.dice.random() < 0.95 else None
        variant = LONG_NAME if name == "kernel_0" else self.dice.choice(("int", "float"))
        work = self.gpu().kernel(name, *self.gpu_time(), launch=launch,
                                 demangled=f"{name}<{variant}>", stream=self.dice.randrange(4))
        if launch and launch[1] - launch[0] > 2 and self.dice.random() < 0.2:
            self.process.call("cuLaunchKernel", launch[0] + 1, launch[1] - 1,
                              correlation=work.correlation)

    def transfer(self) -> None:
        launch, size = self.host_time(), self.dice.randrange(1 << self.dice.randrange(1, 34))
        if self.dice.random() < 0.2:
            self.gpu().memset(*self.gpu_time(), size, launch=launch)
        else:
            self.gpu().copy(*self.gpu_time(), size, kind=self.dice.choice(list(CopyKind)),
                            host=self.dice.choice((Memory.PAGEABLE, Memory.PINNED)), launch=launch)

    def graph(self) -> None:
        launch = self.host_time()
        if self.dice.random() < 0.5:
            self.gpu().graph(*self.gpu_time(), launch=launch, graph=self.dice.randrange(3))
        else:
            self.gpu().graph_nodes([(f"kernel_{node}", *self.gpu_time()) for node in (1, 2, 3)],
                                   launch=launch)

    def call(self) -> None:
        name = self.dice.choice(("cudaMalloc_v3020", "cudaStreamSynchronize_v3020", "cuMemFree_v2",
                                 "cudaGetDriverEntryPoint_v2_v11030"))
        self.process.call(name, *self.host_time(), twin=self.dice.random() < 0.3)

    def mpi(self) -> None:
        name = self.dice.choice(("MPI_Send", "MPI_Allreduce", "MPI_Waitall", "MPI_Probe"))
        start, end = self.host_time()
        rows = 3 if name == "MPI_Waitall" and self.process.mpi_form != "nvtx" else 1
        for request in range(rows):
            self.process.mpi(name, start, end, size=self.dice.randrange(1 << 20), peer=0,
                             request=request)

    def ucx(self) -> None:
        self.process.ucx("ucp_tag_send_nbx", *self.host_time(), size=self.dice.randrange(9999))

    def range(self, depth: int) -> None:
        """Its name tells its depth, so that no range lies within one of its own name."""
        start = self.now = self.now + 1
        for _ in range(self.dice.randrange(4)):
            self.act(depth + 1)
        self.now += 1
        name = f"range_{depth}_{self.dice.randrange(4)}"
        if self.dice.random() < 0.3:
            name += f", {self.dice.choice(('seq', 'op_id'))} = {self.dice.randrange(10**6)}"
        self.process.range(name, start, self.now, domain=self.dice.choice(DOMAINS),
                           registered=self.dice.random() < 0.3, start_end=self.dice.random() < 0.2)

    def act(self, depth: int = 0) -> None:
        if depth < MAX_DEPTH and self.dice.random() < 0.4:
            self.range(depth)
        else:
            self.dice.choice((self.kernel,) * 4 + (self.transfer, self.call) * 2
                             + (self.graph, self.mpi, self.ucx))()


def random_trace(seed: int, events: int, *, start_ns: int = 0) -> Trace:
    """About so many events from `start_ns` on, in three processes whose correlation ids collide."""
    trace, dice = Trace(), random.Random(seed)
    for rank, form in enumerate(MPI_FORMS):
        process = trace.process(rank=rank, mpi_form=form)
        threads = [Thread(process.on_thread(process.pid + 100 * number), dice, start_ns)
                   for number in range(2)]
        while len(process.events) < events // len(MPI_FORMS):
            dice.choice(threads).act()
        process.range("left open", threads[0].now - 50_000, None)
        process.mark("done", threads[0].now + 1000)
    return trace
