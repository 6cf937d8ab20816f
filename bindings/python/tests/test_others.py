"""The package with what is outside it: CPython's own tests, shelve, the command and the manual."""

import os
import pickle
import re
import shelve
import shutil
import subprocess
import unittest

from support import MANUAL, REPOSITORY, StoreTest, manual_program

import petal

try:
    from test import mapping_tests
except ImportError:
    mapping_tests = None


@unittest.skipUnless(mapping_tests, "needs CPython's tests: Debian's libpython3.11-testsuite")
class CPythonMapping(StoreTest):
    def test_the_basic_protocol(self):
        class Protocol(mapping_tests.BasicTestMappingProtocol):
            type2test = self.new_store

            def _reference(self):
                return {b"1": b"2", b"key1": b"value1", b"key2": b"\0\xff"}

        # Only a view can store the ints of test_update.
        self.run_all_but(Protocol, "test_update")

    def test_the_basic_protocol_of_a_view(self):
        class Protocol(mapping_tests.BasicTestMappingProtocol):
            def type2test(_):
                return self.new_store().view("v", keys=str, values=pickle)

            def _reference(self):
                return {"1": "2", "key1": "value1", "key2": (1, 2, 3)}

        # test_update has keys of several types in one mapping.
        self.run_all_but(Protocol, "test_update")

    def run_all_but(self, case, left_out):
        # test_constructor wants two empty mappings to be equal, and a handle equals no other.
        names = set(unittest.defaultTestLoader.getTestCaseNames(case)) - {left_out, "test_constructor"}
        self.assertGreater(len(names), 10)
        for name in sorted(names):
            with self.subTest(name):
                case(name).debug()


class Others(StoreTest):
    def test_shelve(self):
        db = self.new_store()
        with shelve.Shelf(db, writeback=True) as shelf:
            shelf.update({"plüm": [1], "gone": None})
            shelf["plüm"].append({2})
            del shelf["gone"]
        self.assertTrue(db.closed)
        with shelve.Shelf(petal.open(db.path, read_only=True)) as shelf:
            self.assertEqual(dict(shelf), {"plüm": [1, {2}]})

    @unittest.skipUnless(os.environ.get("PETAL_COMMAND"), "needs PETAL_COMMAND, the path of the command")
    def test_the_command_shares_a_store(self):
        def command(*arguments):
            return subprocess.check_output([os.environ["PETAL_COMMAND"], *arguments], text=True)

        with self.new_store() as db:
            db["plum"] = "blue"
            db.add("n", 41)
        self.assertEqual(command("get", db.path, "plum").strip(), "blue")
        command("add", db.path, "n", "1")
        command("verify", db.path)
        with petal.open(db.path) as db:
            self.assertEqual(db["n"], b"42")
            db.view("session", keys=str, values=str).update(ann="1", bob="2")
            db["session\0", 7] = "3"
        self.assertEqual(command("get", db.path, "--tuple", "session,ann"), "1\n")
        command("delete", db.path, "--tuple", "--prefix", "session")
        self.assertEqual(
            command("scan", db.path, "--tuple", "--keys-only", "--limit", "1"), '["session\\u0000",7]\n'
        )

    def test_a_replica_can_be_read_but_not_written(self):
        path = shutil.copytree(
            REPOSITORY / "tests/compat/features/replica/killed",
            self.folder / "replica",
            copy_function=shutil.copyfile,
        )
        with self.assertRaisesRegex(petal.ReadOnlyError, "is a replica.*read_only.*petal detach"):
            petal.open(path)
        with petal.open(path, read_only=True) as reader:
            self.assertEqual(len(list(reader)), 100)
            self.assertEqual(reader.stats()["position"]["index"], 100)

    def test_the_example_of_the_manual(self):
        (output,) = re.findall(r"^```text\n(.*?)^```$", MANUAL, re.DOTALL | re.MULTILINE)
        self.assertEqual(self.run_python(manual_program("example.py")), output)
