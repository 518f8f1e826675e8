"""The tables of a run's "Device Activity" folder, against a trace with known answers."""

from __future__ import annotations

import json

from tests.commands.support import NavcTest, by_name, read_csv
from tests.generator import Trace, write_nsys

US, MS = 1000, 1_000_000


def known_trace():
    """From 1 ms to 21 ms: 300 tiny kernels, a wait, a gap of 6 ms, a long kernel, and NCCL."""
    trace = Trace()
    process = trace.process(rank=0)
    process.range("step", 0, 16 * MS)
    process.range("forward", 0, 4 * MS)
    for start in range(MS, 4 * MS, 10 * US):
        process.kernel("tiny", start, start + 2 * US, launch=(start - 2 * US, start - US))
    process.call("cudaStreamSynchronize_v3020", 3992 * US, 4 * MS)
    process.range("load batch", 4 * MS, 9900 * US)
    process.call("cudaMalloc_v3020", 5 * MS, 9 * MS)
    process.range("backward", 9900 * US, 10 * MS)
    process.kernel("long", 9992 * US, 17 * MS, launch=(9950 * US, 9960 * US))
    process.kernel("ncclDevKernel_AllReduce", 17 * MS, 21 * MS, launch=(16100 * US, 16200 * US))
    for time, sm, nvlink in ((2, 10, 0), (12, 90, 10), (18, 20, 60), (20, 20, 80)):
        trace.gpu_metric("SMs Active [Throughput %]", time * MS, sm)
        trace.gpu_metric("NVLink TX Requests User Data [Throughput %]", time * MS, nvlink)
    return trace


class Activity(NavcTest):
    def tables(self, *arguments, trace=None):
        write_nsys(trace or known_trace(), self.folder / "run.sqlite")
        self.navc("-df", "run.sqlite", "--figures", "none", "--tables", "csv", *arguments)
        folder = self.folder / "output/run/Device Activity"
        return {path.stem: read_csv(path) for path in folder.glob("*.csv")}

    def assert_row(self, row, expected):
        for column, value in expected.items():
            if isinstance(value, str):
                self.assertEqual(row[column], value, column)
            else:
                self.assertAlmostEqual(float(row[column]), value, places=6, msg=column)

    def test_launches_waits_and_gaps(self):
        tables = self.tables()
        self.assert_row(tables["launch_rate"][0], {
            "Process": "rank 0", "Launches": 302, "Launch Rate (1/s)": 15100,
            "Tiny (%)": 100 * 300 / 302, "Peak Rate (1/s)": 60000, "Burst Windows": 1})
        self.assert_row(tables["synchronisation"][0],
                        {"Synchronising Calls": 1, "Waiting Time (ns)": 8 * US})
        self.assertEqual([row["Name"] for row in tables["synchronising_calls"]],
                         ["cudaStreamSynchronize"])
        self.assert_row(tables["idle_gaps"][0], {
            "Duration (ns)": 6 * MS, "Start (ns)": 3992 * US, "Host Range": "load batch",
            "Host Call": "cudaMalloc"})

    def test_ranges_coverage_and_phases(self):
        tables = self.tables()
        ranges = by_name(tables["gpu_time_by_range"], "Name")
        self.assert_row(ranges["step"], {"GPU Time (ns)": 7608 * US, "Kernels": 301})
        self.assert_row(ranges["load batch"], {"GPU Time (ns)": 0, "GPU Idle Time (ns)": 5900 * US})
        self.assert_row(tables["range_coverage"][0], {"Coverage (%)": 100 * 7608 / 11608})
        self.assertEqual({row["Phase"]: float(row["GPU Time (ns)"]) for row in tables["phases"]},
                         {"Backward": 7008 * US, "Forward": 600 * US, "Data loading": 0,
                          "(no phase)": 4 * MS})

    def test_the_innermost_configured_phase_counts(self):
        phases = [{"name": "Outer", "pattern": "^STEP$"}, {"name": "Inner", "pattern": "^back"}]
        (self.folder / "phases.json").write_text(json.dumps({"activity": {"phases": phases}}))
        rows = by_name(self.tables("--config", "phases.json")["phases"], "Phase")
        self.assert_row(rows["Outer"], {"GPU Time (ns)": 600 * US})
        self.assert_row(rows["Inner"], {"GPU Time (ns)": 7008 * US})

    def test_gpu_metrics_and_nvlink(self):
        tables = self.tables()
        self.assert_row(tables["gpu_metrics"][0], {"Mean (%)": 35, "Maximum (%)": 90})
        self.assert_row(tables["nvlink"][0], {"During NCCL (%)": 70, "Outside NCCL (%)": 5})

    def test_what_is_missing_comes_with_its_flag(self):
        bare = Trace()
        bare.process().graph(MS, 2 * MS, launch=(0, US))
        flags = " ".join(row["Capture With"] for row in self.tables(trace=bare)["not_captured"])
        for flag in ("--gpu-metrics-devices", "--cuda-graph-trace=node", "nvtx"):
            self.assertIn(flag, flags)
        self.assertEqual([row["Not Captured"] for row in self.tables()["not_captured"]],
                         ["NCCL message sizes"])

    def test_flags_leave_tables_out(self):
        self.assertNotIn("launch_rate", self.tables("-nkm"))
        self.assertFalse({"phases", "gpu_time_by_range", "nvlink"} & set(self.tables("-ncm")))
        self.assertEqual(self.tables("-ngmo"), {})
