"""Calls keep no Python object and no memory of the C library's. PETAL_LONG makes a million of each."""

import contextlib
import ctypes
import gc
import json
import os
import sys
import unittest

from support import SANITIZED, StoreTest

import petal

CALLS = 1_000_000 if os.environ.get("PETAL_LONG") else 2000


class MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("in_use", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def malloc_bytes():
    """The bytes that malloc has handed out, or 0 without glibc."""
    mallinfo2 = getattr(ctypes.CDLL(None), "mallinfo2", None) if os.name == "posix" else None
    if mallinfo2 is None:
        return 0
    mallinfo2.restype = MallocInfo
    info = mallinfo2()
    return info.in_use + info.mapped


@unittest.skipIf(SANITIZED, "ASan replaces the allocators that this reads")
class Leaks(StoreTest):
    def test_calls_keep_nothing(self):
        db = self.new_store(no_threads=True, memtable_size=1 << 20)
        key, value, default = bytes(bytearray(b"key")), b"v" * 100, object()
        db[key] = value
        bloom = petal.Bloom(100)

        def failing(call, *arguments):
            with contextlib.suppress(petal.Error, TypeError):
                call(*arguments)
                self.fail("it did not raise")

        view = db.view("view", keys=str, values=json)
        view["key"] = [1]

        def pop_and_roll_back(transaction):
            transaction.pop(key)
            transaction.rollback()

        def conflict():
            with db.batch() as batch:
                batch.put(key, value, ttl=5)
                batch.add(bytearray(key))
                batch.expect(key, "other")

        # No call changes the store, whose memtable would grow.
        calls = {
            "get": lambda: (db[key], db.get("absent", default), (key, 1) in db, db.expires_at(key)),
            "get_many": lambda: db.get_many([key, bytearray(key), "absent"], default),
            "put": lambda: db.put(key, bytearray(value), if_absent=True),
            "put_many": lambda: db.put_many([(key, value), [bytearray(key), ""]], if_absent=True, ttl=1),
            "bad pair": lambda: failing(db.put_many, [(key, value), (key, default)]),
            "may_contain": lambda: (db.may_contain(key), view.may_contain("absent")),
            "view": lambda: (view["key"], view.get("a\0", default), "b" in view, list(view.items())),
            "new view": lambda: db.view("view", keys=int).get(1, default),
            "bad view key": lambda: failing(view.get, key),
            "sets": lambda: (db.keys() - {key, default}, (key, value) in db.items()),
            "transact": lambda: db.transact(lambda transaction: default),
            "failed transact": lambda: failing(
                db.transact, lambda transaction: transaction.put(key, default)
            ),
            "bad item": lambda: failing(bloom.update, [key, default]),
            "scan": lambda: (list(db.scan(key, prefix=bytearray(key))), iter(db).seek(key)),
            "scopes": lambda: (db.snapshot()[key], db.transaction()[key], db.transact(pop_and_roll_back)),
            "inspect": lambda: (db.explain(key), db.estimate_size(key)),
            "tuples": lambda: petal.unpack(petal.pack((key, 1000, 2.5))),
            "bloom": lambda: (bloom.update([key]), bloom.contains_many([key]), bloom.copy().info()),
            "absent": lambda: failing(db.__getitem__, bytearray(b"absent")),
            "bad key": lambda: failing(db.get_many, [key, (key, None)]),
            "bad value": lambda: failing(db.put, key, default),
            "conflict": lambda: failing(conflict),
        }

        def usage_after(call, count):
            for _ in range(count):
                call()
            gc.collect()
            return sys.getallocatedblocks(), malloc_bytes(), sum(map(sys.getrefcount, (key, value, default)))

        for name, call in calls.items():
            with self.subTest(name):
                before, after = usage_after(call, 200), usage_after(call, CALLS)
                # One leak in each call would be 2000 objects, or 64 kB in malloc's smallest chunks.
                self.assertLess(after[0] - before[0], 1000)
                self.assertLess(after[1] - before[1], 48_000)
                self.assertEqual(after[2], before[2])
