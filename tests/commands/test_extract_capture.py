"""Schemas, clocks and diagnostics, and the real exports against their independent checker."""

import subprocess
import sys

from tests.commands.extraction import READERS, ExtractionTest, totals
from tests.commands.reference import Reference
from tests.commands.support import SHARED, TRACES, edit_export, needs_shared
from tests.generator.chaos import random_trace
from tests.generator.schema import TABLES, VERSIONS


class Schemas(ExtractionTest):
    def test_every_year_gives_the_same_answers(self):
        self.trace = random_trace(1, 600)
        reference = Reference(self.trace)
        for year, version in VERSIONS.items():
            with self.subTest(year):
                profile = self.profile(year=year, lazy=year % 2 == 0)
                self.assertEqual(reference.faults(profile), [])
                self.assert_has(profile["sources"][0], file="run.sqlite", format="nsys",
                                schema=version)
                self.assertTrue(profile["synthetic"])

    def test_any_table_but_the_strings_may_be_missing(self):
        self.trace = random_trace(2, 300)
        whole = self.export("whole.sqlite", lazy=False)
        expected = totals(self.extract(whole), "kernels")
        for table in TABLES.keys() - {"StringIds"}:
            with self.subTest(table):
                export = edit_export(self.copy_of(whole, "part.sqlite"), f"DROP TABLE {table}")
                self.assertEqual(totals(self.extract(export), "kernels"),
                                 {} if table.endswith("KERNEL") else expected)

    def test_an_export_is_synthetic_only_if_it_says_so(self):
        self.process.kernel("k", 0, 10)
        export = edit_export(self.export(), "DELETE FROM META_DATA_EXPORT WHERE name LIKE 'NAVC%'")
        self.assertFalse(self.extract(export).get("synthetic"))

    def test_the_environment_stays_out_of_the_profile(self):
        self.process.kernel("k", 0, 10)
        self.assertIn(b"hunter2", self.export().read_bytes())
        self.assertNotIn("hunter2", str(self.profile()))


class Clocks(ExtractionTest):
    def test_the_session_start_is_added_once(self):
        self.process.kernel("k", -500, 1000)
        self.trace.duration_ns = 123_456
        for normalized in (False, True):
            with self.subTest(normalized=normalized):
                profile = self.profile(normalized=normalized)
                first = int(profile["origin_epoch_ns"]) + profile["devices"][0]["first_ns"]
                self.assertEqual(first, self.trace.epoch_ns - 500)
                self.assertEqual(profile["sources"][0]["capture_ns"], 123_456)

    def test_a_time_too_far_from_the_start_for_a_profile_is_damage(self):
        self.process.kernel("near", 0, 10)
        self.process.kernel("far", -(1 << 62) - 5, 10)
        profile = self.profile(normalized=True)
        self.assertEqual([entry["name"] for entry in profile["kernels"]], ["near"])
        self.assert_warns(profile, "damaged")

    def test_the_oldest_schema_has_no_wall_clock(self):
        self.process.kernel("k", 0, 10)
        self.assertIsNone(self.profile(year=2021)["origin_epoch_ns"])


class Diagnostics(ExtractionTest):
    def test_routine_notes_are_not_lost_events(self):
        self.process.kernel("k", 0, 10)
        self.trace.diagnostic("Not all CUDA events might have been collected.")
        self.trace.diagnostic("No NVTX events collected. Does the process use NVTX?")
        profile = self.profile()
        self.assertEqual(profile["sources"][0]["lost_event_reports"], 0)
        self.assertEqual(profile["warnings"], [])

    def test_dropped_records_are(self):
        self.process.kernel("k", 0, 10)
        self.trace.diagnostic("CUPTI dropped 120 records.")
        self.trace.diagnostic("Number of incomplete CUPTI events dropped: 3.", severity=1)
        profile = self.profile()
        self.assertEqual(profile["sources"][0]["lost_event_reports"], 2)
        self.assert_warns(profile, "lost|dropped")


@needs_shared
class RealExports(ExtractionTest):
    def test_the_readers_agree_with_each_other_and_with_the_checker(self):
        exports = sorted((TRACES / "nsys").glob("*.sqlite"))
        self.assertTrue(exports)
        for export in exports:
            with self.subTest(export.name):
                self.agreed_profile(export, readers=READERS[1:3])
                check = subprocess.run([sys.executable, SHARED / "tools/check-profile",
                                        self.folder / "first.json", export],
                                       capture_output=True, text=True, check=False)
                self.assertEqual(check.returncode, 0, check.stdout + check.stderr)
