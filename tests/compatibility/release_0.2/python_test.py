"""The Python package as a user of release 0.2 calls it, and the script's folders that the release stored."""

import inspect
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import ladon

# A later release may add arguments with defaults after these.
SIGNATURES = {
    "compose": lambda config_dir, config_name=None, overrides=(), *, version_base=None: None,
    "results": lambda folder, *more, where=(): None,
    "log_metrics": lambda step, metrics: None,
    "should_stop": lambda: None,
    "stop": lambda: None,
}


def arguments(function):
    return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]


class ReleaseTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        shutil.copytree(Path(__file__).with_name("stored"), self.folder, dirs_exist_ok=True)

    def run_ladon(self, *words):
        done = subprocess.run([sys.executable, "-B", "-m", "ladon", *words], cwd=self.folder, capture_output=True)
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr).decode())

    def test_names_and_arguments(self):
        self.assertLessEqual({"ConfigError", "Error", *SIGNATURES}, set(ladon.__all__))
        for name, pinned in SIGNATURES.items():
            present, count = arguments(getattr(ladon, name)), len(arguments(pinned))
            self.assertEqual(present[:count], arguments(pinned), name)
            for added, _, default in present[count:]:
                self.assertIsNot(default, inspect.Parameter.empty, added)

    def test_composing_and_errors(self):
        (self.folder / "config.yaml").write_text("lr: 0.5\nsame: ${lr}\n")
        self.assertEqual(ladon.compose(self.folder, "config", ["lr=2"], version_base="1.3").same, 2)
        self.assertRaises(ladon.ConfigError, ladon.compose, self.folder, "config", ["absent=1"])
        self.assertTrue(issubclass(ladon.ConfigError, ladon.Error))
        self.assertFalse(ladon.should_stop())
        self.assertRaises(ladon.Error, ladon.stop)

    def test_a_scripts_job_resumes_without_its_configs(self):
        self.run_ladon("script.py", "--resume", "script_run", "broken=-1")
        (row,) = ladon.results(self.folder / "script_run")
        self.assertEqual((row["status"], row["loss"]), ("done", 1.5))

    def test_a_scripts_sweep_resumes_with_the_store_that_it_began_with(self):
        script = self.folder / "script.py"
        script.write_text(script.read_text().replace("0.125", "9.0"))
        self.run_ladon("script.py", "--resume", "script_sweep", "broken=-1")
        rows = ladon.results(self.folder / "script_sweep", where=["x=2"])
        self.assertEqual([(row["job"], row["loss"]) for row in rows], [(3, 0.25), (1, 1.0)])
        self.assertEqual(rows[0]["folder"], str(self.folder / "script_sweep/3"))


if __name__ == "__main__":
    unittest.main()
