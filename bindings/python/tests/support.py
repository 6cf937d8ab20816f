"""What the tests share: a scratch folder, stores that close themselves, and child interpreters."""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import petal

REPOSITORY = Path(__file__).resolve().parents[3]
MANUAL = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
# ASan's allocator can stay locked in a forked child, so under it a store that is forked runs no threads.
SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")
CHILD_ENVIRONMENT = {
    **os.environ,
    "PYTHONUTF8": "1",
    "PYTHONPATH": str(Path(petal.__file__).resolve().parents[1]),
}
needs_posix = unittest.skipUnless(os.name == "posix", "needs fork, signals or modes")


def manual_program(name):
    """The program in the manual whose first line is a comment that starts with this name."""
    (program,) = re.findall(rf"^```python\n(# {re.escape(name)}.*?)^```$", MANUAL, re.DOTALL | re.MULTILINE)
    return program


class StoreTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.numbers = itertools.count()

    def new_store(self, **options):
        path = self.folder / f"{next(self.numbers)}.db"
        return self.enterContext(petal.open(path, create=True, **options))

    def run_python(self, program):
        """Run a program in the scratch folder. It must exit cleanly and silently; return what it printed."""
        return self.run_interpreter("-c", textwrap.dedent(program))

    def run_interpreter(self, *arguments):
        result = subprocess.run(
            [sys.executable, "-X", "dev", "-W", "ignore::DeprecationWarning", *arguments],
            cwd=self.folder,
            env=CHILD_ENVIRONMENT,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout
