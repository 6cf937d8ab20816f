"""Each call of a store, with its errors."""

import array
import copy
import ctypes
import errno
import itertools
import os
import pickle
import tempfile
import time
from collections.abc import MutableMapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

from support import StoreTest

import petal


class Keys(StoreTest):
    def test_it_is_a_mapping_of_bytes(self):
        db = self.new_store()
        self.assertIsInstance(db, MutableMapping)
        db["prüne"] = "blå"
        db[b""] = b""
        self.assertEqual(db, {b"": b"", "prüne".encode(): "blå".encode()})
        self.assertEqual((db.get(b"", 1), db.get("pear", default=1)), (b"", 1))
        for call in db.__getitem__, db.__delitem__, db.pop, db.expires_at:
            with self.assertRaises(KeyError) as caught:
                call("pear")
            self.assertIsInstance(caught.exception, petal.Error)
            self.assertEqual(caught.exception.args, ("pear",))

    def test_any_buffer_will_do(self):
        db = self.new_store()
        square = memoryview(b"abcd").cast("B", (2, 2))
        strided = memoryview(b"a-b-c")[::2]
        for buffer in bytearray(b"x"), square, strided, strided[::-1], array.array("B", [7]), memoryview(b""):
            db[buffer] = db[buffer,] = buffer
            self.assertEqual(db.get_many([bytes(buffer), (bytes(buffer),)]), [bytes(buffer)] * 2)
        db["wide"] = array.array("I", [7])
        self.assertEqual(db["wide"], bytes(array.array("I", [7])))

    def test_a_buffer_that_is_not_bytes_is_no_key(self):
        db = self.new_store()
        for buffer in (
            array.array("I", [7]),
            memoryview(b"abcd").cast("f"),
            ctypes.c_int(7),
            ctypes.c_ubyte(7),
        ):
            for call in db.get, petal.Bloom(10).add, lambda key: db.get((key,)), db.scan:
                self.assertRaises(TypeError, call, buffer)
        for value in ctypes.c_int(7), (ctypes.py_object * 1)("text"):
            self.assertRaises(TypeError, db.put, "k", value)

    def test_put_many(self):
        db = self.new_store()
        db["old"] = "kept"
        pairs = [("new", "1"), ["old", "2"], (b"new", "3"), (("t", 1), bytearray(b"4"))]
        self.assertEqual(db.put_many(iter(pairs), if_absent=True, ttl=100), [True, False, False, True])
        self.assertEqual(dict(db), {b"new": b"1", b"old": b"kept", petal.pack(("t", 1)): b"4"})
        self.assertEqual((db.expires_at("old"), db.expires_at("new") > time.time()), (None, True))
        self.assertEqual((db.put_many({"ab": "5"}), db["ab"], db.put_many([])), ([True], b"5", []))
        many = [(b"%d" % (i % 700), b"") for i in range(1000)]
        self.assertEqual(db.put_many(many, if_absent=True), [True] * 700 + [False] * 300)
        with db.transaction() as transaction:
            self.assertEqual(transaction.put_many(pairs[1:2] + [("x", "")] * 2, if_absent=True), [0, 1, 0])

    def test_put_many_stores_all_or_none(self):
        db = self.new_store()
        for error, last in [
            (TypeError, ["kv"]),
            (TypeError, [("k", "v", "w")]),
            (TypeError, [("k", 1)]),
            (petal.InvalidError, [(b"k" * 65536, "")]),
            (ZeroDivisionError, (1 / 0 for _ in "x")),
            (petal.InvalidError, itertools.repeat(("k", bytes(1 << 20)))),
        ]:
            self.assertRaises(error, db.put_many, itertools.chain([("first", "")] * 300, last))
        self.assertFalse(db)

    def test_may_contain_reads_nothing(self):
        with self.new_store(filter_bits_per_key=24) as db:
            db.update(a="", z="")
        db = self.enterContext(petal.open(db.path))
        self.assertTrue(db.may_contain("m"))  # The filter is not loaded yet.
        self.assertEqual(db.stats()["reads"]["block_reads"], 0)
        self.assertNotIn("m", db)
        for reader in db, db.snapshot():
            self.assertEqual([reader.may_contain(key) for key in "am"], [True, False])
        self.assertTrue(db.transaction().may_contain("m"))

    def test_bad_arguments_write_nothing(self):
        db = self.new_store()
        released = memoryview(b"x")
        released.release()
        for error, key, value, options in [
            (TypeError, 5, b"", {}),
            (TypeError, "k", 5, {}),
            (TypeError, "k", None, {}),
            (TypeError, [1], b"", {}),
            (TypeError, ((1,),), b"", {}),
            (ValueError, released, b"", {}),
            (UnicodeEncodeError, "\ud800", b"", {}),
            (petal.InvalidError, b"k" * 65536, b"", {}),
            (petal.InvalidError, (2**64,), b"", {}),
            (TypeError, "k", b"", {"tll": 1}),
            (TypeError, "k", b"", {"ttl": "1"}),
            (petal.InvalidError, "k", b"", {"ttl": float("nan")}),
            (petal.InvalidError, "k", b"", {"expires_at": 1e30}),
            (petal.InvalidError, "k", b"", {"ttl": 1, "expires_at": 1}),
        ]:
            with self.subTest(key=key, value=value, options=options), self.assertRaises(error):
                db.put(key, value, **options)
        self.assertRaises(TypeError, db.get_many, "one key")
        self.assertRaises(petal.InvalidError, db.delete_range, "b", "a")
        self.assertRaises(TypeError, pickle.dumps, db)
        self.assertRaises(TypeError, copy.copy, db)
        self.assertFalse(db)

    def test_long_keys_and_large_values(self):
        db = self.new_store()
        pairs = {bytes([i]) * 65535: bytes([i]) * (1 << 20) for i in range(3)}
        db.update(pairs)
        db.flush()
        self.assertTrue(dict(db.scan()) == pairs)
        self.assertTrue(db.get_many(pairs) == list(pairs.values()))

    def test_expiry(self):
        db = self.new_store()
        before = time.time()
        db.put("week", "", ttl=timedelta(days=7))
        self.assertTrue(before <= db.expires_at("week") - 7 * 86400 <= time.time() + 1)
        db.put("date", "", expires_at=datetime(2100, 1, 1, tzinfo=UTC))
        db.put("never", "", ttl=None)
        db.put("no time", "", ttl=0)
        db.put("epoch", "", expires_at=datetime(1970, 1, 1, tzinfo=UTC))
        self.assertEqual((db.expires_at("date"), db.expires_at("never")), (4102444800, None))
        self.assertEqual(list(db), [b"date", b"never", b"week"])

    def test_a_time_to_live_is_kept_to_the_millisecond(self):
        db = self.new_store()
        for number, ttl in enumerate([0.001, 1e-12, timedelta(milliseconds=1), timedelta(microseconds=1)]):
            db.put(("put", number), "", ttl=ttl)
            db.add(("add", number), ttl=ttl)
            with db.batch() as batch:
                batch.put(("batch", number), "", ttl=ttl)
            time.sleep(0.001)
            self.assertEqual(list(db), [])
        db.put("long", "", ttl=timedelta.max)
        self.assertIn("long", db)
        for ttl in 2**64 // 1000 + 1, 10**400, 1e300, float("inf"):
            self.assertRaisesRegex(petal.InvalidError, "ttl", db.put, "k", "", ttl=ttl)

    def test_a_duration_given_as_a_date_is_refused(self):
        db = self.new_store()
        for seconds in -1, 0, 30, 0.5, 10**9 - 1:
            self.assertRaisesRegex(petal.InvalidError, "give ttl$", db.put, "k", "", expires_at=seconds)
        db.put("k", "", expires_at=10**9)
        self.assertNotIn("k", db)

    def test_counters(self):
        db = self.new_store()
        self.assertEqual([db.add("n"), db.add("n", -5), db["n"]], [1, -4, b"-4"])
        db["text"] = "x"
        self.assertRaises(petal.InvalidError, db.add, "text")
        self.assertRaises(OverflowError, db.add, "n", 2**63)

    def test_tuples_keep_their_order(self):
        db = self.new_store()
        tuples = [(b"a", n, x) for n in (-(2**63), -1, 0, 9, 10, 2**63, 2**64 - 1) for x in (-1.5, 2.0)]
        db.update((key, "") for key in [*reversed(tuples), ("a\0", 1), ("ab", 1)])
        self.assertEqual([petal.unpack(key) for key in db.scan_keys(prefix=("a",))], tuples)
        self.assertIn(petal.pack(("ab", 1)), db)
        self.assertRaises(petal.InvalidError, petal.unpack, petal.pack((1.5,))[:-1])

    def test_seek_goes_the_way_of_the_scan(self):
        db = self.new_store()
        db.update(a="", c="", e="")
        for reverse, key, rest in (
            (False, "b", b"ce"),
            (False, "c", b"ce"),
            (True, "c", b"ca"),
            (True, "", b""),
        ):
            keys = db.scan_keys(reverse=reverse)
            for _ in range(2):
                keys.seek(key)
                self.assertEqual(b"".join(keys), rest)

    def test_truth_does_not_scan(self):
        db = self.new_store(block_size=64, cache_size=0)
        db.update((b"%04d" % i, b"v" * 64) for i in range(1000))
        db.flush()
        self.assertTrue(db)
        self.assertLess(db.stats()["reads"]["block_reads"], 5)


class Files(StoreTest):
    def test_failures_fit_the_builtin_exceptions(self):
        db = self.new_store()
        with self.assertRaises(FileNotFoundError) as caught:
            petal.open(self.folder / "absent")
        self.assertEqual(caught.exception.errno, errno.ENOENT)
        self.assertIsInstance(pickle.loads(pickle.dumps(caught.exception)), petal.StoreNotFoundError)
        self.assertRaisesRegex(BlockingIOError, "shared=True", petal.open, db.path)
        self.assertRaises(petal.InvalidError, petal.open, "a\0b", create=True)
        with petal.open(os.fsencode(db.path), read_only=True) as reader:
            self.assertRaises(PermissionError, reader.put, "a", "")

    def test_shared_handles_see_each_other_and_exclude_a_plain_one(self):
        path = self.enterContext(tempfile.TemporaryDirectory())
        first = self.enterContext(petal.open(path, create=True, shared=True, timeout=2.5))
        second = self.enterContext(petal.open(path, shared=True))
        first["k"] = "v"
        self.assertEqual(second["k"], b"v")
        self.assertEqual((first.options["timeout"], second.options["timeout"]), (2.5, 30))
        self.assertRaises(petal.BusyError, petal.open, path, timeout=0)
        for timeout in -1, float("nan"):
            self.assertRaises(petal.InvalidError, petal.open, path, shared=True, timeout=timeout)

    def test_options_come_back(self):
        saved = {
            "memtable_size": 4096,
            "filter_bits_per_key": 7.5,
            "filter": "ribbon",
            "filter_budget": "uniform",
            "compression": "none",
            "block_size": 512,
            "prefix_delimiter": b"\0",
        }
        given = {**saved, "cache_size": 0, "max_open_files": 50, "no_threads": True, "mapped": True}
        with self.new_store(**given) as db:
            self.assertEqual({name: db.options[name] for name in given}, given)
        with petal.open(db.path) as db:
            self.assertEqual({name: db.options[name] for name in saved}, saved)
        self.assertRaisesRegex(TypeError, "no option 'cache'", self.new_store, cache=1)
        for bad in {"filter": "cuckoo"}, {"block_size": 2**32}, {"block_size": 1}, {"cache_size": -1}:
            self.assertRaises(petal.InvalidError, self.new_store, **bad)

    def test_refresh_backup_and_destroy(self):
        db = self.new_store()
        backup = self.folder / "backup"
        db.backup(backup)
        with petal.open(db.path, read_only=True) as reader:
            db["a"] = "1"
            self.assertNotIn("a", reader)
            reader.refresh()
            self.assertIn("a", reader)
        self.assertRaises(FileExistsError, db.backup, backup)
        db.backup(backup, update=True)
        with petal.open(backup) as restored:
            self.assertEqual(restored, {b"a": b"1"})
        petal.destroy(backup)
        self.assertFalse(backup.exists())

    def test_a_clone_shares_tables_and_a_backup_does_not(self):
        db = self.new_store()
        db["a"] = "1"
        db.flush()
        db.backup(self.folder / "backup")
        db.clone(self.folder / "clone")
        self.assertEqual([table.stat().st_nlink for table in self.folder.glob("backup/*.sst")], [1])
        self.assertEqual([table.stat().st_nlink for table in self.folder.glob("clone/*.sst")], [2])
        self.assertRaises(FileExistsError, db.clone, self.folder / "clone")
        with petal.open(self.folder / "clone") as clone:
            self.assertEqual(clone, {b"a": b"1"})

    def test_explain_and_estimate(self):
        db = self.new_store(filter_bits_per_key=24)
        db.update(a="1", z="2")
        db.flush()
        self.assertEqual([step.verdict for step in db.explain("m").steps], ["empty", "filter_no"])
        self.assertEqual(db.explain("a").value, b"1")
        self.assertRegex(str(db.explain("a")), r"\.sst, level \d: found$")
        self.assertGreater(db.estimate_size(), db.estimate_size(prefix="zz"))

    def test_damage_raises_and_is_repaired(self):
        with self.new_store(compression="none") as db:
            db.update((b"%04d" % i, b"v" * 100) for i in range(1000))
            db.flush()
        self.assertEqual(petal.verify(db.path), [])
        (table,) = Path(db.path).glob("*.sst")
        data = bytearray(table.read_bytes())
        data[len(data) // 2] ^= 1
        table.write_bytes(data)
        with petal.open(db.path, read_only=True) as reader:
            self.assertRaises(petal.CorruptionError, list, reader)
            self.assertRaises(petal.CorruptionError, reader.get_many, [b"%04d" % i for i in range(1000)])
        self.assertIn(("damage", table.name), [(found.kind, found.file) for found in petal.verify(db.path)])
        self.assertIn("at_risk", [found.kind for found in petal.repair(db.path)])
        with petal.open(db.path) as repaired:
            self.assertTrue(900 < len(repaired) < 1000)
