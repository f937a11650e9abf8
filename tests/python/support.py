"""What the tests of the Python package share."""

import csv
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

LADON = [sys.executable, "-c", "from ladon._program import main; main()"]


class FolderTest(unittest.TestCase):
    """A test with a new folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))

    def start(self, *command):
        """Starts a program in the folder. It is killed if the test ends first."""
        process = subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        output = process.communicate()[0]
        self.assertEqual(process.returncode, status, output)
        return output

    def execute(self, *command, status=0):
        return self.finish(self.start(*command), status)

    def wait_for(self, name, process):
        while not (self.folder / name).exists():
            if process.poll() is not None:
                self.fail(f"it ended without writing {name}:\n{process.stdout.read()}")
            time.sleep(0.05)

    def table(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))
