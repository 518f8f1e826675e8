"""Installation, the tarball and the Debian package."""

import os
import shutil
import subprocess
import tarfile
import unittest

from tests.commands.support import (NAVC, ROOT, NavcTest, files_under, needs_plain_build,
                                    needs_program, read_json)
from tests.generator.scenario import Workload, series_arguments, write_series


@needs_plain_build
class Installation(NavcTest):
    def run_program(self, *command, status=0, **options):
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                                check=False, **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def make(self, *arguments, **options):
        """With a build folder of its own, in which the program under test counts as just built."""
        self.build = self.folder / "build"
        self.build.mkdir(exist_ok=True)
        shutil.copy(NAVC, self.build / "navc")
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith(("MAKE", "MFLAGS"))}
        return self.run_program("make", "-C", ROOT, f"BUILD={self.build}",
                                f"MAKE=make --old-file={self.build}/navc",
                                f"--old-file={self.build}/navc", *arguments, env=environment,
                                **options)

    def assert_runs_the_main_job(self, program):
        runs = write_series(self.folder / "runs", Workload(steps=2), (1, 2))
        self.run_program(program, *series_arguments(runs), "--figures", "none")
        self.assertEqual(len(read_json(self.folder / "output/report.json")["scaling"]["points"]), 2)

    def test_install_and_uninstall_touch_only_their_own_files(self):
        places = f"DESTDIR={self.folder}/stage area", "PREFIX=/opt/tools"
        prefix = self.folder / "stage area/opt/tools"
        (prefix / "share/doc/navc").mkdir(parents=True)
        (prefix / "share/doc/navc/notes").write_text("mine")
        self.make("install", *places)
        self.assertLessEqual({"bin/navc", "share/man/man1/navc.1", "share/doc/navc/README.md",
                              "share/bash-completion/completions/navc"}, files_under(prefix).keys())
        self.assert_runs_the_main_job(prefix / "bin/navc")
        self.make("uninstall", *places)
        self.assertEqual(files_under(prefix), {"share/doc/navc/notes": b"mine"})

    @needs_program("dpkg-shlibdeps")
    def test_the_package_names_its_libraries_and_runs(self):
        self.make("deb")
        package, = self.build.glob("navc_*.deb")
        fields = self.run_program("dpkg-deb", "--field", package).stdout
        self.assertIn(f"Version: {self.navc('--version').stdout.split()[1]}\n", fields)
        self.assertRegex(fields, "Depends: .*libsqlite3")
        self.run_program("dpkg-deb", "--extract", package, "root")
        self.assert_runs_the_main_job(self.folder / "root/usr/bin/navc")

    @needs_program("git")
    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a clone")
    def test_the_tarball_holds_every_file_of_the_repository(self):
        self.make("dist")
        archive, = self.build.glob("navc-*.tar.gz")
        with tarfile.open(archive) as tar:
            packed = {name.partition("/")[2] for name in tar.getnames()}
        tracked = self.run_program("git", "-C", ROOT, "ls-files").stdout.splitlines()
        self.assertEqual({name for name in tracked if (ROOT / name).exists()} - packed, set())

    def test_a_missing_library_stops_the_build_with_advice_but_not_the_setup(self):
        result = self.make("PKG_CONFIG=false", self.folder / "build/common/text.o", status=2)
        self.assertIn("make setup", result.stderr)
        self.make("PKG_CONFIG=false", "--dry-run", "setup")

    def test_the_users_flags_add_to_the_needed_ones(self):
        command = self.make("--dry-run", "CFLAGS=-O3", "CPPFLAGS=-DMINE",
                            self.folder / "build/common/text.o").stdout
        self.assertLessEqual({"-O3", "-DMINE", "-fopenmp", "-std=c11", "-ffp-contract=off"},
                             set(command.split()))
