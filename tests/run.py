"""Runs the unit tests and the command tests on all cores, and counts them together."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import unittest
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HANG_SECONDS = 600


def processor_seconds() -> float:
    """Of this process and its children: what a test costs, however busy the machine is."""
    return sum(os.times()[:4])


@dataclass
class Outcome:
    """Of one unit test program, or one class of command tests."""

    name: str
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    started: float = field(default_factory=processor_seconds)
    seconds: float = 0

    def finished(self) -> Outcome:
        self.seconds = processor_seconds() - self.started
        return self


def run_unit_program(program: str) -> Outcome:
    outcome = Outcome(Path(program).name)
    try:
        result = subprocess.run([program], cwd=ROOT, stdin=subprocess.DEVNULL, check=False,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                errors="replace", timeout=HANG_SECONDS,
                                env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "STDOUT"})
    except (OSError, subprocess.TimeoutExpired) as error:
        outcome.failed, outcome.notes = 1, [str(error)]
        return outcome.finished()
    begun, outcome.passed = (len(re.findall(rf"\[ +{word} +\] ", result.stdout))
                             for word in ("RUN", "OK"))
    outcome.skipped = sum(map(int, re.findall(r"\[ +SKIPPED +\].* (\d+) test\(s\)", result.stdout)))
    # A leak is reported only after every test has passed, and a program without tests is a fault.
    outcome.failed = max(begun - outcome.passed - outcome.skipped,
                         int(result.returncode != 0 or begun == 0))
    if outcome.failed:
        outcome.notes = [f"{result.stdout}exit status {result.returncode}"]
    return outcome.finished()


class CountingResult(unittest.TestResult):
    successes = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.successes += 1


def run_command_tests(name: str, tests: list[unittest.TestCase]) -> Outcome:
    outcome, result = Outcome(name), CountingResult()
    unittest.TestSuite(tests).run(result)
    faults = result.errors + result.failures
    outcome.passed = result.successes
    outcome.failed = len({getattr(test, "test_case", test).id() for test, _ in faults})
    outcome.skipped = max(0, len(tests) - outcome.passed - outcome.failed)
    outcome.notes = [f"{test}\n{trace}" for test, trace in faults]
    outcome.notes += sorted({f"skipped: {reason}" for _, reason in result.skipped})
    return outcome.finished()


def flattened(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from flattened(test) if isinstance(test, unittest.TestSuite) else [test]


def command_tests(wanted: str) -> dict[str, list[unittest.TestCase]]:
    """The tests by class. A file that cannot be imported counts as a test, which fails."""
    classes = defaultdict(list)
    for test in flattened(unittest.TestLoader().discover(str(ROOT / "tests/commands"),
                                                         top_level_dir=str(ROOT))):
        if re.search(wanted, test.id()):
            classes[test.id().rpartition(".")[0].removeprefix("tests.commands.")].append(test)
    return classes


def cores() -> int:
    return len(os.sched_getaffinity(0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="the unit test programs")
    parser.add_argument("--only", default="", help="a regular expression for the tests' names")
    parser.add_argument("--jobs", default=cores(), type=int)
    arguments = parser.parse_args()
    outcomes = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        jobs = [pool.submit(run_command_tests, *group)
                for group in command_tests(arguments.only).items()]
        jobs += [pool.submit(run_unit_program, program) for program in arguments.programs
                 if re.search(arguments.only, program)]
        for job in as_completed(jobs):
            outcome = job.result()
            outcomes.append(outcome)
            verdict = "FAIL" if outcome.failed else "ok" if outcome.passed else "skip"
            print(f"{verdict:4} {outcome.seconds:5.1f} s {outcome.passed:4}  {outcome.name}",
                  *outcome.notes, sep="\n    ", flush=True)
    passed, failed, skipped = (sum(getattr(outcome, count) for outcome in outcomes)
                               for count in ("passed", "failed", "skipped"))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
