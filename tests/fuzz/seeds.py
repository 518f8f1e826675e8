"""Writes the fuzzers' first inputs, all synthetic: python3 -m tests.fuzz.seeds FOLDER."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

from tests.generator import Memory, Process, Trace, write_kineto, write_nsys
from tests.generator.nav import write_nav

ROOT = Path(__file__).resolve().parents[2]
MALFORMED_EVENTS = (
    '{"ph": "X", "cat": "python_function", "name": "f("a",\n)", "pid": 1, "ts": 1, "dur": 1}',
    '{"ph": "X", "cat": "cpu_op", "name": "C:\\Users \\ud83d\\ude80 <a at 0x1f>", "pid": 7,'
    ' "tid": "main", "ts": 1e0, "dur": "2", "args": {Device": inf, "rank": 1}}',
    '{"ph": "X", "cat": "Kernel", "name": "_ZN2at3addIfEEvv.kd", "pid": 0, "ts": 5, "dur": 1}',
    '{"ph": "M", "name": "process_sort_index", "pid": 0, "args": {"sort_index": 5000000}}',
)


def add_everything(process: Process, rank: int) -> None:
    """One of each kind of event that a reader or a profile knows."""
    process.mpi("MPI_Init", 0, 900)
    process.nccl_init(1000, 1900, ranks=2)
    pair = process.communicator(77, local_rank=1 - rank, size=2, root=1)
    for start in (10_000, 110_000):
        process.range("step", start, start + 90_000)
        process.operator("aten::mm, seq = 1", start + 100, start + 900, shapes=[[2, 3], []])
        process.kernel("gemm", start + 1000, start + 9000 + start // 100 + rank,
                       launch=(start + 200, start + 700), demangled="void ns::gemm<4>(float*)")
        process.copy(start + 9000, start + 12_000, 4096 + start, host=Memory.PINNED,
                     launch=(start + 1000, start + 1200))
        process.nccl("AllGather", start + 40_000, start + 50_000, size=1024, ranks=2,
                     launch=(start + 2000, start + 2500))
        process.call("cudaDeviceSynchronize", start + 3000, start + 51_000)
        process.mpi("MPI_Send", start + 52_000, start + 60_000, size=64, peer=rank,
                    communicator=pair)
        process.mpi("MPI_Allreduce", start + 61_000, start + 70_000, size=16, received=16)
    process.copy(210_000, 211_000, 1 << 20, to_device=1 - rank, launch=(201_000, 201_500))
    process.memset(212_000, 213_000, 8, launch=(202_000, 202_500))
    process.graph(214_000, 215_000, launch=(203_000, 203_500))
    process.graph_nodes([("node", 216_000, 217_000)], launch=(204_000, 204_500))
    process.ucx("ucp_tag_send_nbx", 205_000, 206_000, size=64)
    process.range("MPI_Wait", 207_000, 208_000, domain="MPI")
    process.mpi("MPI_Finalize", 220_000, 221_000)


def small_trace(ranks: int) -> Trace:
    trace = Trace()
    for rank in range(ranks):
        add_everything(trace.process(rank=rank, device=rank), rank)
    for time in (12_000, 55_000):
        trace.gpu_metric("SMs Active [Throughput %]", time, time // 1000)
    trace.diagnostic("CUPTI dropped 3 events")
    return trace


def write_exports(folder: Path) -> None:
    """The smallest pages give trees of several levels, and overflow chains, in a small file."""
    trace = small_trace(2)
    trace.processes[0].range("long " * 400, 0, None)
    for start in range(300_000, 300_100):
        trace.processes[0].call("cudaGetDevice", start, start)
    write_nsys(trace, folder / "new.sqlite", page_size=512, payloads="blob")
    write_nsys(small_trace(1), folder / "json.sqlite", page_size=512, year=2026)
    write_nsys(small_trace(1), folder / "old.sqlite", page_size=1024, year=2021)


def write_proton(path: Path) -> None:
    def frame(name: str, metrics: dict[str, object], *children: object) -> dict[str, object]:
        return {"frame": {"name": name}, "metrics": metrics, "children": children}

    kernel = frame("gemm", {"time (ns)": 900, "count": 3, "device_id": "0", "device_type": "CUDA"})
    older = frame("add", {"Time (ns)": 5, "Count": 1, "DeviceId": "0", "DeviceType": "CUDA"})
    device = {"arch": "90", "num_sms": 132, "clock_rate": 1_980_000, "bus_width": 5120,
              "memory_clock_rate": 2_619_000}
    scope = frame("a/b.py:f@3", {"flops16": 4e9, "bytes": 2048}, kernel, older)
    path.write_text(json.dumps([frame("ROOT", {"count": 0}, scope), {"CUDA": {"0": device}}]))


def write_seeds(root: Path) -> None:
    for name in ("pages", "profile", "nav", "chrome", "proton", "study"):
        (root / name).mkdir(parents=True, exist_ok=True)
    write_exports(root / "pages")
    write_kineto(small_trace(1), root / "chrome/one.json", raw_events=MALFORMED_EVENTS)
    write_kineto(small_trace(2), root / "chrome/merged.json", base_time=False)
    write_kineto(small_trace(1), root / "chrome/packed.json.gz")
    (root / "chrome/bare.json").write_text(f"[{','.join(MALFORMED_EVENTS)}]")
    shutil.copyfile(ROOT / "tests/frozen/timeline_v1.json", root / "chrome/timeline.json")
    for ranks in (1, 2):
        write_nav(small_trace(ranks), root / f"nav/{ranks}.nav")
    write_proton(root / "proton/scopes.hatchet")
    for name in ("profile", "study"):
        for sample in (*ROOT.glob(f"tests/frozen/{name}_*.json"),
                       *ROOT.glob(f"config/examples/{name}.json")):
            shutil.copyfile(sample, root / name / sample.name)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
