"""What the tests share: a scratch folder, stores that close themselves, and child interpreters."""

import itertools
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import petal

REPOSITORY = Path(__file__).resolve().parents[3]


class StoreTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.numbers = itertools.count()

    def new_store(self, **options):
        path = self.folder / f"{next(self.numbers)}.db"
        return self.enterContext(petal.open(path, create=True, **options))

    def run_python(self, program):
        """Run a program in the scratch folder. It must exit cleanly and silently; return what it printed."""
        result = subprocess.run(
            [sys.executable, "-X", "dev", "-W", "ignore::DeprecationWarning", "-c", textwrap.dedent(program)],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(Path(petal.__file__).resolve().parents[1])},
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout
