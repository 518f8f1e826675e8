"""Text stays text: one list of awkward names and labels goes through the whole report."""

import csv
import json
import re
import subprocess
import unittest

from tests.commands.support import (AWKWARD_LABELS, AWKWARD_NAMES, HANG_SECONDS, NavcTest,
                                    needs_program, read_csv, read_json)
from tests.generator import Trace, write_nsys

CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
NUMBER = re.compile(r"-?[0-9.]+(e[-+]?[0-9]+)?")
DURATIONS = "Kernel Statistics/Execution_Duration_summary_statistics"


def repaired(text):
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def unguarded(cell):
    """The name in a CSV cell, without the apostrophe that keeps it from being a formula."""
    return re.sub(r"^'(?=[' \t\r\n]*[-=+@])", "", cell)


def trace_of(names, length=100):
    trace = Trace()
    process = trace.process()
    for number, name in enumerate(names):
        start = 10_000 * (number + 1)
        process.range(name, start - 100, start + 9000)
        process.kernel(name, start, start + length + number, launch=(start - 50, start - 20))
    return trace


class AwkwardTextTest(NavcTest):
    def export(self, stem, names, length=100):
        write_nsys(trace_of(names, length), self.folder / f"{stem}.sqlite")
        return f"{stem}.sqlite"

    def report(self, *arguments):
        """Runs a report, and checks all that it wrote."""
        result = self.navc(*arguments)
        self.assertNotRegex(result.stdout + result.stderr, CONTROL_CHARACTERS)
        self.assert_nothing_escaped()
        out = self.folder / "output"
        self.assertEqual(set(self.folder.iterdir()) - set(self.folder.glob("*.sqlite")), {out})
        paths = list(out.rglob("*"))
        self.assertEqual(len({str(path).casefold() for path in paths}), len(paths))
        checks = {".csv": self.check_csv, ".md": self.check_markdown, ".json": read_json,
                  ".html": self.check_markup, ".svg": self.check_markup, ".xml": self.check_markup}
        for path in paths:
            self.assertNotRegex(path.name, CONTROL_CHARACTERS)
            if path.suffix in checks and path.is_file():
                checks[path.suffix](path)
        return out

    def check_csv(self, path):
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file, strict=True))
        self.assertEqual({len(row) for row in rows}, {len(rows[0])}, path)
        formulas = [cell for row in rows for cell in row
                    if re.match(r"\s*[-=+@]", cell) and not NUMBER.fullmatch(cell)]
        self.assertEqual(formulas, [], path)

    def check_markup(self, path):
        self.assertNotIn("<script>alert", path.read_text(encoding="utf-8"), path)

    def check_markdown(self, path):
        self.check_markup(path)
        text = path.read_text(encoding="utf-8")
        self.assertNotRegex(text, CONTROL_CHARACTERS)
        for table in re.findall(r"(?m)(?:^\|.*\n)+", re.sub(r"\\.", "", text)):
            self.assertEqual(len({line.count("|") for line in table.splitlines()}), 1, path)

    def compile_latex(self, path):
        result = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode",
             "-jobname=check", path], cwd=self.folder, stdin=subprocess.DEVNULL, check=False,
            capture_output=True, encoding="utf-8", errors="replace", timeout=HANG_SECONDS)
        self.assertEqual(result.returncode, 0, result.stdout[-2000:])
        log = (self.folder / "check.log").read_text(encoding="utf-8", errors="replace")
        for fault in ("Missing character", "Float too large"):
            self.assertNotIn(fault, log)
        self.assert_nothing_escaped()
        return log

    def test_names(self):
        out = self.report("-df", self.export("a", AWKWARD_NAMES),
                          self.export("b", AWKWARD_NAMES[1:], 5000), "--top", "all",
                          "--figures", "none", "--bundle", "--gate", 1000)
        for table in (f"a/{DURATIONS}",
                      "Combined Statistics/Kernel Statistics/Kernel_Statistics_comparison"):
            names = [unguarded(row["Name"]) for row in read_csv(out / f"{table}.csv")]
            self.assertCountEqual(names, map(repaired, AWKWARD_NAMES))
        means = [read_csv(path)[0]["Mean"]
                 for path in out.glob("a/Kernel Statistics/Individual Kernels/*/*.csv")]
        self.assertCountEqual(map(int, means), range(100, 100 + len(AWKWARD_NAMES)))

    def test_labels(self):
        exports = [self.export("a", AWKWARD_NAMES[:1])] * len(AWKWARD_LABELS)
        out = self.report("-df", *exports, "-mdl", ",".join(AWKWARD_LABELS), "--figures", "none",
                          "--baseline", "=1+1", "--gate", 5, "-nimo")
        self.assertEqual(len(list(out.glob("*/a_parsed_stats.json"))), len(AWKWARD_LABELS))
        self.assertEqual([run["label"] for run in read_json(out / "report.json")["runs"]],
                         [repaired(label) for label in AWKWARD_LABELS])

    @needs_program("gnuplot")
    def test_names_and_labels_in_figures(self):
        commands = [label for label in AWKWARD_LABELS if "touch" in label]
        export = self.export("a", commands)
        out = self.report("-df", export, self.export("b", commands, 5000), "-mdl",
                          ",".join(commands[:2]), "-ncm", "-nsmo", "--top", 1, "--figures", "svg")
        scripts = list(out.rglob("*.gp"))
        self.assertTrue(scripts)
        self.assertEqual([path for path in scripts if not path.with_suffix(".svg").is_file()], [])

    @needs_program("pdflatex")
    def test_latex_compiles_alone_and_within_a_document(self):
        codes = [*range(1, 0x250), *range(0x370, 0x460), *range(0x2000, 0x2270)]
        letters = "".join(map(chr, codes))
        names = [*AWKWARD_NAMES, "[first", "*first", "行" * 5000, "\\" * 5000, "W" * 5000,
                 *(letters[at:at + 100] for at in range(0, len(letters), 100))]
        out = self.report("-df", self.export("a", names), self.export("b", names[:3], 500),
                          "-mdl", f"{AWKWARD_NAMES[24]},{AWKWARD_NAMES[-1]}", "--figures", "none",
                          "--tables", "tex", "--top", 4)
        tables = [*out.glob("Combined Statistics/*.tex"), *out.glob(f"*/{DURATIONS}.tex"),
                  *out.glob("*/Kernel Statistics/Individual Kernels/*/*general*.tex")]
        body = "".join(path.read_text(encoding="utf-8") for path in tables)
        (self.folder / "tables.tex").write_text(body, encoding="utf-8")
        (self.folder / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}"
            r"\typeout{The paper goes on}\end{document}")
        self.assertIn("The paper goes on", self.compile_latex("paper.tex"))
        self.compile_latex(self.copy_of(max(tables, key=lambda path: path.stat().st_size)).name)

    @needs_program("pdflatex")
    def test_latex_compiles_with_thousands_of_rows(self):
        one = {"count": 1, "total": 1, "min": 1, "max": 1, "mean": 1, "median": 1, "stddev": 0}
        kernels = [{"name": f"k{number}", "duration_ns": one} for number in range(2500)]
        (self.folder / "a.json").write_text(json.dumps(
            {"format": "navc-profile", "version": 1, "kernels": kernels}))
        self.navc("-jf", "a.json", "--figures", "none", "--tables", "tex", "-nimo")
        log = self.compile_latex(self.copy_of(self.folder / f"output/a/{DURATIONS}.tex").name)
        self.assertNotIn("Overfull", log)


if __name__ == "__main__":
    unittest.main()
