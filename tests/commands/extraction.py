"""What the tests of extraction share."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from tests.commands.support import Argument, NavcTest, by_name
from tests.generator import Trace, write_nsys

READERS = (("--reader", "pages", "-mw", "1"), ("--reader", "pages", "-mw", "3"),
           ("--reader", "sqlite", "-mw", "1"), ("--reader", "sqlite", "-mw", "2"))


def totals(profile: Any, section: str, metric: str = "duration_ns") -> dict[str, tuple[int, int]]:
    """The count and total of each name that has the metric."""
    return {entry["name"]: (entry[metric]["count"], entry[metric]["total"])
            for entry in profile[section] if entry.get(metric)}


def field_of(profile: Any, section: str, key: str) -> dict[str, Any]:
    """One field of every entry, with zero where it is absent."""
    return {name: entry.get(key) or 0 for name, entry in by_name(profile[section]).items()}


def tree_paths(profile: Any) -> dict[str, Any]:
    """The nodes by their path below the root, as "step/cudaLaunchKernel/gemm"."""
    paths: list[str] = []
    for node in profile["tree"]:
        paths.append(f"{paths[node['parent']]}/{node['name']}".lstrip("/") if paths else "")
    return dict(zip(paths, profile["tree"]))


class ExtractionTest(NavcTest):
    """Each test has an empty `self.trace` with one `self.process`."""

    def setUp(self) -> None:
        super().setUp()
        self.trace = Trace()
        self.process = self.trace.process()

    def export(self, name: str = "run.sqlite", **options: Any) -> Path:
        return write_nsys(self.trace, self.folder / name, **options)

    def profile(self, *flags: Argument, **options: Any) -> Any:
        """The profile of `self.trace`. The options are those of write_nsys."""
        return self.extract(self.export(**options), *flags)

    def assert_has(self, record: dict[str, Any], **expected: Any) -> None:
        self.assertEqual({key: record.get(key) for key in expected}, expected)

    def assert_warns(self, profile: Any, pattern: str) -> None:
        self.assertRegex("\n".join(profile["warnings"]), pattern)

    def agreed_profile(self, export: Path, *flags: Argument,
                       readers: tuple[tuple[str, ...], ...] = READERS) -> Any:
        """Asserts that every reader and thread count gives the same bytes, and returns them."""
        profile = self.extract(export, *flags, *readers[0], save="first.json")
        expected = (self.folder / "first.json").read_bytes().splitlines()
        for reader in readers[1:]:
            self.navc("-df", export, *flags, *reader, "-nmo", "--save", "other.json")
            lines = (self.folder / "other.json").read_bytes().splitlines()
            self.assertEqual([(a[:300], b[:300]) for a, b in zip(expected, lines) if a != b][:1],
                             [], reader)
        return profile
