"""The help, the manual page, the docs and bash completion name the same commands and flags."""

import re
import subprocess

from tests.commands.support import NAVC, ROOT, NavcTest, needs_program

FLAG = r"(?<![\w-])--?[a-z][\w-]*"
HELP = {"-h", "--help"}
COMPLETE = """
source "$1"; shift
COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_navc "$1"; printf '%s\\n' "${COMPREPLY[@]}"
"""


def sections(text, heading):
    """The text under each heading, by the command that it names: "" for the main one."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return {(name or "").lower(): body for name, body in zip(parts[1::2], parts[2::2])}


class Manual(NavcTest):
    def setUp(self):
        super().setUp()
        commands = re.findall(r"(?m)^  navc ([a-z]+) ", self.navc("--help").stdout)
        self.flags = {}
        for command in ("", *commands):
            names = re.findall(r"(?m)^  (-\S+(?: -\S+)*)", self.navc(*command.split(), "-h").stdout)
            self.flags[command] = set(re.findall(FLAG, " ".join(names))) - HELP
        self.assertLessEqual({"-mdl", "--nav_file", "--kernel-names"}, self.flags[""])

    def assert_documents_all(self, documented):
        """A command's section may leave out the flags that it shares with the main command."""
        self.assertEqual(set(documented), set(self.flags))
        for command, flags in self.flags.items():
            shared = self.flags[""] & flags if command else set()
            self.assertEqual(documented[command] | shared, flags, command)

    def test_the_docs(self):
        parts = sections((ROOT / "docs/commands.md").read_text(), r"^## navc ?(\w*)$")
        self.assert_documents_all({
            command: set(re.findall(FLAG, " ".join(re.findall(r"(?m)^\| (`-.*?) \| ", text))))
            for command, text in parts.items()})

    def test_the_manual_page(self):
        page = (ROOT / "docs/navc.1").read_text().replace("\\-", "-")
        parts = sections(re.sub(r"\\f[BIR]", "", page), r'^\.SH (?:OPTIONS|"NAVC (\w+)")$')
        self.assert_documents_all({
            command: set(re.findall(FLAG, " ".join(re.findall(r"(?m)^\.TP\n(-.*)", text))))
            for command, text in parts.items()})

    @needs_program("groff")
    def test_the_manual_page_is_well_formed(self):
        result = subprocess.run(["groff", "-man", "-ww", "-Tutf8", ROOT / "docs/navc.1"],
                                capture_output=True, text=True, check=True)
        self.assertEqual(result.stderr, "")

    def complete(self, *words):
        command = ["bash", "-c", COMPLETE, "bash", ROOT / "cli/navc.bash", NAVC, *words]
        return set(subprocess.check_output(command, text=True).split())

    def test_completion(self):
        self.assertEqual(self.complete(""), set(self.flags) - {""})
        for command, flags in self.flags.items():
            self.assertEqual(self.complete(command or "-nmo", "-"), flags | HELP)
        self.assertEqual(self.complete("--kernel-names", "d"), {"demangled"})
        self.assertEqual(self.complete("study", "s.json", "--figures", "=", "p"), {"png", "pdf"})
        self.assertEqual(self.complete("--top", ""), {"all"})
        self.assertEqual(self.complete("-df", "x"), set())
