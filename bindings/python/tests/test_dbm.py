"""petal.dbm, by CPython's own tests and by what those leave out."""

import contextlib
import dbm
import os
import pickle
import stat
import unittest
from unittest import mock

from support import StoreTest, needs_posix

import petal.dbm

try:
    from test import mapping_tests, test_dbm, test_shelve
except ImportError:
    test_dbm = None


@unittest.skipUnless(test_dbm, "needs CPython's tests: Debian's libpython3.11-testsuite")
class CPython(StoreTest):
    """They go through dbm.open, which picks a module by its files. Here it always picks petal.dbm.

    Left out are test_dbm.WhichDBTestCase's test_whichdb and test_whichdb_ndbm, which are about recognising
    the files of the standard library's own modules.
    """

    def run_all(self, bases, least, **attributes):
        case = type("Case", bases, attributes)
        result = unittest.TestResult()
        with contextlib.chdir(self.folder), mock.patch("dbm.open", petal.dbm.open):
            unittest.defaultTestLoader.loadTestsFromTestCase(case).run(result)
        self.assertEqual([trace for _, trace in result.errors + result.failures + result.skipped], [])
        self.assertGreaterEqual(result.testsRun, least)

    def test_dbm(self):
        self.run_all((test_dbm.AnyDBMTestCase, unittest.TestCase), 13, module=petal.dbm)

    def test_shelve(self):
        self.run_all((test_shelve.TestCase,), 13)
        bases = test_shelve.TestShelveFileBase, mapping_tests.BasicTestMappingProtocol
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            self.run_all(bases, 14, dbm_mod=petal.dbm, _args={"protocol": protocol})


class Flags(StoreTest):
    def test_each_flag(self):
        path = self.folder / "db"
        for flag in "rw":
            self.assertRaises(dbm.error, petal.dbm.open, path, flag)
        self.assertRaises(ValueError, petal.dbm.open, path, "x")
        with petal.dbm.open(path, "c") as first, petal.dbm.open(path, "w") as second:
            first["a"] = "1"
            self.assertEqual(second.items(), [(b"a", b"1")])
            with petal.dbm.open(path) as reader:
                self.assertRaises(petal.dbm.error, reader.__setitem__, "a", "2")
                self.assertEqual(reader, {"a": "1"})
            self.assertRaises(petal.dbm.error, petal.dbm.open, path, "n")
        self.assertRaises(petal.dbm.error, first.get, "a")
        with petal.open(path) as db:
            self.assertEqual(db, {"a": "1"})
        with petal.dbm.open(path, "n") as db:
            self.assertEqual(db.keys(), [])

    def test_another_file_is_never_replaced(self):
        (self.folder / "old.db").write_bytes(b"a database")
        for path in self.folder / "old.db", self.folder:
            for flag in "rwcn":
                self.assertRaises(petal.dbm.error, petal.dbm.open, path, flag)
        self.assertEqual([each.read_bytes() for each in self.folder.iterdir()], [b"a database"])

    def test_damage_is_an_error_and_n_starts_again(self):
        path = self.folder / "db"
        petal.dbm.open(path, "c").close()
        (path / "MANIFEST").write_bytes((path / "MANIFEST").read_bytes()[:-1])
        self.assertRaisesRegex(dbm.error, "MANIFEST", petal.dbm.open, path, "c")
        petal.dbm.open(path, "n").close()

    @needs_posix
    def test_the_mode_guards_the_folder(self):
        self.addCleanup(os.umask, os.umask(0o022))
        for mode, expected in (0o600, 0o700), (0o660, 0o750), (0o666, 0o755):
            petal.dbm.open(self.folder / "db", "n", mode).close()
            self.assertEqual(stat.S_IMODE((self.folder / "db").stat().st_mode), expected)
