"""Mistakes that other tools have made with Nsight exports."""

from tests.commands.extraction import ExtractionTest, field_of, totals, tree_paths
from tests.commands.support import by_name, edit_export, read_csv
from tests.generator.tiling import tile_export


class Pitfalls(ExtractionTest):
    def add_kernels(self, process, name="k", delay=0):
        for start in range(delay, delay + 10_000, 1000):
            process.kernel(name, start + 300, start + 800, launch=(start, start + 100))

    def test_a_second_process_with_the_same_correlation_ids_doubles_totals_and_keeps_means(self):
        self.add_kernels(self.process)
        self.add_kernels(self.trace.process(), delay=5_000_000)
        kernel, = self.profile()["kernels"]
        self.assert_has(kernel["duration_ns"], count=20, total=10_000)
        self.assert_has(kernel["launch_overhead_ns"], count=20, mean=100)
        self.assert_has(kernel["slack_ns"], count=20, mean=200)

    def test_equal_pids_on_two_machines_are_two_processes(self):
        self.add_kernels(self.process)
        self.add_kernels(self.trace.process(pid=1001), delay=5_000_000)
        export = edit_export(self.export(), "".join(
            f"UPDATE CUPTI_ACTIVITY_KIND_{table} SET {column} = {column} - (1 << 24) + (1 << 56) "
            "WHERE start > 1000000;" for table, column in (("KERNEL", "globalPid"),
                                                           ("RUNTIME", "globalTid"))))
        profile = self.extract(export)
        self.assert_has(profile["kernels"][0]["slack_ns"], count=20, mean=200)
        self.assertEqual([device["pid"] for device in profile["devices"]], [1000, 1000])

    def test_kernels_doubled_onto_a_new_stream_double_the_sum_but_not_busy_time(self):
        self.add_kernels(self.process)
        profile = self.extract(edit_export(self.export(), """
            CREATE TEMP TABLE twins AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL;
            UPDATE twins SET streamId = 99;
            INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT * FROM twins"""))
        self.assertEqual(totals(profile, "kernels"), {"k": (20, 10_000)})
        self.assertEqual(profile["devices"][0]["busy_ns"], 5000)

    def test_a_run_without_kernels_is_no_speed_up_and_passes_no_gate(self):
        self.add_kernels(self.process)
        self.process.copy(0, 100, 8)
        before = self.export("before.sqlite")
        for edit in ("DROP TABLE", "DELETE FROM"):
            with self.subTest(edit):
                after = edit_export(self.export(), f"{edit} CUPTI_ACTIVITY_KIND_KERNEL")
                result = self.navc("-df", before, after, "--gate", "5", "--figures", "none",
                                   status=4)
                self.assertRegex(result.stdout, "(?i)no kernels")
                self.assertNotRegex(result.stdout, "faster|times as fast")

    def test_ranges_that_overlap_without_nesting_are_both_counted_and_attributed(self):
        self.process.range("early", 0, 5500, start_end=True)
        self.process.range("late", 2500, 10_000, start_end=True)
        self.process.range("pushed", 4000, 4500)
        self.add_kernels(self.process)
        profile = self.profile()
        self.assertEqual(totals(profile, "nvtx"),
                         {"early": (1, 5500), "late": (1, 7500), "pushed": (1, 500)})
        self.assertEqual(field_of(profile, "nvtx", "kernels"), {"early": 6, "late": 7, "pushed": 1})
        self.assertEqual(sum(node.get("self_gpu_ns", 0) for node in profile["tree"]), 5000)
        self.assertEqual(profile["processes"][0]["attributed_gpu_ns"], 5000)

    def test_a_million_ranges_and_kernels_finish(self):
        """Joining every range with every kernel would take hours, and end as a hang."""
        self.process.range("step", 0, 10_000)
        for start in range(0, 10_000, 1000):
            self.process.range("operator", start, start + 200)
        self.add_kernels(self.process)
        profile = self.extract(tile_export(self.export(), 33_000))
        self.assertEqual(field_of(profile, "nvtx", "kernels"),
                         {"step": 330_000, "operator": 330_000})

    def test_a_hundred_kernels_of_one_graph_are_one_launch(self):
        self.process.graph_nodes([("node", 1000 + 10 * n, 1005 + 10 * n) for n in range(100)],
                                 launch=(0, 900))
        profile = self.profile()
        self.assertEqual(totals(profile, "api"), {"cudaGraphLaunch": (1, 900)})
        self.assertEqual(totals(profile, "kernels"), {"node": (100, 500)})
        self.assert_has(profile["kernels"][0], launch_overhead_ns=None, slack_ns=None,
                        graph_nodes=100)
        self.assertEqual(profile["api"][0]["kernels"], 100)

    def test_work_launched_from_another_thread_is_shown_as_unattributed(self):
        self.process.range("backward", 0, 10_000)
        self.add_kernels(self.process.on_thread(2000))
        profile = self.profile()
        self.assertEqual(tree_paths(profile)["(outside any range)"]["gpu_ns"], 5000)
        self.assert_has(profile["processes"][0], gpu_ns=5000, attributed_gpu_ns=0)

    def test_an_nccl_kernel_with_another_protocol_suffix_is_compared_as_one_operation(self):
        self.add_kernels(self.process, "ncclDevKernel_AllGather_RING_LL")
        after = edit_export(self.export(), "UPDATE StringIds SET value = replace(value, '_LL', '')")
        self.navc("-df", self.export("before.sqlite"), after, "--figures", "none")
        tables = [table for table in (self.folder / "output/Combined Statistics").rglob("*.csv")
                  if "Communication Statistics" in table.parts]
        rows = [row for table in tables for row in read_csv(table) if "AllGather" in str(row)]
        self.assertTrue(rows)
        self.assertNotRegex(str(rows), "RING|'new'|'vanished'")
        self.assertEqual(list(by_name(self.extract(after)["nccl"])), ["AllGather"])
