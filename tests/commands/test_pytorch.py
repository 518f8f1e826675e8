"""PyTorch (Kineto) traces as input."""

import gzip
import json

from tests.commands.support import TRACES, NavcTest, by_name, needs_shared
from tests.generator import Memory, Trace, write_kineto, write_nsys


def span(category, name, ts=1, dur=1, pid=9, **args):
    return json.dumps({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": 9, "ts": ts,
                       "dur": dur, "args": args})


def durations(entries, key="total"):
    return {entry["name"]: entry["duration_ns"][key] for entry in entries}


def add_step(process, at, slack_ns):
    process.range("step", at, at + 90_000)
    process.operator("aten::mm", at + 10, at + 900, shapes=[[8, 64], []])
    process.kernel("gemm", at + 500 + slack_ns, at + 9000, launch=(at + 100, at + 500),
                   demangled="void ns::gemm<4>(float*)")
    process.copy(at + 9000, at + 9700, 4096, host=Memory.PINNED, launch=(at + 1000, at + 1100))
    process.memset(at + 9800, at + 9900, 8, launch=(at + 1200, at + 1300))
    process.graph_nodes([("node", at + 20_000 + n, at + 20_001 + n) for n in range(100)],
                        launch=(at + 1400, at + 1500))
    for n, operation in enumerate(("AllReduce", "AllGather", "ReduceScatter"), 3):
        process.nccl(operation, at + n * 10_000, at + n * 11_000, size=4096, ranks=4,
                     launch=(at + n * 1000, at + n * 1100))


class PytorchTest(NavcTest):
    def read(self, *events, head="", tail=""):
        path = self.folder / "trace.json"
        text = f'{{{head}"traceEvents": [{",".join(events)}]{tail}}}'
        path.write_bytes(text.encode(errors="surrogateescape"))
        profile = self.extract(path)
        self.warnings = "\n".join(profile["warnings"])
        return profile

    def test_the_same_events_measure_as_in_an_export(self):
        trace = Trace()
        process = trace.process(rank=0)
        process.nccl_init(0, 1, ranks=4)
        for step in range(3):
            add_step(process, step * 100_000, 7 * step)
        expected = self.extract(write_nsys(trace, self.folder / "a.sqlite"))
        for name, base_time in (("a.json.gz", True), ("b.json", False)):
            found = self.extract(write_kineto(trace, self.folder / name, base_time=base_time))
            for key in ("origin_epoch_ns", "kernels", "kernel_variants", "transfers", "api",
                        "nccl"):
                self.assertEqual(found[key], expected[key], key)
        self.assertEqual(by_name(found["kernels"])["node"]["graph_nodes"], 300)
        self.assertEqual(by_name(found["tree"])["aten::mm"]["shapes"], "[[8, 64], []]")

    def test_times_keep_their_nanoseconds(self):
        profile = self.read('{"ph":"X","cat":"kernel","name":"k",'
                            '"ts":1712195495519689.700,"dur":0.200}')
        self.assertEqual(durations(profile["kernels"]), {"k": 200})
        self.assertEqual(profile["origin_epoch_ns"], "1712195495519689700")

    def test_metadata_may_follow_the_events_or_be_absent(self):
        profile = self.read(span("kernel", "k", ts=2.5), tail=', "baseTimeNanoseconds": '
                            '1711964646000000001, "distributedInfo": {"rank": 3}')
        self.assertEqual(profile["origin_epoch_ns"], "1711964646000002501")
        self.assertEqual(profile["processes"][0]["rank"], 3)
        (self.folder / "bare.json").write_text(f"[{span('Kernel', 'k')}]")
        profile = self.extract("bare.json")
        self.assertEqual((durations(profile["kernels"]), profile["origin_epoch_ns"]),
                         ({"k": 1000}, None))

    def test_short_names(self):
        names = {
            "void at::native::(anonymous namespace)::cat<f(int)::{lambda()#1}, (1>2)>(T*)": "cat",
            "std::enable_if<!(false), void>::type gemvx::kernel<int, 7>(P<int>)": "kernel",
            "ncclDevKernel_Generic(ncclDevComm*) [clone .kd]": "ncclDevKernel_Generic",
            "Cijk_Alik.kd": "Cijk_Alik", "_ZN5aiter9rms_quantIfLi4EEEvPT_": "rms_quant",
            "void cut::off<a, b<c": "off", "main_42 gpu.1": "main_42 gpu.1"}
        profile = self.read(*(span("kernel", name) for name in names))
        self.assertCountEqual(by_name(profile["kernels"]), names.values())
        self.assertCountEqual(by_name(profile["kernel_variants"]), names)

    def test_steps_and_frames_fold_and_only_work_counts(self):
        profile = self.read(
            *(span("user_annotation", f"ProfilerStep#{n}") for n in (9, 10)),
            *(span("python_function", f"<built-in method to of Tensor object at {address}>",
                   pid=pid)
              for address, pid in (("0x7f01", 9), ("0x7fab", 0))),
            span("gpu_user_annotation", "ProfilerStep#9"), span("cuda_sync", "Stream Sync"),
            span("gpu_memcpy", "Memcpy DtoH (Device -> Host)", pid=2), span("novel", "x"))
        self.assertEqual(durations(profile["nvtx"], "count"),
                         {"ProfilerStep": 2, "<built-in method to of Tensor object>": 2})
        self.assertEqual([process["pid"] for process in profile["processes"]], [9])
        copy, = profile["transfers"]
        self.assertEqual((copy["name"], copy.get("size_bytes")), ("Device-to-Host", None))
        self.assertEqual([(row["pid"], row["device"]) for row in profile["devices"]], [(9, 2)])
        self.assertIn('1 span of a kind that navc does not read, such as category "novel"',
                      self.warnings)

    def test_a_merged_trace_correlates_within_each_rank(self):
        trace = Trace()
        for rank in range(3):
            add_step(trace.process(rank=rank), rank * 10**6, 50)
        profile = self.extract(write_kineto(trace, self.folder / "all.json"))
        slack = by_name(profile["kernels"])["gemm"]["slack_ns"]
        self.assertEqual((slack["count"], slack["min"], slack["max"]), (3, 50, 50))
        self.assertEqual([(row["rank"], row["pid"]) for row in profile["processes"]],
                         [(0, 1000), (1, 1001), (2, 1002)])
        self.assertIn("1 for [TP01]", " ".join(profile["warnings"]))

    def test_traces_joined_without_labels_stay_apart(self):
        profile = self.read(*(event for pid in (1100, 1200.0) for event in (
            span("cpu_op", "op", pid=pid), span("kernel", "k", ts=pid + 3, pid=0, correlation=5),
            span("cuda_runtime", "cudaLaunchKernel", ts=pid, pid=pid, correlation=5))))
        self.assertEqual(profile["kernels"][0]["slack_ns"]["total"], 4000)
        self.assertEqual([row["pid"] for row in profile["devices"]], [1100, 1200])
        self.assertIn("share correlation ids", self.warnings)

    def test_a_malformed_event_is_skipped_and_counted_wherever_it_is(self):
        good = span("kernel", "k")
        for name in ('f("a",\n)', 'lone " quote', 'C:\\dir\\', 'early"}, "'):
            bad = span("python_function", "NAME").replace("NAME", name)
            for events in ((bad, good, good), (good, bad, good), (good, good, bad)):
                with self.subTest(name=name, place=events.index(bad)):
                    profile = self.read(*events,
                                        tail=', "deviceProperties": [{"id": 0}, {"id": 1}]')
                    self.assertEqual(durations(profile["kernels"], "count"), {"k": 2})
                    self.assertIn("skipped 1 malformed event", self.warnings)

    def test_what_can_be_understood_is_kept(self):
        profile = self.read(*(span("cpu_op", "NAME").replace("NAME", name) for name in
                              ("C:\\Users\\new.py", "bell\x07", "bad \udcff")),
                            span("kernel", "k", Device=0, rate=float("inf")).replace('"Device',
                                                                                     "Device"),
                            span("kernel", "k", dur=-1))
        self.assertCountEqual(by_name(profile["nvtx"]),
                              ["C:\\Users\\new.py", "bell\x07", "bad \ufffd"])
        self.assertEqual(durations(profile["kernels"], "count"), {"k": 1})
        self.assertEqual(profile["sources"][0]["damaged_rows"], 1)
        self.assertNotIn("malformed", self.warnings)

    def test_a_damaged_file_gives_no_totals(self):
        events = ",".join(span("kernel", "k", ts=n * n) for n in range(5000))
        text = f'{{"traceEvents": [{events}]}}'.encode()
        packed = gzip.compress(text)
        for content, saying in [(packed[:9000] + bytes(64) + packed[9064:], "gzip data"),
                                (packed[:-8] + bytes(8), "corrupt"), (packed[:-4], "truncated"),
                                (text[:-2], "truncated"), (text[:-30], "truncated"),
                                (text + text, "after the end"),
                                (text.replace(b': 0,', b': -4611686018427387,'), "146 years")]:
            with self.subTest(saying):
                (self.folder / "bad.json.gz").write_bytes(content)
                self.fails("-df", "bad.json.gz", "-nmo", "--save", "p.json",
                           saying=("bad.json.gz: ", saying))
                self.assertFalse((self.folder / "p.json").exists())

    @needs_shared
    def test_real_traces_have_their_published_totals(self):
        rows = (TRACES / "README.md").read_text().partition("## chrome/")[2].partition("##")[0]
        cells = [row.split("|") for row in rows.splitlines() if row.startswith("| `")]
        self.assertTrue(cells)
        for _, name, count, total, *_ in cells:
            with self.subTest(name):
                profile = self.extract(TRACES / f"chrome/{name.strip(' `')}.json.gz")
                kernels = profile["totals"]["kernels"]["duration_ns"]
                self.assertEqual((kernels["count"], kernels["total"]), (int(count), int(total)))
                self.assertEqual(len(profile["processes"]), 1)
