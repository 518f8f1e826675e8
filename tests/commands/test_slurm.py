"""`navc study --slurm` on a real Slurm, which these tests start in namespaces of its own."""

import os
import shlex
import shutil
import subprocess
import time
import unittest

from tests.commands.cli_support import QUICK, CliTest
from tests.commands.support import HANG_SECONDS, ROOT, files_under

PROGRAMS = "slurmctld slurmd sbatch munged unshare nsenter ip hostname".split()
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


class RealSlurm(CliTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for program in PROGRAMS:
            if not shutil.which(program, path=PATH):
                raise unittest.SkipTest(f"{program} is not installed")
        log_path = cls.class_folder / "log"
        with log_path.open("w") as log:
            cls.cluster = subprocess.Popen(
                ["unshare", "-n", "-u", "sh", ROOT / "tests/commands/slurm_cluster.sh",
                 cls.class_folder], env={"PATH": PATH}, text=True, stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=log)
        cls.addClassCleanup(cls.cluster.communicate)
        if cls.cluster.stdout.readline() != "ready\n":
            errors = [line for line in log_path.read_text().splitlines() if "slurmctld" not in line]
            raise unittest.SkipTest(f"Slurm cannot start here: {' '.join(errors)[-300:]}")

    def client(self, program):
        """The command that runs one of Slurm's programs against this cluster."""
        return ["env", f"SLURM_CONF={self.class_folder}/slurm.conf", "nsenter", "-n", "-u", "-t",
                str(self.cluster.pid), shutil.which(program, path=PATH)]

    def study(self, *arguments, **options):
        env = self.stand_in("sbatch", f'exec {shlex.join(self.client("sbatch"))} "$@"')
        return self.navc("study", "it's a study.json", *QUICK, *arguments, env=env, **options)

    def write_study(self, **slurm):
        self.write_json("it's a study.json", {
            "slurm": {"time": 5, "memory": 500, "cpus": 2, "array_limit": 4, **slurm},
            "runs": [{"label": f"{n} GPU", "inputs": [f'"np" {n}/*.sqlite']} for n in (1, 2, 4)]})

    def await_empty_queue(self):
        deadline = time.monotonic() + HANG_SECONDS
        while subprocess.check_output([*self.client("squeue"), "--noheader"]):
            self.assertLess(time.monotonic(), deadline, "a job is pending for ever")
            time.sleep(0.2)

    def setUp(self):
        super().setUp()
        self.files = [path for n in (1, 2, 4)
                      for path in self.rank_exports(f'"np" {n}', n, 800_000 // n)]

    def test_a_broken_input_and_then_the_same_numbers_as_here(self):
        self.write_study(partition="main")
        out = "100%j out"
        whole = self.files[4].read_bytes()
        self.files[4].write_bytes(whole[:len(whole) // 2])
        self.assertIn("an array of 4", self.study("--slurm", "-o", out).stdout)
        self.await_empty_queue()
        note = (self.folder / out / "INCOMPLETE.txt").read_text()
        self.assertRegex(note, r'"np" 4/rank1\.sqlite: .*(truncated|damaged)')
        self.assertIn("1 of 7 inputs", note)
        self.assertFalse((self.folder / out / "report.json").exists())

        self.files[4].write_bytes(whole)
        gate = ("--gate", 5, "--scaling", "weak", "--baseline", "4 GPU")
        result = self.study("--slurm", "--wait", "-o", out, *gate, status=3)
        self.assertIn("1 to extract, 6 up to date", result.stderr)
        self.assertFalse((self.folder / out / "INCOMPLETE.txt").exists())
        self.study("-o", "local", *gate, status=3)
        self.assertEqual(self.report(out)["scaling"], self.report("local")["scaling"])
        for label in ("1 GPU", "4 GPU", "Combined Statistics"):
            self.assertEqual(*(files_under(self.folder / name / label) for name in (out, "local")))

    def test_an_array_past_the_clusters_limit_names_the_key(self):
        self.write_study(array_limit=1001)
        self.assertIn('set "slurm.array_limit"', self.study("--slurm", status=1).stderr)

    def test_a_cancelled_array_leaves_no_job_pending(self):
        self.write_study(partition="stopped", report={"partition": "main"})
        self.study("--slurm")
        subprocess.run([*self.client("scancel"), "--name=navc-extract"], check=True)
        self.await_empty_queue()
        self.assertIn("7 of 7 inputs", (self.folder / "output/INCOMPLETE.txt").read_text())
